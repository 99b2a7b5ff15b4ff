"""Waits. All changes to a board's waits happen under its log's lock, so none can miss its event."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils import timezone

from agents.actions import set_waiting
from agents.models import Agent
from agents.outbox import compose, raise_notice
from agents.outbox.handover import PRINTED_ROOM
from agents.outbox.kinds import KINDS
from boards import log
from boards.models import Board, Mention, Message, Subscription, Wait
from boards.queries import unread_mentions
from coral_board.processes import find
from core import live
from core.errors import Invalid
from core.names import quote_name
from core.text import span

TOPIC = "waits"
# For each prefix of keys such as task:7, what has happened to that thing if it is over, and else None.
# The owning app adds its function, which raises NotFound for a number that the board does not have.
OUTCOME_OF: dict[str, Callable[[Board, int], str | None]] = {}


@transaction.atomic
def start_wait(
    member: Subscription,
    timeout: timedelta,
    key: str = Wait.ANY_MESSAGE,
    teammate: Subscription | None = None,
    question: Message | None = None,
    block: bool = False,
) -> Wait:
    """Replace the member's wait. One whose event has already happened comes back ended."""
    if teammate == member:
        raise Invalid("own_wait", "You cannot wait for yourself. Name a teammate.")
    log.lock_reader(member)
    Wait.objects.filter(subscription=member).delete()
    wait = Wait.objects.create(
        subscription=member,
        key=key,
        teammate=teammate,
        question=question,
        expires_at=timezone.now() + timeout,
    )
    prefix, _, number = key.partition(":")
    if number and (summary := OUTCOME_OF[prefix](member.board, int(number))):
        _end(wait, Wait.Outcome.EVENT, summary, told=True)
    elif not member.board.paused:
        end_if_mail_is_waiting(wait, told=True)
    if not wait.outcome:
        _begin(member.agent, block)
    live.publish(TOPIC)
    return wait


def _begin(agent: Agent, block: bool = False) -> None:
    set_waiting(agent, Agent.Waiting.PARKED if _can_be_woken(agent) and not block else Agent.Waiting.BLOCKING)


def _can_be_woken(agent: Agent) -> bool:
    if agent.origin == Agent.Origin.LOCAL:
        # The CLI that was last seen in a person's pane may have ended, leaving their shell to call us.
        return bool(find(agent.process))
    # A guest has no type until a home server, which could wake it, has reported one.
    return agent.is_reachable and bool(agent.agent_type)


def ended_in_vain(message: Message) -> list[Wait]:
    """The waits that a message has ended without their waiters knowing yet."""
    ended = Wait.objects.filter(ended_by=message, told=False, subscription__active=True)
    return [wait for wait in ended if not log.has_read(wait.subscription, message)]


def reopen(wait: Wait) -> None:
    wait.outcome, wait.summary, wait.ended_by, wait.ended_at = "", "", None, None
    wait.save()
    _begin(wait.subscription.agent)
    if not wait.subscription.board.paused:
        end_if_mail_is_waiting(wait)
    live.publish(TOPIC)


def end_if_mail_is_waiting(wait: Wait, told: bool = False) -> None:
    member = wait.subscription
    unread = log.unread(member).select_related("reply_to")
    named = Mention.objects.filter(named=True, message=OuterRef("pk"))
    # What the operator said before the question was asked, or said to others, is no answer to it.
    from_operator = unread.filter(
        Exists(named.filter(subscription=member)) | ~Exists(named),
        session_id="operator",
        pk__gt=wait.question_id or 0,
    )
    awaited = {
        Wait.ANY_MESSAGE: unread[:1],
        Wait.TEAMMATE: unread.filter(sender=wait.teammate.agent_id if wait.teammate else None)[:1],
        Wait.OPERATOR: from_operator,
    }.get(wait.key, unread.none())
    mentions = unread_mentions(member).filter(named=True).select_related("message__reply_to")
    mentioning = (mention.message for mention in mentions.defer("message__content"))
    if message := next((each for each in awaited if not _is_unrelated_reply(wait, each)), None):
        _end_with_message(wait, Wait.Outcome.EVENT, message, told)
    elif message := next((each for each in mentioning if _should_interrupt(wait, each)), None):
        _end_with_message(wait, Wait.Outcome.MENTION, message, told)


