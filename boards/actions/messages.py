from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from agents import alerts
from agents.models import Agent, State
from agents.outbox import raise_notice, renew_wake_budget
from boards import log, signals
from boards.access import message_on
from boards.actions import questions, waits
from boards.actions.questions import OPERATOR_ALERT
from boards.mentions import addressed_to, find_mentions, may_mention
from boards.models import Board, Mention, Message, Subscription
from boards.queries import hears_everything, listeners_of, members_of
from core import live
from core.errors import Conflict
from core.names import quote_name

ABSENT = (State.OFFLINE, State.ASLEEP, State.LIMITED, State.AT_PROMPT)


@dataclass(frozen=True)
class Posted:
    message: Message
    notified: list[str]
    warnings: list[str]


@transaction.atomic
def post(
    board: Board,
    sender: Subscription | None,
    content: str,
    reply_to: int | None = None,
    ask: bool = False,
    quiet: bool = False,
    to: Sequence[str] = (),
) -> Posted:
    """Post as a member or, with no sender, as the operator."""
    parent = None if reply_to is None else message_on(board, reply_to)
    if to:
        content = addressed_to(to, content, members_of(board))
    message = log.append(
        board,
        sender=sender and sender.agent,
        session_id=sender.agent.session_id if sender else "operator",
        job_title=sender.job_title if sender else "Operator",
        content=content,
        reply_to=parent,
        ask=ask,
        quiet=quiet,
    )
    # Read under the log's lock, so that a wait or a join that came just before is seen.
    members = members_of(board) if may_mention(content) or parent or not sender else listeners_of(board)
    others = [member for member in members if member != sender]
    found = find_mentions(content, members)
    addressed = [m for m in others if m in found.named or (parent and m.agent_id == parent.sender_id)]
    if sender and (found.operator or (parent and parent.is_from_operator)):
        message.to_operator = True
        message.save(update_fields=["to_operator"])
        if found.operator or ask:
            questions.raise_operator_alert(board, message)
    if parent:
        questions.record_reply(board, sender, message, parent)
    elif addressed or message.to_operator:
        found.warnings += questions.record_mentions(board, sender, message, addressed)
    woken = _notify(board, message, others, others if found.everyone else addressed)
    if sender is None:
        if members and not (woken or quiet or addressed or found.warnings):
            found.warnings.append("This wakes nobody. Mention a member, or @all.")
        for member in woken:
            renew_wake_budget(member.agent)
    signals.posted.send(Board, board=board, message=message, members=members)
    warnings = found.warnings + _absences(board, addressed)
    if not quiet and not board.paused:
        # Any other blocking wait has ended on the mention.
        warnings += [
            f"{member} is waiting for the operator, and will not see this reply until that wait ends."
            for member in addressed
            if member.agent.waiting == Agent.Waiting.BLOCKING
        ]
    return Posted(message, [member.job_title for member in woken], warnings)


@transaction.atomic
def ask_operator(member: Subscription, question: str) -> Message:
    """Post `question` for the operator alone: a member that its text mentions is not asked.

    Return the existing message if the same question is still open, since an interrupted wait is repeated.
    """
    board, content = member.board, f"@Operator {question}"
    log.lock(board)
    if existing := board.messages.open_questions().filter(sender=member.agent, content=content).first():
        return existing
    message = log.append(
        board,
        sender=member.agent,
        session_id=member.agent.session_id,
        job_title=member.job_title,
        content=content,
        ask=True,
        quiet=True,
        to_operator=True,
    )
    questions.raise_operator_alert(board, message)
    signals.posted.send(Board, board=board, message=message, members=members_of(board))
    return message


@transaction.atomic
def post_as_coral(board: Board, content: str, to: Sequence[Subscription]) -> Message:
    """A fixed text from Coral itself, which wakes these members and no others."""
    message = log.append(board, session_id="coral", job_title="Coral", content=content, quiet=True)
    Mention.objects.bulk_create(Mention(subscription=member, message=message) for member in to)
    for member in to:
        if member.agent.is_reachable:
            raise_notice(member.agent, "mail")
    waits.end_by_message(message, to, to)
    signals.posted.send(Board, board=board, message=message, members=members_of(board))
    return message


def _notify(
    board: Board, message: Message, others: Sequence[Subscription], named: Sequence[Subscription]
) -> list[Subscription]:
    """Record the mentions, end the waits and raise the notices. Returns those whom the message wakes."""
    mentions = [
        Mention(
            subscription=member, message=message, wakes=not message.quiet and member.receive_mode != "none"
        )
        for member in named
    ]
    Mention.objects.bulk_create(mentions)
    if message.quiet:
        return []
    woken = {mention.subscription for mention in mentions if mention.wakes}
    woken.update(member for member in others if hears_everything(member))
    if not board.paused:
        woken.update(waits.end_by_message(message, others, named))
    for member in woken:
        if member.agent.is_reachable:
            raise_notice(member.agent, "mail")
    return [member for member in others if member in woken]


def _absences(board: Board, addressed: Sequence[Subscription]) -> list[str]:
    warnings = (
        ["The board is paused: nobody reads this until the operator resumes it."] if board.paused else []
    )
    for member in addressed:
        if member.agent.state in ABSENT:
            warnings.append(
                f"{member} is {member.agent.get_state_display().lower()}, so will not see this yet."
            )
        elif member.receive_mode == Subscription.Mode.NONE:
            warnings.append(f"{member} has chosen not to be woken by messages.")
    return warnings


@transaction.atomic
def delete_message(board: Board, message: Message) -> None:
    _take_down(board, message)
    live.publish(board.topic)
    unmet = waits.ended_in_vain(message)
    message.delete()
    questions.revert_reply(board, message)
    for wait in unmet:
        waits.reopen(wait)


@transaction.atomic
def retract(board: Board, message: Message) -> list[Subscription]:
    """Withdraw a message. Returns the members who may have seen it, and who are now told."""
    if not _take_down(board, message):
        raise Conflict("already_retracted", f"Message #{message.pk} has been withdrawn already.")
    others = board.members.exclude(agent=message.sender_id)
    seen_by = [
        member for member in others if log.has_read(member, message) or _is_being_handed(member, message)
    ]
    message.mentions.all().delete()
    message.retracted_at = timezone.now()
    message.save(update_fields=["retracted_at"])
    questions.revert_reply(board, message)
    for wait in waits.ended_in_vain(message):
        waits.reopen(wait)
    if seen_by:
        post_as_coral(
            board, f"{quote_name(message.job_title)} withdrew message #{message.pk}. Disregard it.", seen_by
        )
    return seen_by


def _take_down(board: Board, message: Message) -> bool:
    log.lock(board)
    if not board.messages.standing().filter(pk=message.pk).exists():
        return False
    log.discount(board, message)
    alerts.clear(kind=OPERATOR_ALERT, key=message.pk)
    return True


def _is_being_handed(member: Subscription, message: Message) -> bool:
    in_flight = member.agent.deliveries.filter(unsettled__isnull=False).values_list("unsettled", flat=True)
    receipts = (receipt for items in in_flight for _, _, receipt in items or () if isinstance(receipt, dict))
    return any(message.pk in receipt.get("shown", ()) for receipt in receipts)
