"""A limit on how many threads of a shared pool one slow resource can occupy."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any

type Call = tuple[Callable[[Any], object], Hashable]


class Bulkhead:
    """Runs calls on their callers' threads, with at most `max_threads` at once for each resource."""

    def __init__(self, max_threads: int) -> None:
        self._max_threads = max_threads
        self._lock = threading.Lock()
        self._thread_counts: Counter[str] = Counter()
        # Each dict is an ordered set.
        self._queues: defaultdict[str, dict[Call, None]] = defaultdict(dict)

    def run[Argument: Hashable](
        self, resource: str, function: Callable[[Argument], object], argument: Argument
    ) -> None:
        """Call `function(argument)`, or return at once and leave it to a thread that is using `resource`.

        Equal calls that are queued at the same time run once.
        """
        with self._lock:
            self._queues[resource][function, argument] = None
            if self._thread_counts[resource] == self._max_threads:
                return
            self._thread_counts[resource] += 1
        while call := self._pop_call_or_leave(resource):
            queued_function, queued_argument = call
            try:
                queued_function(queued_argument)
            except BaseException:
                with self._lock:
                    self._thread_counts[resource] -= 1
                raise

    def _pop_call_or_leave(self, resource: str) -> Call | None:
        """Both happen under one lock, so that no call is queued for a thread that is about to leave."""
        with self._lock:
            queue = self._queues[resource]
            if call := next(iter(queue), None):
                del queue[call]
            else:
                self._thread_counts[resource] -= 1
            return call
