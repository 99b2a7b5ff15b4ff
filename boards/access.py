"""The one way from a caller to a board, or to a place on it."""

from agents.callers import As, Caller
from boards.models import Board, Message, Subscription
from boards.queries import board_named, subscription_of
from core.errors import Forbidden, NotFound
from core.text import fold


def board_for(caller: Caller, name: str) -> Board:
    """A board to look at. An agent sees only its own."""
    return member_for(caller, name, None).board if caller.agent else board_named(name)


def member_for(caller: Caller, name: str, session_id: str | None) -> Subscription:
    """The subscriber that the caller is, or acts for."""
    agent = caller.acting_for(session_id)
    member = subscription_of(agent)
    if member and member.board.folded_name == fold(name):
        return member
    board = board_named(name)
    refusal = Forbidden if caller.kind is As.AGENT else NotFound
    way_out = f"It is on '{member.board}'." if member else "Join it first."
    raise refusal("not_subscribed", f"'{agent.session_id}' is not subscribed to '{board}'. {way_out}")


def actor_for(caller: Caller, name: str, session_id: str | None) -> tuple[Board, Subscription | None]:
    """Like `member_for`, but an operator who names nobody acts as itself, which is None."""
    if caller.speaks_as_operator(session_id):
        return board_named(name), None
    member = member_for(caller, name, session_id)
    return member.board, member


def message_on(board: Board, message_id: int) -> Message:
    if message := board.messages.filter(pk=message_id).first():
        return message
    raise NotFound("no_such_message", f"There is no message #{message_id} on '{board}'.")


def own_message(board: Board, actor: Subscription | None, message_id: int) -> Message:
    message = message_on(board, message_id)
    if actor and message.sender_id != actor.agent_id:
        raise Forbidden(
            "not_your_message", f"Message #{message_id} is from {message.job_title}, not from you."
        )
    return message


def require_orchestrator(actor: Subscription | None) -> None:
    if actor and not actor.is_orchestrator:
        raise Forbidden("not_orchestrator", "Only the orchestrator or the operator may do that.")
