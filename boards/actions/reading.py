"""A member's cursor, and taking it back when an agent dies between a read and its next model call."""

from django.db import transaction

from agents.models import Agent
from agents.outbox import raise_notice
from agents.outbox.printing import reject_outside_read
from boards import log, rows
from boards.models import Subscription


def read(member: Subscription, limit: int, advance: bool = True) -> list[rows.Row]:
    """The oldest unread messages. With `advance`, no other reader of this cursor gets the same ones."""
    if member.board.paused or not member.unread:
        return []
    if not advance:
        return rows.unread(member, limit)
    with transaction.atomic():
        log.lock_reader(member)
        if messages := rows.unread(member, limit):
            log.move_cursor(member, messages[-1]["id"], len(messages))
    return messages


@transaction.atomic
def confirm_read(member: Subscription, message_id: int) -> None:
    """The client has printed these. Where there are hooks, one will show that the model saw them too."""
    reject_outside_read(member.agent)
    log.lock_reader(member)
    hooked = Agent.objects.filter(pk=member.agent_id, last_hook_at__isnull=False)
    hooked.filter(reread_after=None).update(reread_after=member.last_read_id)
    log.advance(member, message_id)


@transaction.atomic
def take_back_unseen_read(member: Subscription) -> None:
    log.lock_reader(member)
    agent = Agent.objects.get(pk=member.agent_id)
    if agent.reread_after is not None:
        log.rewind(member, agent.reread_after)
        Agent.objects.filter(pk=agent.pk).update(reread_after=None)
        raise_notice(agent, "mail")
