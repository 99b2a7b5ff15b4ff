"""The job that runs the functions registered with `core.queues.every`."""

import math
import time

from celery import current_app, shared_task
from django.core.cache import caches

from core import heartbeat
from core.locks import try_lock
from core.queues import for_each

# A sweep that has been locked for this long is reported by `coral doctor`.
STALL_SECONDS = 60
# By sweep name, on this process's monotonic clock.
_attempted_at: dict[str, float] = {}


@shared_task
def run_sweeps(*names: str, interval_seconds: float = 0) -> None:
    """Run the sweeps in `names`. They share a job because a job costs more than a sweep with no work."""
    for_each(names, lambda name: _run_sweep(name, interval_seconds))


def _run_sweep(name: str, interval_seconds: float) -> None:
    """Run the sweep `name`, unless it is running in any process or this job is part of a backlog."""
    now = time.monotonic()
    # Celery's `expires` would compare the wall clocks of beat and the worker.
    if now - _attempted_at.get(name, -math.inf) < interval_seconds / 2:
        return
    _attempted_at[name] = now
    skip_count_key = f"skipped-runs.{name}"
    with try_lock(f"sweep.{name}") as is_acquired:
        if is_acquired:
            caches["shared"].delete(skip_count_key)
            current_app.tasks[name].run()
            return
    skip_count = caches["shared"].get(skip_count_key, 0) + 1
    caches["shared"].set(skip_count_key, skip_count, timeout=None)
    if skip_count * interval_seconds >= STALL_SECONDS:
        heartbeat.record_stalled_sweep(name)
