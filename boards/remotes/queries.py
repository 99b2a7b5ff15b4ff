from django.db.models import Count, Q, QuerySet

from agents.models import Agent
from boards.models import Board, Invite, RemoteSubscription
from core.errors import NotFound
from core.text import fold


def invites_to(board: Board) -> QuerySet[Invite]:
    guests = Count("guests", filter=Q(guests__agent__retired_at=None))
    return board.invites.select_related("credential", "board").annotate(guest_count=guests).order_by("pk")


def invite_to(board: Board, invite_id: int) -> Invite:
    if invite := board.invites.filter(pk=invite_id).first():
        return invite
    raise NotFound("no_such_invite", f"'{board}' has no invite #{invite_id}.")


def remote_subscriptions() -> QuerySet[RemoteSubscription]:
    return RemoteSubscription.objects.select_related("agent").order_by("pk")


def followed() -> QuerySet[RemoteSubscription]:
    """Less those that their server has shut out."""
    return remote_subscriptions().filter(ended_at=None)


def remote_subscription_of(agent: Agent) -> RemoteSubscription | None:
    return followed().filter(agent=agent).first()


def place_of(remote: RemoteSubscription) -> tuple[str, str]:
    """The same for all subscriptions to one board."""
    return remote.remote_server, fold(remote.project)


def remote_boards(server: str | None = None) -> list[RemoteSubscription]:
    """One subscription for each remote board that an agent of ours is on. `server` is HOST:PORT or a URL."""
    wanted = server and server.lower().split("//")[-1].rstrip("/")
    boards = {place_of(remote): remote for remote in followed() if wanted in (None, remote.server)}
    return list(boards.values())
