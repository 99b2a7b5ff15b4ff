from agents.callers import Caller
from boards.access import actor_for
from boards.models import Board
from core.errors import Forbidden
from health.queries import recipient_of


def board_to_oversee(caller: Caller, name: str, session_id: str | None = None) -> Board:
    board, actor = actor_for(caller, name, session_id)
    if actor and not actor.is_orchestrator and actor != recipient_of(board):
        raise Forbidden(
            "not_orchestrator",
            "Only the orchestrator, the health check's recipient or the operator may do that. "
            "`coral-board status` shows your teammates' states.",
        )
    return board
