"""Detects that the SQLite file was deleted or replaced while a process has it open.

SQLite keeps committing to the open file, and those commits are lost when the process ends.
"""

import logging
import os
import shlex
import sqlite3
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import connections
from django.db.backends.signals import connection_created
from django.utils import timezone

from coral_board import home
from core.errors import Unavailable

logger = logging.getLogger(__name__)

# The format string, the page size and the journal mode. The journal mode differs in a backup.
HEADER_BYTES = 20


class DatabaseFileLostError(Unavailable):
    pass


def get_file_identity(path: Path, descriptor: int) -> list[int | str | None]:
    """Return the inodes of the database at `path` and of its WAL, and the header read from `descriptor`."""
    return [_get_inode(path), _get_inode(f"{path}-wal"), os.pread(descriptor, HEADER_BYTES, 0).hex()]


def _get_inode(path: Path | str) -> int | None:
    try:
        return os.stat(path).st_ino  # noqa: PTH116
    except FileNotFoundError:
        return None


class DatabaseFileMonitor:
    """Does nothing until `start` is called."""

    def __init__(self) -> None:
        self.identity: list[int | str | None] | None = None
        self._error_detail = ""
        self._lock = threading.Lock()

    def start(self, path: Path) -> None:
        self._path = path.resolve()
        # While this connection is open, SQLite keeps the WAL file and the data of a deleted file is readable.
        self._connection = sqlite3.connect(self._path, timeout=20, check_same_thread=False)
        self._connection.execute("PRAGMA fullfsync=ON")
        self._connection.execute("SELECT count(*) FROM sqlite_schema").fetchall()
        # Never closed, since closing any descriptor of the file releases SQLite's locks on it.
        self._descriptor = os.open(self._path, os.O_RDONLY)
        self.identity = get_file_identity(self._path, self._descriptor)
        # At exit, a checkpoint would write this database's pages into a file that was copied over it.
        self._connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)
        for database in connections.all(initialized_only=True):
            database.close()
        connection_created.connect(_disable_checkpoint_on_close)

    def verify(self) -> None:
        """Raise DatabaseFileLostError if the file was lost at any time since `start`."""
        if self.identity is None:
            return
        if self._error_detail or get_file_identity(self._path, self._descriptor) != self.identity:
            with self._lock:
                if not self._error_detail:
                    self._error_detail = (
                        f"The database file {self._path} or its WAL was deleted or replaced while Coral was "
                        f"running, so Coral accepts no requests. {self._recover_data()}"
                    )
                    logger.error(self._error_detail)
            raise DatabaseFileLostError("database_file_lost", self._error_detail)

    def is_intact(self) -> bool:
        try:
            self.verify()
        except DatabaseFileLostError:
            return False
        return True

    def merge_wal(self) -> None:
        """Move all commits into the database file, so that a copy of that file alone is complete."""
        if self.identity is not None and self.is_intact():
            try:
                self._run_checkpoint()
            except sqlite3.Error as error:
                logger.warning("Cannot merge the WAL into %s: %s", self._path, error)

    def _run_checkpoint(self) -> None:
        [is_busy, *_] = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise sqlite3.OperationalError("another process is using the database")

    def _recover_data(self) -> str:
        """Copy the open database to a new file, and return instructions for the operator."""
        assert self.identity
        _, wal_inode, header = self.identity
        recovery_path = self._path.with_name(f"recovered-{timezone.now():%Y%m%d-%H%M%S}.sqlite3")
        try:
            if get_file_identity(self._path, self._descriptor)[-1] != header:
                raise sqlite3.DatabaseError("the file was overwritten")
            recovery_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            recovery_path.touch(0o600)
            self._connection.execute("VACUUM INTO ?", [str(recovery_path)])
            home.sync_path(recovery_path)
            home.sync_path(recovery_path.parent)
        except (sqlite3.Error, OSError) as error:
            hint = f"Its data cannot be recovered: {error}. Run `coral stop`, then restore a backup."
        else:
            command = f"coral restore {shlex.quote(str(recovery_path))} --force"
            hint = f"Its data was saved. To use that, run `coral stop`, `{command}` and `coral start`."
            # This completes a file that was only moved.
            with suppress(sqlite3.Error):
                self._run_checkpoint()
        # SQLite would apply this WAL to the next file at the path, and corrupt that.
        with suppress(OSError):
            if _get_inode(f"{self._path}-wal") == wal_inode:
                Path(f"{self._path}-wal").rename(f"{recovery_path}.old-wal")
            Path(f"{self._path}-shm").unlink()
        return hint


def _disable_checkpoint_on_close(connection: Any, **kwargs: Any) -> None:
    connection.connection.setconfig(sqlite3.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE)


monitor = DatabaseFileMonitor()
