"""How an id comes to belong to a local process, and stops."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from agents import alerts, credentials, processes, signals
from agents.actions.status import set_state, update
from agents.models import Agent, Credential, Notice, State
from agents.queries import locked
from coral_board.processes import find
from core.errors import Conflict, Invalid
from core.names import check_agent_name


@transaction.atomic
def enrol(session_id: str, token: str, holder: str, **terminal: Any) -> Agent:
    """Give an id to the process `holder`. The client makes the token, so a lost reply loses nothing."""
    if not find(holder):
        raise Invalid("no_such_process", "holder: That process does not run on the server's machine.")
    agent = _lock_current_agent(session_id)
    if not agent:
        check_agent_name(session_id)
    if known := Credential.objects.filter(digest=credentials.digest(token)).first():
        if agent and known.agent_id == agent.pk:
            return agent
        raise Conflict("token_taken", "That token has been used. Make a new one.")
    if agent and agent.holder == holder and agent.origin == Agent.Origin.LOCAL:
        # The same process, which has lost its state file.
        if agent.credentials.exclude(revoked_at=None).exists():
            raise Conflict("token_revoked", f"The operator has revoked the token of '{session_id}'.")
    elif agent and agent.origin != Agent.Origin.NAMED:
        if agent.origin != Agent.Origin.LOCAL or find(agent.holder):
            raise Conflict(
                "session_taken", f"'{session_id}' is another agent's id. Choose one with CORAL_AGENT."
            )
        retire(agent)
        agent = None
    agent = agent or Agent.objects.create(session_id=session_id)
    update(agent, origin=Agent.Origin.LOCAL, holder=holder, **terminal)
    Credential.objects.create(kind=Credential.Kind.AGENT, digest=credentials.digest(token), agent=agent)
    recognise_cli(agent)
    return agent


def _lock_current_agent(session_id: str) -> Agent | None:
    """Lock and return the agent that has `session_id`. One that is retired during the wait is skipped."""
    while agent := Agent.objects.current().filter(session_id=session_id).first():
        if not locked(agent).retired_at:
            return agent
    return None


def recognise_cli(agent: Agent) -> bool:
    """Record the agent CLI that a person has started in the agent's pane, if one has the keyboard."""
    if not (found := agent.pane and processes.cli_in_foreground(agent.pane_pid)):
        return False
    with transaction.atomic():
        if locked(agent).retired_at:
            return False
        update(agent, agent_type=found.vendor.name, process=found.fingerprint, last_hook_at=None)
        signals.became_reachable.send(Agent, agent=agent)
    return True


@transaction.atomic
def retire(agent: Agent) -> None:
    """End an identity for good. What it wrote stays."""
    locked(agent)
    update(agent, retired_at=timezone.now(), holder="", held_reason="", held_since=None)
    set_state(agent, State.OFFLINE, "it has been ended")
    credentials.revoke(agent.credentials.all())
    signals.retired.send(Agent, agent=agent)
    agent.notices.update(status=Notice.Status.DONE)
    alerts.clear(agent=agent)
