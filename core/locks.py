"""Named locks that exclude all threads of all processes that use the database.

A lock has no expiry time. The operating system or PostgreSQL releases it when its process ends.
"""

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection

LOCK_FILE = "jobs.lock"
# Record locks belong to a process and advisory locks are reentrant, so threads are excluded separately.
_owners: dict[str, object] = {}


@contextmanager
def try_lock(name: str) -> Iterator[bool]:
    """Hold the lock `name` if it is free, and yield whether it was acquired. Do not use in a transaction."""
    owner = object()
    if _owners.setdefault(name, owner) is not owner:
        yield False
        return
    lock_id = int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])
    try_process_lock = _try_advisory_lock if connection.vendor == "postgresql" else _try_record_lock
    try:
        with try_process_lock(lock_id) as is_acquired:
            yield is_acquired
    finally:
        del _owners[name]


@contextmanager
def _try_advisory_lock(lock_id: int) -> Iterator[bool]:
    with connection.cursor() as cursor:
        [is_acquired] = cursor.execute("SELECT pg_try_advisory_lock(%s)", [lock_id]).fetchone()
    try:
        yield is_acquired
    finally:
        if is_acquired:
            # A connection that was lost has already released its locks.
            with suppress(DatabaseError, InterfaceError), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [lock_id])


@contextmanager
def _try_record_lock(lock_id: int) -> Iterator[bool]:
    """Lock the byte at offset `lock_id`, so that one empty file serves all names."""
    try:
        fcntl.lockf(_open_lock_file(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, lock_id)
    except BlockingIOError, PermissionError:
        is_acquired = False
    else:
        is_acquired = True
    try:
        yield is_acquired
    finally:
        fcntl.lockf(_open_lock_file(), fcntl.LOCK_UN, 1, lock_id)


@cache
def _open_lock_file() -> int:
    """Return a descriptor that is never closed, since closing one releases all of the process's locks."""
    return os.open(settings.CORAL_DATA_DIR / LOCK_FILE, os.O_RDWR | os.O_CREAT, 0o600)
