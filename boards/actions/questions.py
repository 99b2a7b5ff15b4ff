"""The state of questions, and the operator's alerts for them. The caller holds the board's log lock."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from agents import alerts
from agents.models import Alert
from boards import log
from boards.models import Board, Message, Subscription, Wait
from boards.queries import get_questions_asked_of, has_open_questions
from core import live

OPERATOR_ALERT = "operator_mention"


def raise_operator_alert(board: Board, message: Message) -> None:
    text = f"{message.job_title} {'asks' if message.ask else 'says'}: {message.content[:500]}"
    alerts.raise_alert(OPERATOR_ALERT, message.pk, text, message.sender, board.topic)


def record_reply(board: Board, sender: Subscription | None, reply: Message, parent: Message) -> None:
    """Close `parent` if it is a question asked of `sender`. No other question or alert changes."""
    if parent.ask and get_questions_asked_of(board, sender).filter(pk=parent.pk, answered_at=None).exists():
        _close_question(parent, reply)
    if not sender:
        alerts.clear(kind=OPERATOR_ALERT, key=parent.pk)


def record_mentions(
    board: Board, sender: Subscription | None, message: Message, mentioned: Sequence[Subscription]
) -> list[str]:
    """Close at most one question of each member in `mentioned`. `message` is not a reply.

    That is its only open question for `sender`, or else the one that it waits on. Return a warning for
    each asker whose other questions stay open.
    """
    warnings = []
    for asker_name, questions in _get_read_questions(board, sender, message, mentioned).items():
        if answered := questions[0] if len(questions) == 1 else _get_awaited_question(questions):
            _close_question(answered, message)
        if remaining := ", ".join(f"#{question.pk}" for question in questions if question != answered):
            warnings.append(
                f"Still open from {asker_name}: {remaining}. Answer each with a reply (--reply-to)."
            )
    if mentioned and not sender:
        _clear_mention_alerts(board, mentioned)
    return warnings


def revert_reply(board: Board, reply: Message) -> None:
    """Reopen the question of a deleted or retracted `reply`, unless another answer remains."""
    answered = board.messages.standing().exclude(answered_at=None)
    if not reply.reply_to_id or not (question := answered.filter(pk=reply.reply_to_id).first()):
        return
    senders = set(question.replies.standing().values_list("sender", flat=True))
    if not _is_addressee(board, question, reply.sender_id) or any(
        _is_addressee(board, question, sender_id) for sender_id in senders
    ):
        return
    board.messages.filter(pk=question.pk).update(answered_at=None)
    if question.to_operator:
        raise_operator_alert(board, question)
    live.publish(alerts.TOPIC)


def _is_addressee(board: Board, question: Message, agent_id: int | None) -> bool:
    member = board.readers.get(agent=agent_id) if agent_id else None
    return get_questions_asked_of(board, member).filter(pk=question.pk).exists()


def _get_read_questions(
    board: Board, sender: Subscription | None, message: Message, mentioned: Sequence[Subscription]
) -> dict[str, list[Message]]:
    """Return the open questions that name `sender` and that it has read, by the name of their asker."""
    if not has_open_questions(board):
        return {}
    asker_names: dict[int | None, str] = {member.agent_id: member.job_title for member in mentioned}
    if message.to_operator:
        asker_names[None] = "Operator"
    names_sender = Q(mentions__subscription=sender, mentions__named=True) if sender else Q(to_operator=True)
    by_asker = defaultdict(list)
    for question in board.messages.open_questions().filter(names_sender).defer("content").order_by("pk"):
        if question.sender_id in asker_names and (not sender or log.has_read(sender, question)):
            by_asker[asker_names[question.sender_id]].append(question)
    return by_asker


def _get_awaited_question(questions: Sequence[Message]) -> Message | None:
    wait = Wait.objects.open().filter(question__in=questions).first()
    return wait.question if wait else None


def _close_question(question: Message, answer: Message) -> None:
    Message.objects.filter(pk=question.pk).update(answered_at=answer.created_at)
    live.publish(alerts.TOPIC)


def _clear_mention_alerts(board: Board, members: Sequence[Subscription]) -> None:
    """Clear the operator's alerts for the messages of `members`, except those for open questions."""
    agent_ids = [member.agent_id for member in members]
    open_ids = board.messages.open_questions().filter(sender__in=agent_ids).values_list("pk", flat=True)
    raised = Alert.objects.filter(kind=OPERATOR_ALERT, agent__in=agent_ids, scope=board.topic)
    alerts.clear(pk__in=raised.exclude(key__in=list(map(str, open_ids))))
