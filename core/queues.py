"""Ways to run a Celery job: after a commit, or on a schedule."""

import logging
from collections.abc import Callable, Iterable
from typing import Any

from celery import Task, shared_task
from django.conf import settings
from django.db import transaction

from core.dispatch import Dispatcher

logger = logging.getLogger(__name__)

# Taken only on the machine that holds the agents. Nothing that waits on the network goes here.
TERMINAL = "terminal"
# Terminal jobs that a request waits for, so that slow launches delay no wake-up.
TERMINAL_CALLS = "terminal_calls"
GENERAL = "general"
# Work that waits on other servers, so that a slow one delays no sweep.
NETWORK = "network"

# Each job's queue, filled by `job`, and what beat runs, filled by `every`.
ROUTES: dict[str, dict[str, str]] = {}
SCHEDULE: dict[str, dict[str, Any]] = {}

_triggers = Dispatcher("job triggers")


def _name_of(function: Callable[..., object]) -> str:
    return f"{function.__module__}.{function.__name__}"


def job[**Arguments, Result](
    queue: str, **options: Any
) -> Callable[[Callable[Arguments, Result]], Task[Arguments, Result]]:
    """Make a function a Celery job on this queue."""

    def register(function: Callable[Arguments, Result]) -> Task[Arguments, Result]:
        ROUTES[_name_of(function)] = {"queue": queue}
        return shared_task(name=_name_of(function), **options)(function)

    return register


def every(seconds: float, queue: str = GENERAL) -> Callable[[Callable[[], None]], Task[[], None]]:
    """Make a function a job that beat runs at this interval, unless its previous run has not finished."""

    def register(sweep: Callable[[], None]) -> Task[[], None]:
        entry = {
            "task": "core.sweeps.run_sweeps",
            "args": [],
            "kwargs": {"interval_seconds": seconds},
            "schedule": seconds,
            "options": {"queue": queue},
        }
        SCHEDULE.setdefault(f"{queue}, every {seconds} s", entry)["args"].append(_name_of(sweep))
        return job(queue)(sweep)

    return register


def for_each[Row](rows: Iterable[Row], step: Callable[[Row], object]) -> None:
    """One bad row never jams a sweep."""
    for row in rows:
        try:
            step(row)
        except Exception:
            logger.exception("A sweep failed on %r", row)


def after_commit(queued: Task[Any, Any], *args: object) -> None:
    """A trigger only: if the broker loses it, a sweep must find the same work in the database."""
    if settings.CORAL_REDIS_URL and not queued.app.conf.task_always_eager:
        transaction.on_commit(lambda: _triggers.submit(queued.delay, *args), robust=True)
    else:
        transaction.on_commit(lambda: queued.delay(*args), robust=True)
