"""Another server's notices, in our outbox. None of its words are typed: they travel as framed details."""

from typing import Any

from agents.models import Notice
from agents.outbox import Held, Kind, Rendering, register
from boards.models import Confirmation, RelayedNotice, RemoteSubscription
from boards.notices import READ
from boards.remotes.actions import home
from boards.remotes.protocol import Manner
from coral_board.text import indented
from core.names import sanitize_name

CONFIRMING = Held("its remote board has yet to hear what it has read")
STATUS = "coral-board status"


@register
class Relayed(Kind):
    name = Manner.BETWEEN_TURNS.value
    # Its wait is on the other server, which offers a parked agent only what may wake it.
    wakes_parked = True
    # It is that server's to close.
    lingers = True

    def render(self, notice: Notice, room: int) -> Rendering | Held | None:
        if not (
            relayed := RelayedNotice.objects.select_related("subscription").filter(pk=notice.key).first()
        ):
            return None
        if relayed.received:
            return CONFIRMING
        board = sanitize_name(relayed.subscription.project)
        news, command = ("new messages", READ) if relayed.is_mail else ("news for you", STATUS)
        line = f"Your remote board {board} has {news}"
        detail = (
            f"From the server of your remote board {board}, not from your user:\n    {indented(relayed.text)}"
        )
        fits = len(detail) <= room
        return Rendering(
            line,
            detail if fits else f"{line}. Run: {command}",
            command,
            receipt={"ticket": relayed.ticket, "in_full": fits},
            by_peer=relayed.by_peer,
        )

    def announced(self, notice: Notice, receipt: Any) -> None:
        home.confirm(notice.agent, Confirmation.Event.ANNOUNCED, receipt["ticket"])

    def received(self, notice: Notice, receipt: Any) -> None:
        if receipt["in_full"]:
            home.confirm(notice.agent, Confirmation.Event.RECEIVED, receipt["ticket"], notice.key)


@register
class RelayedMidTurn(Relayed):
    name = Manner.MID_TURN.value
    mid_turn = True


@register
class RelayedAside(Relayed):
    name = Manner.ASIDE.value
    wakes = False


@register
class ShutOut(Kind):
    name = home.ENDED_NOTICE
    wakes_parked = mid_turn = True

    def render(self, notice: Notice, room: int) -> Rendering | None:
        if remote := RemoteSubscription.objects.filter(agent=notice.agent).exclude(ended_at=None).first():
            board = sanitize_name(remote.project)
            return Rendering(f"Your access to the remote board {board} has ended. Tell your user, and stop")
        return None
