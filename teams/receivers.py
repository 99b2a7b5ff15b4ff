from django.apps import AppConfig
from django.db import transaction
from django.db.models.signals import post_migrate
from django.dispatch import receiver

import agents.signals
import boards.signals
from agents import alerts
from agents.models import Agent, State
from agents.outbox import raise_notice
from agents.state import PROCESS_ENDED
from boards.models import Board
from core.errors import Conflict
from teams import actions, startup
from teams.models import Seat
from teams.presets import install_presets


@receiver(post_migrate)
def add_presets(app_config: AppConfig, **_: object) -> None:
    if app_config.name == "teams":
        install_presets()


@receiver(agents.signals.context_lost)
def brief(agent: Agent, **_: object) -> None:
    raise_notice(agent, "briefing")


@receiver(agents.signals.state_changed)
def report_exit_at_startup(agent: Agent, previous: State, **_: object) -> None:
    """Cover the exits that no request reports: after a reboot, or after `startup.TIMEOUT_SECONDS`."""
    if previous == State.STARTING and agent.evidence == PROCESS_ENDED:
        text = f"The CLI of {agent} exited at start-up. Its terminal shows the output."
        alerts.raise_alert(startup.ALERT_KIND, agent.pk, text, agent)


@receiver(boards.signals.deleting)
def end_team(board: Board, force: bool, **_: object) -> None:
    seats = Seat.objects.filter(team__board=board)
    if not force and seats.exclude(agent__state=State.OFFLINE).exists():
        raise Conflict(
            "team_running", f"A launched team is running on '{board}'. End it first, or use force."
        )
    if agent_ids := list(seats.values_list("agent", flat=True)):
        transaction.on_commit(lambda: actions.end_agents(agent_ids), robust=True)
