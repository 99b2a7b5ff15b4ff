"""Who is in a thread."""

from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.outbox import raise_notice
from boards import log
from boards.models import ReadMark
from core import limits, live
from core.errors import Conflict, Forbidden
from core.prepared import prepared
from threads.models import Card, Membership, Thread

TOPIC = "threads"
NOTICE = "thread_mail"


def lock_active(thread: Thread) -> None:
    """Hold the thread until this transaction ends, and refuse if it is archived."""
    log.lock(thread)
    [(thread.archived_at, thread.message_count)] = _standing_of(thread.pk)
    if not thread.active:
        raise Conflict(
            "archived", f"'{thread}' is archived. Its creator can reopen it: archive {thread.ref} --undo"
        )


@prepared
def _standing_of(thread_id: int) -> QuerySet[Thread, tuple[datetime | None, int]]:
    return Thread.objects.filter(pk=thread_id).values_list("archived_at", "message_count")


def announce(thread: Thread) -> None:
    live.publish(TOPIC, f"readers.{thread.pk}")


def wake(card: Card) -> None:
    if card.owner and card.owner.is_reachable:
        raise_notice(card.owner, NOTICE, card.pk)


@transaction.atomic
def join(thread: Thread, card: Card) -> Membership:
    """What was posted before is in its inbox, and is no reason to wake it."""
    log.lock(thread)
    member = thread.readers.filter(agent=card.agent_id).first()
    if member and member.active:
        return member
    if member and member.removed:
        raise Forbidden("removed", f"You were removed from '{thread}'. Only its creator can add you again.")
    newest = thread.messages.order_by("-pk").values_list("pk", flat=True).first()
    return _enrol(thread, card, seen_id=newest or 0)


@transaction.atomic
def add_member(thread: Thread, card: Card, founding: bool = False) -> Membership:
    log.lock(thread)
    if member := thread.readers.filter(card=card, active=True).first():
        return member
    member = _enrol(thread, card, **({"founding": True} if founding else {}))
    if member.unread:
        wake(card)
    return member


def _enrol(thread: Thread, card: Card, **fields: object) -> Membership:
    lock_active(thread)
    if card.released_at:
        raise Conflict("name_released", f"The agent that was called '{card}' has ended.")
    if thread.members.count() >= limits.TEAM_SIZE:
        raise Conflict("thread_full", f"A thread has at most {limits.TEAM_SIZE} members.")
    fields |= {"card": card, "active": True, "removed": False, "joined_at": timezone.now()}
    # By agent, since one whose name the operator has freed comes back with a new card.
    member, _ = thread.readers.update_or_create(
        agent=card.agent, defaults=fields, create_defaults={**fields, "unread": thread.message_count}
    )
    announce(thread)
    live.publish(card.topic)
    return member


@transaction.atomic
def leave(member: Membership, removed: bool = False) -> None:
    log.lock(member.thread)
    member.active, member.removed = False, removed
    member.save(update_fields=["active", "removed"])
    announce(member.thread)


def remove_member(member: Membership) -> None:
    if member.card_id == member.thread.creator_id:
        raise Conflict("is_the_creator", f"{member} started '{member.thread}', so can only leave it.")
    leave(member, removed=True)


def hand_over(source: Card, target: Card) -> None:
    """Move the memberships of `source` to `target`, with their read state and unread mail."""
    for membership in source.memberships.select_related("thread").order_by("thread"):
        thread = membership.thread
        log.lock_reader(membership)
        if own := thread.readers.filter(agent=target.agent_id):
            if membership.active:
                own.filter(removed=False).update(card=target, active=True)
            membership.delete()
        else:
            Membership.objects.filter(pk=membership.pk).update(card=target, agent=target.agent)
            _transfer_read_marks(membership, target)
        announce(thread)
    live.publish(target.topic)
    wake(target)


def _transfer_read_marks(membership: Membership, target: Card) -> None:
    """Mark as read for `target` what the previous member has acked or written above the cursor."""
    above_cursor = membership.thread.messages.filter(pk__gt=membership.last_read_id)
    marks = ReadMark.objects.filter(agent=membership.agent_id, message__in=above_cursor)
    message_ids = {
        *marks.values_list("message", flat=True),
        *above_cursor.filter(sender=membership.agent_id).values_list("pk", flat=True),
    }
    marks.delete()
    ReadMark.objects.bulk_create(
        (ReadMark(agent=target.agent, message_id=pk) for pk in message_ids), ignore_conflicts=True
    )
