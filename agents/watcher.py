"""Looking at every agent's process and screen, for all that hooks do not tell."""

import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

from django.db import transaction
from django.utils import timezone

from agents import alerts
from agents.actions.identity import recognise_cli
from agents.actions.status import facts_about, observe, update
from agents.models import Agent, State
from agents.queries import get_revoked_agent_ids, locked, vendor_of
from agents.state import TMUX_UNRESPONSIVE, TOKEN_REVOKED, derive
from agents.tmux import Pane, Tmux, TmuxUnresponsiveError
from agents.vendors.base import Sight
from coral_board.processes import find, pid_of
from core.queues import for_each

# A screen lags behind a hook by about this much.
HOOK_LEAD = timedelta(seconds=1)
# An idle agent's pane is read only while it has changed this recently, and once in a while to be sure.
QUIET_AFTER_SECONDS = 6
REREAD_SECONDS = 120
SETTLED = (State.IDLE, State.WAITING, State.OFFLINE)
TMUX_ALERT = "tmux_unresponsive"


@dataclass
class ReadHistory:
    """When an agent's pane last changed and was last read, in `time.monotonic()` seconds."""

    # The pane's `last_output` and the agent's `state_since`. Both are wall-clock times, so never ordered.
    version: tuple[int, datetime]
    changed_at: float
    read_at: float


_read_histories: dict[int, ReadHistory] = {}


def watch_all(**matching: object) -> None:
    """Update the state of each running agent that matches these field lookups."""
    revoked_ids, list_panes = get_revoked_agent_ids(), cache(_list_panes)

    def watch_agent(agent: Agent) -> None:
        panes = list_panes(agent.tmux_socket) if agent.pane else {}
        if not find(agent.holder):
            _read_histories.pop(agent.pk, None)
            record(agent, None, alive=False, holder="")
        elif agent.pk in revoked_ids:
            record(agent, TOKEN_REVOKED)
        elif panes is None:
            if find(agent.process):
                record(agent, TMUX_UNRESPONSIVE)
        else:
            try:
                _watch_pane(agent, panes.get(agent.pane))
            except TmuxUnresponsiveError:
                # Or each remaining agent on this server would cost another timeout.
                list_panes.cache_clear()

    for_each(Agent.objects.filter(holder__gt="", **matching), watch_agent)


def _list_panes(socket: str) -> dict[str, Pane] | None:
    """Return the panes of the tmux server at `socket`. If it hangs, alert the operator and return None."""
    try:
        panes = Tmux(socket).panes()
    except TmuxUnresponsiveError:
        text = f"The tmux server at {socket} does not respond, so Coral cannot see or wake the agents in it."
        alerts.ensure_alert(TMUX_ALERT, socket, text)
        return None
    alerts.clear(kind=TMUX_ALERT, key=socket)
    return panes


def _watch_pane(agent: Agent, pane: Pane | None) -> None:
    if pane is None:
        record(agent, None)
    elif agent.process == agent.holder or find(agent.process):
        if _may_have_changed(agent, pane):
            _read_screen(agent)
    elif _may_have_changed(agent, pane) and recognise_cli(agent):
        _read_screen(agent)
    else:
        record(agent, None, alive=not agent.process)


def _may_have_changed(agent: Agent, pane: Pane) -> bool:
    now, version = time.monotonic(), (pane.last_output, agent.state_since)
    history = _read_histories.get(agent.pk)
    if not history or history.version != version:
        _read_histories[agent.pk] = ReadHistory(version, changed_at=now, read_at=now)
        return True
    is_settled = agent.state in SETTLED or not agent.process
    is_quiet = history.read_at - history.changed_at > QUIET_AFTER_SECONDS
    if is_settled and is_quiet and now - history.read_at < REREAD_SECONDS:
        return False
    history.read_at = now
    return True


def _read_screen(agent: Agent) -> None:
    if (vendor := vendor_of(agent)) and (capture := Tmux(agent.tmux_socket).capture(agent.pane)):
        record(agent, vendor.look(capture, pid_of(agent.process)))


def record(agent: Agent, sight: Sight | None, alive: bool = True, **fields: object) -> None:
    """Store what was just seen, unless a hook knows better or the agent has been restarted meanwhile."""
    if alive and agent.last_hook_at and abs(timezone.now() - agent.last_hook_at) < HOOK_LEAD:
        return
    is_new_failure = sight and sight.failure and sight.failure != agent.failure
    if (
        not fields
        and not is_new_failure
        and derive(facts_about(agent, sight, alive)) == (agent.state, agent.evidence)
    ):
        return
    observed_version = (agent.holder, agent.last_hook_at)
    with transaction.atomic():
        locked(agent)
        if (agent.holder, agent.last_hook_at) == observed_version:
            update(agent, **fields)
            observe(agent, sight, alive)
