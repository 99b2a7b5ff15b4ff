"""`coral serve` as a background process, one to a data folder."""

import fcntl
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import click
import psutil

from coral_board import home
from coral_board.connection import Connection, address, local_url
from coral_board.locks import acquire_lock
from coral_board.probes import SERVE_LOCK, START_LOCK, serve_lock_is_held
from coral_board.processes import find, fingerprint
from teams import environment

ANSWER_SECONDS = 5
START_SECONDS = 120
STOP_SECONDS = 30
LOCK_TIMEOUT_SECONDS = START_SECONDS + STOP_SECONDS
LARGEST_LOG_BYTES = 5 * 1024 * 1024
# Of the agent or terminal that happened to start it.
NOT_INHERITED = ("CORAL_AGENT", "GEMINI_CLI_CORAL_AGENT", "TMUX", "TMUX_PANE")
FILE_VARIABLES = ("CORAL_TLS_CERT", "CORAL_TLS_KEY", "REQUESTS_CA_BUNDLE")
SERVER_SETTING = re.compile(r"CORAL_(?!AGENT|DRAFTS_DIR|REPLACED_VARIABLES)\w+|REQUESTS_CA_BUNDLE")
NO_USER_ENVIRONMENT = (
    "This command runs in an agent's shell, and the agent's CLI is not its ancestor. Launched agents inherit "
    "only login variables such as HOME and PATH, and no API keys. Run `coral start` in your own terminal "
    "if they need more."
)
NOT_RUNNING = "Coral is not running. Start it with `coral start`."
NO_DATABASE = "The data folder has no database. Check CORAL_DATA_DIR, or set the server's CORAL_DATABASE_URL."


class Running(NamedTuple):
    url: str
    process: psutil.Process

    def agents(self) -> list[dict[str, Any]]:
        """Soon refused if the server hangs, since that is when people ask."""
        key_file = home.data_dir() / home.OPERATOR_KEY
        key = key_file.read_text().strip() if key_file.exists() else ""
        return Connection(self.url, key).call("GET", "sessions/live", timeout=ANSWER_SECONDS)


def log_file() -> Path:
    return home.data_dir() / "server.log"


def sqlite_file() -> Path:
    return home.data_dir() / "coral.sqlite3"


def lacks_database() -> bool:
    """Whether Django, if it were asked anything, would make an empty one."""
    return not (os.environ.get("CORAL_DATABASE_URL") or sqlite_file().exists())


def usual_port() -> int:
    """The one that it had last, which is where the hooks of running agents call."""
    last = home.read_json(home.data_dir() / home.SERVER_FILE)
    # With TLS, `url` is the plain listener beside the port that was asked for.
    return last.get("port") or address(local_url() or home.DEFAULT_URL)[2]


def running() -> Running | None:
    """A pid alone could have gone to another process, so it must also have the server's lock open."""
    server = home.read_json(home.data_dir() / home.SERVER_FILE)
    with suppress(psutil.Error, KeyError):
        process, lock = psutil.Process(server["pid"]), os.path.realpath(home.data_dir() / SERVE_LOCK)
        if any(file.path == lock for file in process.open_files()):
            return Running(server["url"], process)
    return None


def start(options: Sequence[str]) -> tuple[Running, str]:
    """Returns the server once it takes requests, and what it printed if it was started here."""
    with _one_at_a_time():
        if server := _once_settled():
            return server, ""
        log = log_file()
        if log.exists() and log.stat().st_size > LARGEST_LOG_BYTES:
            log.replace(log.with_suffix(".log.1"))
        with open(log, "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
            earlier = output.tell()
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "coral_site", "serve", *options],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=home.data_dir(),
                env=_environ(),
                start_new_session=True,
            )
        for _ in _moments(START_SECONDS):
            has_ended = process.poll() is not None
            printed = log.read_bytes()[earlier:].decode(errors="replace")
            if has_ended:
                reason = printed.strip()[-2000:].removeprefix("Error: ")
                raise click.ClickException(f"Coral did not start. {reason}")
            if "/login/" in printed and printed.endswith("\n") and (server := running()):
                return server, printed.strip()
        process.kill()
        raise click.ClickException(f"Coral did not start within {START_SECONDS} s. See {log}.")


def stop() -> bool:
    """Returns whether it was running."""
    if not home.data_dir().is_dir():
        return False
    with _one_at_a_time(), suppress(psutil.NoSuchProcess):
        if not (server := _once_settled()):
            return False
        mark = fingerprint(server.process)
        for end in (server.process.terminate, server.process.kill):
            end()
            if any(not find(mark) for _ in _moments(STOP_SECONDS)):
                break
    return True


def leave_agent_environment() -> None:
    """In an agent's shell, replace all variables but the server's settings with the user's."""
    if not environment.is_agent_environment(os.environ):
        return
    if (user_environ := environment.find_user_environment()) is None:
        user_environ = environment.get_login_variables()
        click.echo(NO_USER_ENVIRONMENT, err=True)
    own_settings = {name: value for name, value in os.environ.items() if SERVER_SETTING.fullmatch(name)}
    own_settings["CORAL_DATA_DIR"] = str(home.data_dir())
    os.environ.clear()
    os.environ.update({name: value for name, value in user_environ.items() if "CORAL_" not in name})
    os.environ.update(own_settings)
    time.tzset()


def _environ() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED}
    # The server runs in another folder.
    files = {name: str(Path(inherited[name]).absolute()) for name in FILE_VARIABLES if inherited.get(name)}
    return {**inherited, **files, "CORAL_DATA_DIR": str(home.data_dir())}


@contextmanager
def _one_at_a_time() -> Iterator[None]:
    try:
        home.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (home.data_dir() / START_LOCK).open("a")
    except OSError as error:
        raise click.ClickException(f"Cannot use the data folder (CORAL_DATA_DIR): {error}") from None
    with lock:
        if not acquire_lock(lock, fcntl.LOCK_EX, LOCK_TIMEOUT_SECONDS):
            raise click.ClickException(
                f"Another `coral start` or `coral stop` has held {lock.name} for {LOCK_TIMEOUT_SECONDS} s."
            )
        yield


def _once_settled() -> Running | None:
    """A `coral serve` that someone has just typed holds its lock for a while before it listens."""
    for _ in _moments(START_SECONDS):
        if (server := running()) or not serve_lock_is_held():
            return server
    raise click.ClickException(f"A process holds {home.data_dir() / SERVE_LOCK} and does not serve. End it.")


def _moments(seconds: float) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        yield
        time.sleep(0.05)
