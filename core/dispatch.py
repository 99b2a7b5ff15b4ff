"""Calls to Redis whose results no request needs. They run in the background, so a hung Redis delays none."""

import logging
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

logger = logging.getLogger(__name__)

type Call = tuple[Callable[..., object], tuple[Hashable, ...]]


class Dispatcher:
    """Runs calls in order on one thread. A failure discards the calls that were queued with it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._executor = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._lock = threading.Lock()
        # An ordered set.
        self._queued: dict[Call, None] = {}
        self._is_failing = False

    def submit(self, function: Callable[..., object], *args: Any) -> None:
        """Queue `function(*args)`, unless an equal call is queued and has not started."""
        with self._lock:
            if not self._queued:
                self._executor.submit(self._run_queued)
            self._queued[function, args] = None

    def _run_queued(self) -> None:
        with self._lock:
            calls, self._queued = self._queued, {}
        try:
            for function, args in calls:
                function(*args)
        except Exception as error:
            if not self._is_failing:
                logger.warning("Cannot send %s to Redis: %r", self.name, error)
            self._is_failing = True
        else:
            self._is_failing = False
