"""What becomes of launched agents when the server stops, and when it starts again."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from agents import alerts
from agents.actions import update
from agents.models import State
from agents.state import PROCESS_ENDED
from agents.tmux import Tmux, TmuxUnresponsiveError
from agents.vendors.codex.rules import repair_rules_file
from coral_board.processes import find
from core.errors import Conflict, Refused
from core.queues import for_each
from teams import installation, launching, process
from teams.actions import hold_launch_lock
from teams.models import Seat

# A machine that shuts down may end tmux this long before it ends the server.
SHUTDOWN = timedelta(minutes=2)
ENDED_BY_SHUTDOWN = "its tmux server ended just before Coral stopped"


def note_shutdown() -> None:
    """An agent that dies by itself leaves its pane. One that has just gone with all of tmux was running."""
    just_ended = Seat.objects.select_related("agent").filter(
        agent__evidence=PROCESS_ENDED, agent__state_since__gt=timezone.now() - SHUTDOWN
    )
    for seat in just_ended:
        with suppress(TmuxUnresponsiveError):
            if not Tmux(seat.agent.tmux_socket).panes():
                update(seat.agent, evidence=ENDED_BY_SHUTDOWN)


def adopt_agents() -> None:
    """For the web process that hooks are to call. Scaled out, a worker may well have started before it."""
    seats = Seat.objects.exclude(agent__state=State.ASLEEP)
    if seats.exists():
        installation.install_coral_board()
    _run_at_startup("adopt", seats, process.adopt)
    try:
        repair_rules_file({**settings.CORAL_AGENT_ENVIRON, "CORAL_DATA_DIR": str(settings.CORAL_DATA_DIR)})
    except ValueError as error:
        alerts.raise_alert("codex_rules", "file", f"Codex's rules file could not be updated. {error}")


def restore() -> None:
    """At start-up, before any sweep: relaunch the agents that did not outlive the server."""
    was_running = ~Q(agent__state__in=[State.ASLEEP, State.OFFLINE]) | Q(agent__evidence=ENDED_BY_SHUTDOWN)
    _run_at_startup("relaunch", Seat.objects.filter(was_running), _restore)


def _run_at_startup(verb: str, seats: QuerySet[Seat], step: Callable[[Seat], None]) -> None:
    """Call `step` on `seats` under the launch lock. If the lock times out, raise an alert and continue."""
    try:
        with hold_launch_lock():
            for_each(seats.select_related("agent"), step)
    except Conflict as error:
        alerts.raise_alert(
            "launch_lock", verb, f"The server could not {verb} its agents at start-up. {error}"
        )


def _restore(seat: Seat) -> None:
    if find(seat.agent.holder):
        return
    try:
        launching.relaunch(seat)
    except Refused as refusal:
        process.stop([seat], State.OFFLINE, "it could not be relaunched")
        alerts.raise_alert(
            "relaunch", seat.agent_id, f"{seat} could not be relaunched. {refusal}", seat.agent
        )
