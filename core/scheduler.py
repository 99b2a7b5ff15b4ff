"""django-celery-beat's scheduler, adapted to sweeps that run every few seconds."""

import logging
import time
from typing import Any

from django.db import DatabaseError
from django_celery_beat.schedulers import DatabaseScheduler

from core.database_file import monitor

logger = logging.getLogger(__name__)
LOOK_FOR_EDITS_SECONDS = 5


class Scheduler(DatabaseScheduler):
    next_look = 0.0

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # By entry name, on the monotonic clock.
        self.due_at: dict[str, float] = {}
        super().__init__(*args, **kwargs)

    def setup_schedule(self) -> None:
        """It would go on sending the jobs of an earlier release."""
        self.Model.objects.exclude(name__in=self.app.conf.beat_schedule).delete()
        super().setup_schedule()

    def schedule_changed(self) -> bool:
        """It would ask the database before and after every job."""
        if time.monotonic() < self.next_look:
            return False
        self.next_look = time.monotonic() + LOOK_FOR_EDITS_SECONDS
        return super().schedule_changed()

    def tick(self, *args: Any, **kwargs: Any) -> float:
        """Send the due jobs, and return the seconds until the next one.

        Celery's implementation uses the wall clock, and sends nothing for as long as that was set back.
        """
        if not monitor.is_intact():
            # A new connection would create an empty file, and each query would fail.
            return self.max_interval
        try:
            entries = list(self.schedule.values())
            delays = [self._send_if_due(entry) for entry in entries]
        except DatabaseError as error:
            # Left alone it would end beat, and with it every sweep.
            logger.warning("Beat could not read its schedule: %s", error)
            return 1
        return min([self.max_interval, *delays])

    def _send_if_due(self, entry: Any) -> float:
        """Return the seconds until `entry` is next due."""
        now, interval_seconds = time.monotonic(), entry.schedule.seconds
        if entry.name not in self.due_at:
            # The stored time of the last run may be in the future.
            is_due, delay_seconds = entry.is_due()
            self.due_at[entry.name] = now if is_due else now + min(delay_seconds, interval_seconds)
        if now >= self.due_at[entry.name]:
            self.due_at[entry.name] = now + interval_seconds
            self.apply_entry(self.reserve(entry), producer=self.producer)
        return self.due_at[entry.name] - now
