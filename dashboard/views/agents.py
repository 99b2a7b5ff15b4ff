import shlex
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from agents import actions
from agents.models import Agent
from agents.outbox import renew_wake_budget
from boards.actions import make_orchestrator
from boards.models import Subscription
from boards.queries import subscription_of
from boards.remotes.queries import remote_subscription_of
from core.errors import Conflict, NotFound, Refused
from core.heartbeat import terminal_worker_is_up
from core.routing import reverse
from core.terminal import NO_WORKER
from dashboard import markup
from dashboard.forms import FeedQuery, KeystrokesForm
from dashboard.timeline import timeline
from dashboard.views.base import Done, action, cleaned, fragment, page, screen
from teams import actions as teams
from teams.queries import seat_of

WAKE_UPS_A_PAGE = 100
# tmux's name for each key, and the one on its button.
KEY_ROWS = (
    {"Enter": "Enter", "Escape": "Esc", "Tab": "Tab", "BTab": "Shift+Tab", "Space": "Space"},
    {"Up": "↑", "Down": "↓", "Left": "←", "Right": "→"},
    {key: key for key in "1234yn"},
    {"BSpace": "⌫", "C-u": "Ctrl+U", "C-c": "Ctrl+C"},
)


@dataclass(frozen=True)
class KeysSent(Done):
    # For the next key, until the page shows a newer screen.
    screen_digest: str = ""


def agent_with(agent_id: int) -> Agent:
    if agent := Agent.objects.filter(pk=agent_id).first():
        return agent
    raise NotFound("no_such_agent", f"There is no agent #{agent_id}.")


def member_with(agent_id: int) -> Subscription:
    agent = agent_with(agent_id)
    if member := subscription_of(agent):
        return member
    raise Conflict("not_subscribed", f"{agent} is on no board.")


def _agent_page(request: HttpRequest, template: str, agent: Agent, **context: Any) -> HttpResponse:
    place = {"member": subscription_of(agent), "remote": remote_subscription_of(agent)}
    return page(request, template, agent=agent, **place, **context)


@screen
def terminal(request: HttpRequest, agent_id: int) -> HttpResponse:
    return _agent_page(request, "agent_terminal", agent_with(agent_id), key_rows=KEY_ROWS)


@screen
def pane(request: HttpRequest, agent_id: int) -> HttpResponse:
    # A page asks for this all the time, and must not keep a web thread waiting for a worker.
    if not terminal_worker_is_up():
        return fragment(request, "parts/pane", problem=NO_WORKER)
    try:
        displayed = actions.read_screen(agent_with(agent_id).pk)
    except Refused as refusal:
        return fragment(request, "parts/pane", problem=refusal.detail)
    return fragment(request, "parts/pane", screen=displayed, rows=markup.terminal(displayed["rows"]))


@screen
def info(request: HttpRequest, agent_id: int) -> HttpResponse:
    agent = agent_with(agent_id)
    target = agent.session_id if agent.origin == Agent.Origin.LAUNCHED else agent.pane
    attach = [
        ["coral", "attach", agent.session_id],
        ["tmux", "-S", agent.tmux_socket, "attach-session", "-t", target],
    ]
    commands = [shlex.join(command) for command in attach] if agent.pane and not agent.retired_at else []
    return _agent_page(request, "agent_info", agent, attach_commands=commands)


@screen
def wake_ups(request: HttpRequest, agent_id: int) -> HttpResponse:
    agent, upto = agent_with(agent_id), cleaned(FeedQuery(request.GET))["upto"]
    deliveries = agent.deliveries.order_by("-at", "-pk")
    found = list((deliveries.filter(pk__lte=upto) if upto else deliveries)[: WAKE_UPS_A_PAGE + 1])
    return _agent_page(
        request,
        "agent_wake_ups",
        agent,
        deliveries=found[:WAKE_UPS_A_PAGE],
        older=found[WAKE_UPS_A_PAGE:],
        timeline=timeline([agent], request.GET.get("window")),
    )


@action
def send_keys(request: HttpRequest, agent_id: int) -> KeysSent:
    keystrokes = cleaned(KeystrokesForm(request.POST))
    return KeysSent(screen_digest=actions.send_to_terminal(agent_with(agent_id).pk, **keystrokes))


def _launched(agent_id: int) -> Agent:
    agent = agent_with(agent_id)
    if agent.retired_at:
        raise Conflict("ended", f"{agent} has been ended.")
    return seat_of(agent.session_id).agent


@action
def sleep(request: HttpRequest, agent_id: int) -> None:
    teams.sleep([_launched(agent_id).pk])


@action
def wake(request: HttpRequest, agent_id: int) -> None:
    teams.wake([_launched(agent_id).pk])


@action
def restart(request: HttpRequest, agent_id: int) -> None:
    teams.restart(_launched(agent_id).pk, fresh="fresh" in request.POST)


@action
def end(request: HttpRequest, agent_id: int) -> Done:
    agent = _launched(agent_id)
    member = subscription_of(agent)
    kept = teams.end_agents([agent.pk])
    return Done(f"Ended {agent}.", kept, reverse("team", member.board.name) if member else reverse("home"))


@action
def release(request: HttpRequest, agent_id: int) -> None:
    renew_wake_budget(agent_with(agent_id))


@action
def promote(request: HttpRequest, agent_id: int) -> Done:
    member = member_with(agent_id)
    make_orchestrator(member)
    return Done(f"{member} is now the orchestrator.")
