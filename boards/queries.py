import re
from collections.abc import Collection
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from agents.models import Agent
from boards import log
from boards.mentions import did_you_mean
from boards.models import Board, Mention, Message, ReadMark, Subscription
from core.errors import NotFound
from core.prepared import prepared
from core.text import fold


def boards() -> QuerySet[Board]:
    subscribers = Count("readers", filter=Q(readers__active=True))
    return Board.objects.annotate(subscriber_count=subscribers).order_by("folded_name")


def board_named(name: str) -> Board:
    for board in _boards_named(fold(name)):
        return board
    raise NotFound("no_such_board", f"There is no board '{name}'. Joining one creates it.")


def subscription_of(agent: Agent) -> Subscription | None:
    for member in _subscriptions_of(agent.pk):
        member.agent = agent
        return member
    return None


def members_of(board: Board) -> list[Subscription]:
    return _placed_on(board, _members_of(board.pk))


def listeners_of(board: Board) -> list[Subscription]:
    """The members that a message can concern without naming them."""
    return _placed_on(board, _listeners_of(board.pk))


def _placed_on(board: Board, members: list[Subscription]) -> list[Subscription]:
    for member in members:
        member.board = board
    return members


def member_named(board: Board, name: str) -> Subscription:
    """A member by role, in any case and with or without its spaces or an @, or by session id."""
    members = members_of(board)
    wanted = fold(name.strip().removeprefix("@"))
    for spell in (
        lambda member: member.job_title,
        lambda member: member.agent.session_id,
        lambda member: member.job_title.replace(" ", ""),
    ):
        if match := next((member for member in members if fold(spell(member)) == wanted), None):
            return match
    roles = [member.job_title for member in members]
    hint = did_you_mean(wanted, roles) or f" Its members: {', '.join(roles) or 'none'}."
    raise NotFound("no_such_member", f"Nobody on '{board}' is called '{name}'.{hint}")


def orchestrator_of(board: Board) -> Subscription | None:
    return board.members.filter(is_orchestrator=True).first()


def history(board: Board, before_id: int | None = None, q: str = "") -> QuerySet[Message]:
    """Standing messages, newest first."""
    messages = board.messages.filter(retracted_at=None).order_by("-pk")
    if before_id is not None:
        messages = messages.filter(pk__lt=before_id)
    if not q.isascii():
        # SQLite's LIKE knows the case of no other letters.
        return messages.filter(content__iregex=re.escape(q))
    return messages.filter(content__icontains=q) if q else messages


def has_open_questions(board: Board) -> bool:
    return bool(_an_open_question(board.pk))


def get_questions_asked_of(board: Board, member: Subscription | None) -> QuerySet[Message]:
    """Return the questions, open or answered, that `member` may answer. `None` is the operator.

    A question with no addressee on the board is asked of everyone but its sender.
    """
    addressees = Mention.objects.filter(message=OuterRef("pk"), named=True, subscription__active=True)
    is_addressee = Exists(addressees.filter(subscription=member)) if member else Q(to_operator=True)
    is_own = Q(sender=member.agent_id) if member else Q(sender=None)
    has_no_addressee = ~Exists(addressees) & Q(to_operator=False)
    return board.messages.standing().filter(is_addressee | has_no_addressee, ask=True).exclude(is_own)


def get_answerable_question_ids(member: Subscription, message_ids: Collection[int]) -> set[int]:
    """Return those of `message_ids` that are open questions asked of `member`."""
    if not message_ids:
        return set()
    questions = get_questions_asked_of(member.board, member).filter(pk__in=message_ids, answered_at=None)
    return set(questions.values_list("pk", flat=True))


def unread_mentions(member: Subscription) -> QuerySet[Mention]:
    return _unread_mentions(member.pk, member.agent_id, member.last_read_id).order_by("message")


def unread_under_mode(member: Subscription) -> int:
    if member.receive_mode == Subscription.Mode.MENTIONS and member.unread:
        return sum(_count_unread_mentions(member.pk, member.agent_id, member.last_read_id))
    return member.unread if member.receive_mode == Subscription.Mode.ALL else 0


