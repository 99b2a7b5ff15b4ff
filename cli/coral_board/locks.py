import fcntl
import time
from typing import IO


def acquire_lock(file: IO[str], operation: int, timeout_seconds: float) -> bool:
    """Apply the flock `operation` to `file`. Return False if it is still blocked after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while True:
        try:
            fcntl.flock(file, operation | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
        else:
            return True
