"""The threads that run requests. One that waits for another process is replaced while it waits."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from queue import SimpleQueue
from typing import Any

from django.db import connections

from core.errors import Unavailable

# Kept beyond the pool's size, so that a page that polls a terminal does not start a thread each time.
SPARE_THREAD_COUNT = 1

_current_pool: ContextVar[WebThreadPool | None] = ContextVar("current_pool", default=None)


class WebThreadPool(Executor):
    """Keeps `size` threads that are not in a `BlockingSection`. Each keeps its database connection."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._queue: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._lock = threading.Lock()
        self._available_threads: set[threading.Thread] = set()
        with self._lock:
            self._start_missing_threads()

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        self._queue.put((future, partial(function, *args, **kwargs)))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Stop the threads after the queued calls. Those in a `BlockingSection` are not waited for."""
        with self._lock:
            self.size, threads = 0, list(self._available_threads)
        self._queue.put(None)
        for thread in threads if wait else ():
            thread.join()

    @contextmanager
    def replace_current_thread(self) -> Iterator[None]:
        with self._lock:
            # Empty in a nested section.
            removed_threads = self._available_threads & {threading.current_thread()}
            self._available_threads -= removed_threads
            self._start_missing_threads()
        try:
            yield
        finally:
            with self._lock:
                self._available_threads |= removed_threads

    def _start_missing_threads(self) -> None:
        while len(self._available_threads) < self.size:
            thread = threading.Thread(target=self._run_calls, name="web", daemon=True)
            thread.start()
            self._available_threads.add(thread)

    def _run_calls(self) -> None:
        _current_pool.set(self)
        while self._run_next_call() and not self._remove_current_thread_if_surplus():
            pass
        connections.close_all()

    def _run_next_call(self) -> bool:
        """Return False after `shutdown`."""
        if (item := self._queue.get()) is None:
            self._queue.put(None)
            return False
        future, call = item
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
        return True

    def _remove_current_thread_if_surplus(self) -> bool:
        with self._lock:
            is_surplus = len(self._available_threads) > self.size + SPARE_THREAD_COUNT
            if is_surplus:
                self._available_threads.remove(threading.current_thread())
        return is_surplus


class BlockingSection:
    """Code that waits for another process. At most `max_count` threads run it, and none is a web thread."""

    def __init__(self, max_count: int, error_code: str, description: str) -> None:
        self._slots = threading.BoundedSemaphore(max_count)
        self._error_code = error_code
        self._error_detail = f"{max_count} {description} are in progress, which is the limit. Try again."

    @contextmanager
    def acquire_slot(self) -> Iterator[None]:
        """Raise Unavailable if `max_count` threads are in the section."""
        if not self._slots.acquire(blocking=False):
            raise Unavailable(self._error_code, self._error_detail)
        try:
            if pool := _current_pool.get():
                with pool.replace_current_thread():
                    yield
            else:
                yield
        finally:
            self._slots.release()
