"""The wake budget, which ends loops of agents that only answer each other."""

from collections.abc import Sequence

from django.db.models import F

from agents import alerts
from agents.models import Agent
from agents.outbox.kinds import Held
from agents.outbox.notices import Ready, deliver_soon

WAKE_BUDGET = 12
SPENT = Held(f"its peers woke it {WAKE_BUDGET} times in a row and it did nothing but talk")


def allows(agent: Agent, ready: Sequence[Ready]) -> bool:
    if agent.peer_wakes < WAKE_BUDGET or not _by_peers_alone(ready):
        return True
    text = f"Mail for {agent} is held, since {SPENT.reason}. Post to it, or release it, to go on."
    alerts.ensure_alert("wake_budget", agent.pk, text, agent)
    return False


def spend(agent: Agent, ready: Sequence[Ready]) -> None:
    """Other causes cost nothing and renew nothing: a timed reminder must not keep a loop alive."""
    if _by_peers_alone(ready):
        agent.peer_wakes += 1
        Agent.objects.filter(pk=agent.pk).update(peer_wakes=F("peer_wakes") + 1)


def refund_wake(agent: Agent, ready: Sequence[Ready], expected_peer_wakes: int) -> None:
    """Undo `spend` for `ready`, unless the counter was reset after it reached `expected_peer_wakes`."""
    row = Agent.objects.filter(pk=agent.pk, peer_wakes__gte=expected_peer_wakes)
    if _by_peers_alone(ready) and row.update(peer_wakes=F("peer_wakes") - 1):
        alerts.clear(kind="wake_budget", key=agent.pk)


def renew_wake_budget(agent: Agent) -> None:
    """The agent did real work, or the operator has stepped in."""
    if agent.peer_wakes:
        was_spent, agent.peer_wakes = agent.peer_wakes >= WAKE_BUDGET, 0
        Agent.objects.filter(pk=agent.pk).update(peer_wakes=0)
        if was_spent:
            alerts.clear(kind="wake_budget", key=agent.pk)
            deliver_soon(agent)


def _by_peers_alone(ready: Sequence[Ready]) -> bool:
    return all(item.rendering.by_peer for item in ready if item.kind.wakes)
