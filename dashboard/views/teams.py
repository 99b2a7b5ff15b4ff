from collections import defaultdict

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from agents.models import Agent, Notice
from boards.queries import board_named
from core.routing import reverse
from dashboard.timeline import timeline
from dashboard.views.base import Done, action, screen
from dashboard.views.boards import board_page
from dashboard.waiting import count_omitted_roots, trees
from health.models import Reminder
from health.report import report_on
from teams import actions
from teams.files import team_file
from teams.models import Team
from teams.queries import team_on


@screen
def team(request: HttpRequest, name: str) -> HttpResponse:
    board = board_named(name)
    report = report_on(board)
    agents = [row.member.agent for row in report.agents]
    waits = {wait.subscription_id: wait for wait in report.team.open_waits}
    reminders = {reminder.member_id: reminder for reminder in Reminder.objects.filter(member__board=board)}
    held = _held_for(agents)
    return board_page(
        request,
        "team",
        board,
        rows=[
            (
                row.member,
                row.task,
                waits.get(row.member.pk),
                reminders.get(row.member.pk),
                held[row.member.agent_id],
            )
            for row in report.agents
        ],
        trees=trees(report.graph),
        omitted_root_count=count_omitted_roots(report.graph),
        timeline=timeline(agents, request.GET.get("window")),
    )


def _held_for(agents: list[Agent]) -> dict[int, list[str]]:
    """The kinds of notice that are due to each agent, and have not reached it."""
    due = Notice.objects.open().filter(agent__in=agents, due_at__lte=timezone.now())
    kinds = defaultdict(list)
    for agent_id, kind in sorted(set(due.values_list("agent", "kind"))):
        kinds[agent_id].append(kind.replace("_", " "))
    return kinds


@screen
def settings(request: HttpRequest, name: str) -> HttpResponse:
    board = board_named(name)
    launched = Team.objects.filter(board=board).first()
    return board_page(
        request,
        "team_settings",
        board,
        members=list(board.members),
        team_file=launched and team_file(launched),
    )


def _agent_ids(name: str) -> list[int]:
    return list(team_on(name).seats.values_list("agent", flat=True))


@action
def sleep(request: HttpRequest, name: str) -> None:
    actions.sleep(_agent_ids(name))


@action
def wake(request: HttpRequest, name: str) -> None:
    actions.wake(_agent_ids(name))


@action
def end(request: HttpRequest, name: str) -> Done:
    kept = actions.end_team(team_on(name).pk)
    return Done("Ended the team. Its messages and tasks stay.", kept, reverse("board", name))
