from django.db import transaction

from agents import alerts
from agents.actions import set_waiting
from agents.models import Agent
from agents.outbox import deliver_soon
from boards import log, signals
from boards.actions import waits
from boards.models import Board, Wait
from core import live
from core.errors import Invalid
from core.names import check_name_visible
from core.text import fold

TOPIC = "boards"
RESERVED = ("projects", "remotes", ".", "..")


def check_board_name(name: str) -> None:
    if fold(name) in RESERVED:
        raise Invalid("reserved_name", f"A board cannot be called '{name}'. Choose another name.")
    if not Board.objects.filter(folded_name=fold(name)).exists():
        check_name_visible(name)


def create_board(name: str, creator: Agent | None = None) -> Board:
    """Returns the board of this name if there is one."""
    check_board_name(name)
    board, is_new = Board.objects.get_or_create(
        folded_name=fold(name), defaults={"name": name, "creator": creator}
    )
    if is_new:
        live.publish(TOPIC)
    return board


@transaction.atomic
def set_paused(board: Board, paused: bool) -> None:
    log.lock(board)
    board.paused = paused
    Board.objects.filter(pk=board.pk).update(paused=paused)
    live.publish(TOPIC, board.topic)
    if not paused:
        for wait in Wait.objects.open().filter(subscription__board=board):
            waits.end_if_mail_is_waiting(wait)
        for member in board.members:
            live.publish(member.agent.topic)
            deliver_soon(member.agent)


@transaction.atomic
def delete_board(board: Board, force: bool = False) -> None:
    log.lock(board)
    signals.deleting.send(Board, board=board, force=force)
    for member in board.members:
        set_waiting(member.agent, "")
        live.publish(member.agent.topic)
    alerts.clear(scope=board.topic)
    live.publish(TOPIC, board.topic)
    board.delete()