def hears_everything(member: Subscription) -> bool:
    return member.receive_mode == Subscription.Mode.ALL and not member.agent.waiting


def waking_mail(member: Subscription, limit: int) -> list[Message]:
    """The unread messages that are a reason to wake the member, those meant for it first."""
    if not member.unread:
        return []
    mentions = unread_mentions(member).filter(wakes=True).select_related("message")[:limit]
    mail = [mention.message for mention in mentions]
    if hears_everything(member):
        others = log.unread(member).filter(quiet=False, pk__gt=member.joined_after_id)
        mail += others.exclude(pk__in=[message.pk for message in mail])[: limit - len(mail)]
    return mail


@dataclass(frozen=True)
class Receipt:
    member: Subscription
    notified: bool
    read: bool
    answered: bool


def receipts(board: Board, message: Message) -> list[Receipt]:
    """One for each member that the message names or, if it names none, that was there when it was posted."""
    members = list(board.members.exclude(agent=message.sender_id))
    mentions = {mention.subscription_id: mention for mention in message.mentions.all()}
    named = [member for member in members if member.pk in mentions and mentions[member.pk].named]

    def was_woken(member: Subscription) -> bool:
        if member.pk in mentions:
            return mentions[member.pk].wakes
        return member.receive_mode == Subscription.Mode.ALL and not message.quiet

    repliers = set(message.replies.standing().values_list("sender", flat=True))
    # A later message that names the sender is an answer too, unless it is a reply to something else.
    names_sender = (
        Q(to_operator=True)
        if message.is_from_operator
        else Q(mentions__subscription__agent=message.sender_id, mentions__named=True)
    )
    responses = board.messages.standing().filter(names_sender, pk__gt=message.pk, reply_to=None)
    if message.ask:
        responses = (
            responses.filter(created_at__gte=message.answered_at) if message.answered_at else responses.none()
        )

    def has_answered(member: Subscription, has_read: bool) -> bool:
        if message.ask and message.to_operator and member not in named:
            return False
        return member.agent_id in repliers or (has_read and responses.filter(sender=member.agent_id).exists())

    return [
        Receipt(
            member,
            notified=was_woken(member) and member.notified_id >= message.pk,
            read=(read := log.has_read(member, message)),
            answered=has_answered(member, read),
        )
        for member in named or [member for member in members if member.joined_after_id < message.pk]
    ]


def _unread_mentions(member_id: int, agent_id: int, cursor: int) -> QuerySet[Mention]:
    marked = ReadMark.objects.filter(agent=agent_id, message=OuterRef("message"))
    return Mention.objects.filter(~Exists(marked), subscription=member_id, message__gt=cursor)


@prepared
def _count_unread_mentions(member_id: int, agent_id: int, cursor: int) -> QuerySet[Mention, int]:
    mentions = _unread_mentions(member_id, agent_id, cursor).values("subscription")
    return mentions.annotate(count=Count("pk")).values_list("count", flat=True)


@prepared
def _boards_named(folded_name: str) -> QuerySet[Board]:
    return Board.objects.filter(folded_name=folded_name)


@prepared
def _subscriptions_of(agent_id: int) -> QuerySet[Subscription]:
    return Subscription.objects.select_related("board").filter(agent=agent_id, active=True)


@prepared
def _an_open_question(board_id: int) -> QuerySet[Message, int]:
    return Message.objects.open_questions().filter(log=board_id).values_list("pk", flat=True)[:1]


def _members(board_id: int) -> QuerySet[Subscription]:
    return Subscription.objects.select_related("agent").filter(board=board_id, active=True).order_by("pk")


_members_of = prepared(_members)


@prepared
def _listeners_of(board_id: int) -> QuerySet[Subscription]:
    listens = Q(receive_mode=Subscription.Mode.ALL) | ~Q(agent__waiting="") | ~Q(webhook_url="")
    return _members(board_id).filter(listens)
