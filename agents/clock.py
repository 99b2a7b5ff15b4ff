"""Recovery from a system clock that was set back.

Deadlines are stored as wall-clock times, so each would be late by the size of the step. A stored time of a
past event that lies in the future shows that the clock was set back by at least the difference.
"""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents.actions.status import update
from agents.models import Agent, Notice
from agents.outbox.notices import get_retry_delay
from agents.queries import locked
from core.prepared import prepared
from core.queues import for_each

# Allows for rows written during the check, and for the clock skew between servers.
TOLERANCE = timedelta(seconds=5)
PAST_EVENT_FIELDS = ("state_since", "last_hook_at", "held_since")


def correct_future_timestamps() -> None:
    """Move the timestamps that the wake path compares with the clock, if they lie in the future."""
    threshold = timezone.now() + TOLERANCE
    for_each(_get_agents_with_events_after(threshold), _correct_agent)
    for_each(_get_notices_scheduled_after(threshold), _correct_notice)


@prepared
def _get_agents_with_events_after(threshold: datetime) -> QuerySet[Agent]:
    is_later = Q(state_since__gt=threshold) | Q(last_hook_at__gt=threshold) | Q(held_since__gt=threshold)
    return Agent.objects.current().filter(is_later)


@prepared
def _get_notices_scheduled_after(threshold: datetime) -> QuerySet[Notice]:
    return Notice.objects.filter(
        status__in=[Notice.Status.PENDING, Notice.Status.TYPED], due_at__gt=threshold
    )


@transaction.atomic
def _correct_agent(agent: Agent) -> None:
    locked(agent)
    now = timezone.now()
    update(agent, **{name: now for name in PAST_EVENT_FIELDS if (getattr(agent, name) or now) > now})


def _correct_notice(notice: Notice) -> None:
    assert notice.due_at
    now = timezone.now()
    if notice.status == Notice.Status.TYPED:
        scheduled_at = notice.due_at - get_retry_delay(notice.attempts)
    else:
        scheduled_at = notice.raised_at
    if (offset := scheduled_at - now) <= TOLERANCE:
        return
    due_at = notice.due_at - offset
    with transaction.atomic():
        agent = locked(notice.agent)
        # The notice that continues a failed turn is due when the agent resumes.
        if agent.resumes_at == notice.due_at:
            update(agent, resumes_at=due_at)
        unchanged = Notice.objects.filter(pk=notice.pk, version=notice.version, due_at=notice.due_at)
        unchanged.update(raised_at=min(notice.raised_at, now), due_at=due_at)
