"""The embedded mode's Celery broker: kombu's in-memory one, woken by each publish instead of polling."""

import threading
from contextlib import suppress
from queue import Empty
from typing import Any

from kombu.transport import memory

_published = threading.Condition()


class Channel(memory.Channel):
    def _put(self, queue: str, message: Any, **kwargs: Any) -> None:
        with _published:
            super()._put(queue, message, **kwargs)
            _published.notify_all()

    def has_work(self) -> bool:
        return any(self._size(queue) for queue in self._active_queues)


class Transport(memory.Transport):
    Channel = Channel
    channels: Any
    cycle: Any

    def drain_events(self, connection: Any, timeout: float | None = None, **kwargs: Any) -> None:
        with _published:
            if not _published.wait_for(lambda: any(channel.has_work() for channel in self.channels), timeout):
                raise TimeoutError
        with suppress(Empty):
            self.cycle.get(self._deliver)
