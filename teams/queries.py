from django.db.models import Prefetch, QuerySet

from agents.models import Agent, Notice
from agents.queries import agent_by_id
from boards.models import Subscription
from boards.queries import board_named
from core.errors import Conflict, NotFound
from teams.models import Seat, Team


def live_agents() -> QuerySet[Agent]:
    """Agents that were launched, are on a board or run. Each has the lists `on_board` and `open_notices`."""
    subscriptions = Subscription.objects.filter(active=True)
    agents = Agent.objects.current()
    listed = agents.filter(seat__isnull=False) | agents.filter(pk__in=subscriptions.values("agent"))
    return (
        (listed | agents.filter(holder__gt="", process__gt=""))
        .prefetch_related(
            Prefetch("subscriptions", subscriptions.select_related("board"), to_attr="on_board"),
            Prefetch("notices", Notice.objects.open().exclude(due_at=None), to_attr="open_notices"),
        )
        .order_by("pk")
    )


def seat_of(session_id: str) -> Seat:
    agent = agent_by_id(session_id)
    if seat := Seat.objects.filter(agent=agent).first():
        return seat
    raise Conflict("not_launched", f"Coral did not launch {agent}, so it cannot start or stop it.")


def team_on(board_name: str) -> Team:
    board = board_named(board_name)
    if team := Team.objects.filter(board=board).first():
        return team
    raise NotFound("no_such_team", f"No team has been launched on '{board}'.")
