from agents import alerts
from agents.models import Agent
from core.queues import TERMINAL, every, for_each
from teams import installation
from teams.models import Seat


@every(10, TERMINAL)
def check_installation() -> None:
    """Alert the operator if running agents depend on files of an installation that has been removed."""
    if path := installation.find_missing_installation_path():
        text = (
            f"The server runs from an installation that has been removed: {path} does not exist. "
            "Launched agents cannot run coral-board until you run `coral stop` and `coral start`."
        )
        alerts.ensure_alert("installation_missing", "", text)
    else:
        alerts.clear(kind="installation_missing")
    broken_agent_ids = []

    def check_hooks(seat: Seat) -> None:
        if path := installation.find_missing_hook_path(seat):
            broken_agent_ids.append(seat.agent_id)
            # So that wake-ups tell it to read its messages, which no hook can deliver.
            Agent.objects.filter(pk=seat.agent_id).exclude(last_hook_at=None).update(last_hook_at=None)
            text = f"The hooks of {seat} cannot run: {path} does not exist. Restart the agent."
            alerts.ensure_alert("hooks_missing", seat.agent_id, text, seat.agent)

    for_each(Seat.objects.select_related("agent").exclude(agent__holder=""), check_hooks)
    alerts.clear(kind="hooks_missing", agent__in=Agent.objects.exclude(pk__in=broken_agent_ids))
