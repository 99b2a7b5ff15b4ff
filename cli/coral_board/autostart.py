"""Starting the local server when the first agent needs it."""

import fcntl
import shutil
import subprocess
import sys
from importlib.util import find_spec
from urllib.parse import urlsplit

from coral_board import home
from coral_board.connection import address, is_local, local_url
from coral_board.errors import Unreachable
from coral_board.locks import acquire_lock
from coral_board.probes import START_LOCK, connection_error

# Longer than the 120 s for which `coral start` waits for the server, so that its own error is reported.
START_TIMEOUT_SECONDS = 150


def start_if_down(url: str) -> bool:
    """Returns whether it was. `coral start` takes a lock, so any number of callers start one server."""
    scheme, host, port = address(url)
    if (scheme, host) != ("http", "localhost") or not _is_wanted():
        return False
    # A sandbox's denial, or a slow server, is not a server that is down.
    if not isinstance(connection_error(url), ConnectionRefusedError):
        if not is_local(url):
            _wait_for_any_start()
        return False
    if not (coral := _coral_command()):
        return False
    interface = "::1" if urlsplit(url).hostname == "::1" else "127.0.0.1"
    try:
        result = subprocess.run(
            [*coral, "start", "--host", interface, "--port", str(port), "--no-browser"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=START_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        detail = f"Nothing listens at {url}, and `coral start` timed out after {START_TIMEOUT_SECONDS} s."
        raise Unreachable("unreachable", detail) from None
    if result.returncode:
        reason = result.stderr.strip().removeprefix("Error: ")
        raise Unreachable("unreachable", f"Nothing listens at {url}, and `coral start` failed. {reason}")
    return True


def _is_wanted() -> bool:
    # A server whose database is elsewhere has settings that an agent's environment lacks.
    is_scaled_out = local_url() and not (home.data_dir() / "coral.sqlite3").exists()
    # Starting that one on loopback alone would cut off the other machines, and nobody would notice.
    served_others = "public_url" in home.read_json(home.data_dir() / home.SERVER_FILE)
    is_off = home.setting("CORAL_AUTOSTART").lower() in ("0", "false", "no", "off")
    return not (is_scaled_out or served_others or is_off)


def _wait_for_any_start() -> None:
    """A server opens its port a moment before it writes the file that says that the port is its own."""
    with (home.data_dir() / START_LOCK).open("a") as lock:
        if not acquire_lock(lock, fcntl.LOCK_SH, START_TIMEOUT_SECONDS):
            detail = f"`coral start` or `coral stop` has held {lock.name} for {START_TIMEOUT_SECONDS} s."
            raise Unreachable("unreachable", detail)


def _coral_command() -> list[str] | None:
    if find_spec("coral_site"):
        return [sys.executable, "-P", "-m", "coral_site"]
    return [found] if (found := shutil.which("coral")) else None