def end_by_message(
    message: Message, readers: Sequence[Subscription], named: Sequence[Subscription]
) -> list[Subscription]:
    """End the waits that a new message is the event of, or interrupts. Returns the waiters."""
    waiters = {member.pk: member for member in readers if member.agent.waiting}
    ended = []
    for wait in (
        Wait.objects.open().filter(subscription__in=waiters).select_related("teammate") if waiters else ()
    ):
        wait.subscription = member = waiters[wait.subscription_id]
        is_event = not _is_unrelated_reply(wait, message) and (
            wait.key == Wait.ANY_MESSAGE
            or (wait.key == Wait.OPERATOR and message.is_from_operator and (member in named or not named))
            or (wait.teammate and wait.teammate.agent_id == message.sender_id)
        )
        if is_event or (member in named and _should_interrupt(wait, message)):
            _end_with_message(wait, Wait.Outcome.EVENT if is_event else Wait.Outcome.MENTION, message)
            ended.append(member)
    return ended


def _is_unrelated_reply(wait: Wait, message: Message) -> bool:
    """Return whether `message` replies to a member who waits for the operator, without being the answer."""
    parent = message.reply_to
    if wait.key != Wait.OPERATOR or not parent or parent.sender_id != wait.subscription.agent_id:
        return False
    return not message.is_from_operator or wait.question_id not in (None, parent.pk)


def _should_interrupt(wait: Wait, mention: Message) -> bool:
    """Return whether `mention`, which names the waiter and is not the awaited event, ends `wait`."""
    if not _is_unrelated_reply(wait, mention):
        return True
    # A parked agent is woken for the reply and keeps its wait. A blocking one gets it only if the wait ends.
    return mention.is_from_operator and wait.subscription.agent.waiting != Agent.Waiting.PARKED


@transaction.atomic
def end_waits(board: Board, key: str, summary: str) -> None:
    """Another app's event has happened. `summary` is typed: fixed words and numbers only."""
    log.lock(board)
    for wait in Wait.objects.open().filter(subscription__board=board, key=key):
        _end(wait, Wait.Outcome.EVENT, summary)


def end_waits_on(leaver: Subscription) -> None:
    for wait in leaver.awaited_by.open():
        _end(wait, Wait.Outcome.EVENT, f"{quote_name(leaver.job_title)} left the board")


def expire(wait: Wait) -> None:
    _end_if_open(wait, Wait.Outcome.EXPIRED, f"nothing happened in {span(timezone.now() - wait.started_at)}")


def end_if_notices_are_due(wait: Wait) -> None:
    """Nothing can be typed into a blocking wait, so what would wake a parked agent ends it instead."""
    agent = wait.subscription.agent
    # Mail, which lingers, ends a wait by rules of its own.
    kinds = [name for name, kind in KINDS.items() if kind.wakes_parked and not kind.lingers]
    if compose.gather(agent, agent.notices.due().filter(kind__in=kinds), PRINTED_ROOM).ready:
        _end_if_open(wait, Wait.Outcome.MENTION, "Coral has news for you, which coral-board status prints")


@transaction.atomic
def _end_if_open(wait: Wait, outcome: Wait.Outcome, summary: str) -> None:
    log.lock(wait.subscription.board)
    if Wait.objects.open().filter(pk=wait.pk).exists():
        _end(wait, outcome, summary)


@transaction.atomic
def cancel_wait(member: Subscription) -> Wait | None:
    log.lock(member.board)
    if wait := Wait.objects.open().filter(subscription=member).first():
        wait.subscription = member
        _end(wait, Wait.Outcome.CANCELLED, "it was cancelled", told=True)
    return wait


def note_told(wait: Wait) -> None:
    wait.told = True
    Wait.objects.filter(pk=wait.pk).update(told=True)


def _end_with_message(wait: Wait, outcome: Wait.Outcome, message: Message, told: bool = False) -> None:
    if not told:
        # So that the message comes with the wake-up, whatever the waiter's receive mode.
        Mention.objects.update_or_create(
            subscription=wait.subscription,
            message=message,
            defaults={"wakes": True},
            create_defaults={"named": False},
        )
    did = "posted" if outcome == Wait.Outcome.EVENT else "mentioned you in"
    wait.ended_by = message
    _end(wait, outcome, f"{quote_name(message.job_title)} {did} message #{message.pk}", told)


def _end(wait: Wait, outcome: Wait.Outcome, summary: str, told: bool = False) -> None:
    wait.outcome, wait.summary, wait.ended_at, wait.told = outcome, summary, timezone.now(), told
    wait.save()
    agent = wait.subscription.agent
    was_waiting = bool(agent.waiting)
    set_waiting(agent, "")
    if agent.is_reachable and was_waiting:
        # What the wait kept from waking it may do so now.
        raise_notice(agent, "mail")
    if agent.is_reachable and not told:
        raise_notice(agent, "wait")
    live.publish(TOPIC, agent.topic)
