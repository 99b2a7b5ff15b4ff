"""Makes it safe to run a command again after its write was not confirmed.

A write's Idempotency-Key is stored in a file before the request is sent, and the file is deleted when the
reply arrives. An identical write that finds the file sends the same key, even after a process was killed.
"""

import fcntl
import hashlib
import json
import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from coral_board import home
from coral_board.connection import Connection, generate_idempotency_key
from coral_board.errors import OutcomeUnknownError, Refused, Unreachable

DIRECTORY_NAME = "pending_writes"
KEY_LIFETIME_SECONDS = 3600
# An identical write is a retry of one that has been in flight for this long, and otherwise a separate write.
STALL_SECONDS = 5
# A POST to these paths adds something each time. Any other write sets a state that a later write may change.
# That includes a team's launch, since the server refuses a second team on one board.
CREATING_PATH = re.compile(r"(^threads|/messages|/tasks|/team/[^/]+/agents)\Z")
# The server returns these without looking up the key, so they say nothing about an earlier attempt.
INCONCLUSIVE_CODES = ("too_many_writes", "too_many_terminal_calls", "database_file_lost")
RETRY_HINT = "It is safe to run exactly the same command again within an hour: it takes effect only once."
RETRY_NOTE = "This was a retry of an identical command that was not confirmed. The two took effect once."


def call_once(
    connection: Connection,
    method: str,
    path: str,
    arguments: dict[str, Any],
    report_note: Callable[[str], object],
    is_cancelled: Callable[[], bool] = lambda: False,
) -> Any:
    """Send a request on `connection`, and pass `report_note` a note if it was a retry.

    `is_cancelled` returns whether the reply will be discarded.
    """
    # The server stores no reply with an invite's token, so it ignores the key of that request.
    if method == "GET" or path.endswith("/invites"):
        return connection.call(method, path, **arguments)
    try:
        write = PendingWrite(connection.token or connection.url, method, path, arguments)
    except OSError:
        # The data directory is read-only in some sandboxes, or a separate identical write is in flight.
        return connection.call(method, path, **arguments)
    try:
        reply = connection.call(method, path, idempotency_key=write.key, **arguments)
    except OutcomeUnknownError as error:
        raise OutcomeUnknownError(error.cause, RETRY_HINT) from None
    except Refused as error:
        if write.is_retry and (isinstance(error, Unreachable) or error.code in INCONCLUSIVE_CODES):
            raise OutcomeUnknownError(f"{error.message} An earlier attempt was sent.", RETRY_HINT) from None
        write.delete()
        raise
    else:
        if not is_cancelled():
            write.delete()
        write.delete_obsolete_files()
        if write.is_retry:
            report_note(RETRY_NOTE)
        return reply
    finally:
        write.close()


class PendingWrite:
    """The file with the key of one write. It is locked while the request is in flight."""

    def __init__(self, caller: str, method: str, path: str, arguments: dict[str, Any]) -> None:
        kind = "create" if method == "POST" and CREATING_PATH.search(path) else "update"
        self.caller_digest = _compute_digest(caller)
        directory = home.data_dir() / DIRECTORY_NAME
        self.path = directory / f"{self.caller_digest}.{kind}.{_compute_digest([method, path, arguments])}"
        home.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
        directory.mkdir(mode=0o700, exist_ok=True)
        self.descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            self._load_key()
        except OSError:
            self.close()
            raise

    def _load_key(self) -> None:
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if _get_age_seconds(os.fstat(self.descriptor)) < STALL_SECONDS:
                raise
        status = os.fstat(self.descriptor)
        if not status.st_nlink:
            raise FileNotFoundError(f"Another process has completed {self.path}.")
        self.is_retry = status.st_size > 0 and _get_age_seconds(status) < KEY_LIFETIME_SECONDS
        self.key = os.read(self.descriptor, 200).hex() if self.is_retry else generate_idempotency_key()
        # For a retry, this only renews the modification time.
        os.pwrite(self.descriptor, bytes.fromhex(self.key), 0)

    def delete(self) -> None:
        with suppress(OSError):
            if os.fstat(self.descriptor).st_nlink:
                self.path.unlink()

    def delete_obsolete_files(self) -> None:
        """Delete expired keys, and the keys of the caller's updates if this write may have undone them."""
        with suppress(OSError):
            for path in self.path.parent.iterdir():
                is_superseded = not self.is_retry and path.name.startswith(f"{self.caller_digest}.update.")
                is_expired = _get_age_seconds(path.stat()) >= KEY_LIFETIME_SECONDS
                if path != self.path and (is_superseded or is_expired):
                    path.unlink()

    def close(self) -> None:
        os.close(self.descriptor)


def _compute_digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def _get_age_seconds(status: os.stat_result) -> float:
    return abs(time.time() - status.st_mtime)
