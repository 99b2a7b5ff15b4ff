from collections.abc import Collection
from dataclasses import dataclass

from django.db import transaction

from agents.models import Agent, State
from agents.outbox import renew_wake_budget
from agents.queries import locked
from boards import log
from boards.actions.messages import ABSENT
from boards.models import Message
from boards.queries import subscription_of
from core import live
from core.errors import Forbidden, NotFound
from core.prepared import Update, prepared_update
from threads import queries
from threads.actions import members
from threads.models import Card, Membership, Thread, message_ref


@dataclass(frozen=True)
class Posted:
    message: Message
    warnings: list[str]


@transaction.atomic
def post(
    thread: Thread, sender: Membership | None, subject: str, body: str = "", reply_to: int | None = None
) -> Posted:
    """Post as a member or, with no sender, as the operator."""
    if not sender:
        _renew_wake_budgets(thread)
    # A post writes several members' notices, which posts to the repository's other threads also write.
    queries.lock_repository(thread.repository_id)
    members.lock_active(thread)
    everyone = queries.members_of(thread.pk)
    if sender and sender not in everyone:
        raise Forbidden("not_a_member", f"You are no longer a member of '{thread}'.")
    if reply_to is not None and not thread.messages.filter(pk=reply_to).exists():
        raise NotFound("no_such_message", f"reply_to: There is no {message_ref(reply_to)} in '{thread}'.")
    speaker = sender.card.owner if sender else None
    message = log.append(
        thread,
        sender_id=sender and sender.agent_id,
        session_id=speaker.session_id if speaker else "operator",
        job_title=sender.card.name if sender else "Operator",
        subject=subject,
        content=body,
        reply_to_id=reply_to,
    )
    if sender:
        _pass_own_message(sender.pk, message.pk)
    recipients = [member.card for member in everyone if member != sender]
    live.publish(*(card.topic for card in recipients), members.TOPIC)
    outsiders = [card for card in recipients if card.is_held or card.owner != speaker]
    for card in outsiders:
        members.wake(card)
    warnings = [warning for card in outsiders if (warning := absence_of(card))]
    return Posted(message, warnings if recipients else ["Nobody else is in this thread yet."])


def _renew_wake_budgets(thread: Thread) -> None:
    """Boards and agents precede threads in the lock order, so this runs before the thread is locked."""
    owners = [member.card.owner for member in queries.members_of(thread.pk)]
    for owner in sorted((owner for owner in owners if owner and owner.peer_wakes), key=_get_lock_rank):
        renew_wake_budget(locked(owner))


def _get_lock_rank(agent: Agent) -> tuple[int, int]:
    member = subscription_of(agent)
    return member.board_id if member else 0, agent.pk


@prepared_update
def _pass_own_message(member_id: int, message_id: int) -> Update:
    """One that has read everything moves past its own words, so that no inbox has to walk over them."""
    return Membership.objects.filter(pk=member_id, unread=0), {"last_read_id": message_id}


def absence_of(card: Card) -> str:
    if not card.owner:
        return f"Nobody is called '{card}' yet. Its place is held for whoever first takes that name."
    if card.owner.state in ABSENT:
        return f"{card} is {card.owner.get_state_display().lower()}, so will not see this yet."
    if card.owner.state == State.WAITING:
        return f"{card} is in a wait, which thread mail does not end. A mention on the board does."
    return ""


@transaction.atomic
def ack(member: Membership, message_ids: Collection[int]) -> int:
    """Clear these alone from the inbox. Returns how many were in it."""
    cleared = log.mark_read(member, message_ids)
    if cleared and not member.unread:
        ack_through(member, None)
    return cleared


@transaction.atomic
def ack_through(member: Membership, seq: int | None) -> int:
    """Clear the thread's messages up to a position, or all that there are. Returns how many were unread."""
    log.lock_reader(member)
    messages, unread = member.thread.messages.order_by("-seq"), member.unread
    if (
        last := (messages if seq is None else messages.filter(seq__lte=seq))
        .values_list("pk", flat=True)
        .first()
    ):
        log.advance(member, last)
    return unread - member.unread


def note_seen(member: Membership, shown: Collection[int]) -> None:
    """These headlines have reached the agent. Any before them that have not are still a reason to wake it."""
    if not shown or max(shown) <= member.seen_id:
        return
    skipped = queries.unseen(member).filter(pk__lt=max(shown)).exclude(pk__in=shown).first()
    seen_id = skipped.pk - 1 if skipped else max(shown)
    Membership.objects.filter(pk=member.pk, seen_id__lt=seen_id).update(seen_id=seen_id)
