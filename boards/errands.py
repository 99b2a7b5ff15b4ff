"""Work on one row that waits on another machine.

Each errand has a thread of its own, so that a slow peer fills no worker's pool and holds up no shutdown. A
lease in the row's `lease_until` keeps it to one thread among all workers, and passes it on when one dies.
"""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import connection
from django.db.models import Q, QuerySet
from django.utils import timezone

logger = logging.getLogger(__name__)

# Longer than any one step.
LEASE = timedelta(seconds=40)
_running: set[Errand] = set()


def unclaimed() -> Q:
    now = timezone.now()
    # A lease that ends too far in the future was taken before the clock was set back.
    return Q(lease_until=None) | Q(lease_until__lt=now) | Q(lease_until__gt=now + 2 * LEASE)


class Errand:
    def __init__(self, row: QuerySet[Any], step: Callable[[], bool]) -> None:
        """`step` is called for as long as it returns True."""
        self.row, self.step = row, step
        self.is_ours = unclaimed()

    def start(self) -> None:
        if self._renew():
            _running.add(self)
            threading.Thread(target=self._run, name="errand", daemon=True).start()

    def release(self) -> None:
        _running.discard(self)
        self.row.filter(self.is_ours).update(lease_until=None)

    def _run(self) -> None:
        try:
            while self.step() and self._renew():
                pass
            self.release()
        except Exception:
            # The lease stays, as a back-off. A sweep starts the errand again when it has run out.
            logger.exception("An errand failed")
        finally:
            _running.discard(self)
            connection.close()

    def _renew(self) -> bool:
        until = timezone.now() + LEASE
        renewed = self.row.filter(self.is_ours).update(lease_until=until)
        self.is_ours = Q(lease_until=until)
        return bool(renewed)


def release_all() -> None:
    """This process is ending: let another take over at once."""
    for errand in list(_running):
        errand.release()
