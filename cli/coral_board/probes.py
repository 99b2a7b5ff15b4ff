"""What can be told of the local server without sending it anything."""

import fcntl
import os
import socket
from urllib.parse import urlsplit

from coral_board import home

SERVE_LOCK = "serve.lock"
START_LOCK = "start.lock"
CONNECT_SECONDS = 5


def connection_error(url: str) -> OSError | None:
    parts = urlsplit(url)
    try:
        socket.create_connection((parts.hostname, parts.port or 80), CONNECT_SECONDS).close()
    except OSError as error:
        return error
    return None


def serve_lock_is_held() -> bool:
    """Ask sparingly: a `coral serve` that reaches for the lock at this instant takes us for another."""
    try:
        with (home.data_dir() / SERVE_LOCK).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except (BlockingIOError, FileNotFoundError) as error:
        return isinstance(error, BlockingIOError)
    return False


def port_has_changed_hands() -> bool:
    """Whether our server has ended, and something else listens where it did."""
    server = home.read_json(home.data_dir() / home.SERVER_FILE)
    try:
        os.kill(server.get("pid", os.getpid()), 0)
    except OSError:
        # The lock has the last word, as a sandbox may hide a process that runs.
        return not connection_error(server["url"]) and not serve_lock_is_held()
    return False
