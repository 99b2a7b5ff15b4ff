from collections.abc import Callable
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Agent
from boards import log
from core.queues import every, for_each
from threads import actions
from threads.models import Card, Repository, Thread

ARCHIVE_AFTER = timedelta(days=14)


@every(600)
def tidy() -> None:
    """Archive idle threads, apply each repository's retention, and free the names of agents that ended."""
    now = timezone.now()
    idle = Thread.objects.filter(archived_at=None, last_posted_at__lt=now - ARCHIVE_AFTER)
    _for_each_thread(idle.exclude(reopened_at__gte=now - ARCHIVE_AFTER), actions.archive)
    for pk, days in Repository.objects.filter(retention_days__isnull=False).values_list(
        "pk", "retention_days"
    ):
        expired = Thread.objects.filter(repository=pk, archived_at__lt=now - timedelta(days or 0))
        _for_each_thread(expired, actions.delete)
    ended = Card.objects.current().filter(owner__origin=Agent.Origin.LOCAL, owner__holder="")
    for_each(ended, actions.vacate)


def _for_each_thread(due: QuerySet[Thread], action: Callable[[Thread], None]) -> None:
    for_each(due.all(), partial(_if_still_due, due, action))


@transaction.atomic
def _if_still_due(due: QuerySet[Thread], action: Callable[[Thread], None], thread: Thread) -> None:
    log.lock(thread)
    if due.filter(pk=thread.pk).exists():
        action(thread)
