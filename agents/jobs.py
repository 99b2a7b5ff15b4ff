from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from agents import alerts, clock, watcher
from agents.bulkhead import Bulkhead
from agents.models import Agent, Alert, Credential, Delivery, Notice, StateChange
from agents.outbox import compose, deliverer
from agents.queries import filter_revoked_agents
from agents.vendors.base import Vendor
from core.prepared import prepared
from core.queues import TERMINAL, every, for_each, job

HISTORY_KEPT_FOR = timedelta(days=14)

# Both are keyed by tmux socket, so that a hung tmux server leaves terminal threads for the other servers.
_deliveries = Bulkhead(max_threads=6)
_server_sweeps = Bulkhead(max_threads=1)


@job(TERMINAL)
def deliver(agent_id: int) -> None:
    for socket in Agent.objects.filter(pk=agent_id).values_list("tmux_socket", flat=True):
        _deliveries.run(socket, deliverer.deliver, agent_id)


@every(2, TERMINAL)
def sweep() -> None:
    """Queue one job for each tmux server, so that none waits for another."""
    clock.correct_future_timestamps()
    for_each(_get_sockets_to_sweep(timezone.now()), sweep_tmux_server.delay)


@job(TERMINAL, expires=10)
def sweep_tmux_server(socket: str) -> None:
    """Sweep the agents whose `tmux_socket` is `socket`, which is empty for those outside tmux."""
    _server_sweeps.run(socket, _sweep_agents, socket)


def _sweep_agents(socket: str) -> None:
    """Read each agent's state, then stand in for any delivery trigger that was lost or refused."""
    watcher.watch_all(tmux_socket=socket)
    for_each(_get_agents_to_follow_up(socket, timezone.now()), _follow_up)


@prepared
def _get_sockets_to_sweep(now: datetime) -> QuerySet[Agent, str]:
    relevant = Agent.objects.current().filter(Q(holder__gt="") | _build_follow_up_filter(now))
    return relevant.values_list("tmux_socket", flat=True).distinct()


@prepared
def _get_agents_to_follow_up(socket: str, now: datetime) -> QuerySet[Agent]:
    return Agent.objects.current().filter(_build_follow_up_filter(now), tmux_socket=socket)


def _build_follow_up_filter(now: datetime) -> Q:
    has_due_notices = Q(pk__in=Notice.objects.due(now).values("agent")) & ~Q(process="")
    # A remote agent's home server reports its `held_reason`.
    is_held = ~Q(held_reason="") & ~Q(origin=Agent.Origin.REMOTE)
    return has_due_notices | is_held | Q(pk__in=filter_revoked_agents().values("pk"))


def _follow_up(agent: Agent) -> None:
    """Mail can wait all night for a sleeper, so the lease is not taken just to learn that."""
    ready, held = deliverer.worth_a_turn(agent, Vendor.context_limit)
    if ready:
        deliver.delay(agent.pk)
    else:
        deliverer.set_held(agent, held)


@every(10)
def close_ignored_notices() -> None:
    """One that was given up on is never due again, so nothing else sees its reason go."""
    ignored = Notice.objects.filter(status=Notice.Status.IGNORED).select_related("agent")
    for_each(ignored, lambda notice: compose.gather(notice.agent, [notice], Vendor.context_limit))


@every(10)
def clear_alerts_of_unused_tmux_servers() -> None:
    """No sweep polls a tmux server that has no running agent, so none would clear its alert."""
    used_sockets = Agent.objects.filter(holder__gt="").values("tmux_socket")
    unused = Alert.objects.filter(kind=watcher.TMUX_ALERT).exclude(key__in=used_sockets)
    alerts.clear(pk__in=unused)


@every(3600)
def forget_old_history() -> None:
    long_ago = timezone.now() - HISTORY_KEPT_FOR
    StateChange.objects.filter(at__lt=long_ago).delete()
    Delivery.objects.filter(at__lt=long_ago).delete()
    Alert.objects.filter(cleared_at__lt=long_ago).delete()
    Notice.objects.filter(status=Notice.Status.DONE, raised_at__lt=long_ago).delete()
    Credential.objects.filter(kind=Credential.Kind.LOGIN, created_at__lt=long_ago).delete()
