"""Standing reminders. An agent has one notice for its own, so that none piles up while it is busy."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.outbox import raise_notice, withdraw_notices
from boards import log
from boards.models import Subscription
from core import live
from core.errors import Conflict
from health.actions.checks import TOPIC
from health.models import Reminder


@transaction.atomic
def set_reminder(member: Subscription, message: str, interval_seconds: int) -> Reminder:
    """Replaces the one that it has. The first is sent one interval from now."""
    log.lock(member.board)
    if not member.agent.is_reachable:
        raise Conflict(
            "not_an_agent", f"Reminders are for agents, and Coral sees no agent CLI behind {member}."
        )
    next_at = timezone.now() + timedelta(seconds=interval_seconds)
    reminder, _ = Reminder.objects.update_or_create(
        member=member, defaults={"message": message, "interval_seconds": interval_seconds, "next_at": next_at}
    )
    live.publish(TOPIC, member.agent.topic)
    return reminder


@transaction.atomic
def remove_reminder(member: Subscription) -> bool:
    removed, _ = Reminder.objects.filter(member=member).delete()
    if removed:
        withdraw_notices(agent=member.agent, kind="reminder")
        live.publish(TOPIC, member.agent.topic)
    return bool(removed)


@transaction.atomic
def send_reminder(reminder: Reminder) -> None:
    next_at = timezone.now() + timedelta(seconds=reminder.interval_seconds)
    if Reminder.objects.filter(pk=reminder.pk, next_at=reminder.next_at).update(next_at=next_at):
        raise_notice(reminder.member.agent, "reminder")
