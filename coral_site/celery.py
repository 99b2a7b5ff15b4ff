from contextvars import ContextVar
from typing import Any

from celery import Celery
from celery.app.amqp import AMQP

from core.queues import ROUTES, SCHEDULE

# The queue of the worker that runs in this thread.
own_queue: ContextVar[str | None] = ContextVar("own_queue", default=None)


class OneQueuePerThread(AMQP):
    """Celery keeps one choice of queues a process, so workers in threads would all reconnect to the same."""

    def TaskConsumer(self, channel: Any, queues: Any = None, accept: Any = None, **options: Any) -> Any:
        name = own_queue.get()
        return super().TaskConsumer(channel, [self.queues[name]] if name else queues, accept, **options)


# Celery's Django fix-up would reconnect to the database for every job, and put the working folder, which may
# be anyone's repository, first on the import path.
app = Celery("coral", amqp=OneQueuePerThread, fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.task_routes = [lambda name, *args, **kwargs: dict(ROUTES.get(name, {}))]
app.conf.beat_schedule = SCHEDULE
# Jobs are queued from many threads, and each would otherwise fall back on an unconfigured app.
app.set_default()
