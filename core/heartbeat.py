"""Whether background work is being done, as any process can tell: jobs store heartbeats that soon expire."""

import time
from contextlib import nullcontext, suppress

from django.conf import settings
from django.core.cache import caches

from core.queues import TERMINAL, every, job
from core.thread_pool import BlockingSection

PULSE_SECONDS = 5
FADES_AFTER_SECONDS = 4 * PULSE_SECONDS
REDIS_READS = BlockingSection(16, "redis_unavailable", "heartbeat reads")


def terminal_worker_is_up() -> bool:
    return bool(_read_heartbeat("terminal"))


def sweeps_are_running() -> bool:
    """Whether beat sends its jobs, and a worker takes them."""
    return bool(_read_heartbeat("sweeps"))


def get_stalled_sweep() -> str:
    """Return the name of a sweep that does not finish, or an empty string."""
    return _read_heartbeat("stalled")


@job(TERMINAL)
def mark_terminal_worker() -> None:
    """Terminal workers queue this themselves, so a missing beat is not taken for a missing worker."""
    _write_heartbeat("terminal")


@every(PULSE_SECONDS)
def mark_sweeps() -> None:
    _write_heartbeat("sweeps")


def record_stalled_sweep(name: str) -> None:
    _write_heartbeat("stalled", name)


def forget() -> None:
    caches["heartbeat"].delete_many(["terminal", "sweeps", "stalled"])


def _write_heartbeat(key: str, value: str = "alive") -> None:
    caches["heartbeat"].set(key, (time.time(), value), FADES_AFTER_SECONDS)


def _read_heartbeat(key: str) -> str:
    # With Redis away no job is taken either. Its errors have no class that we can import without it.
    with suppress(Exception), REDIS_READS.acquire_slot() if settings.CORAL_REDIS_URL else nullcontext():
        written_at, value = caches["heartbeat"].get(key, (0, ""))
        # Caches expire entries by the wall clock, so one written before the clock was set back stays.
        if written_at < time.time() + FADES_AFTER_SECONDS:
            return value
    return ""
