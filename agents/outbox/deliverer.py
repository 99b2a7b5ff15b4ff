"""Waking an agent: one deliverer at a time merges what is due into one line, and takes it to the gate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents import alerts
from agents.actions.status import TOPIC, update
from agents.models import Agent, Notice, State
from agents.outbox import budget, compose, notices
from agents.outbox.gate import GONE, WORKING, Gate
from agents.outbox.kinds import Held
from agents.outbox.notices import Ready
from agents.queries import is_token_revoked, locked, vendor_of
from agents.state import TOKEN_REVOKED
from agents.vendors.base import Failure, Vendor
from agents.watcher import record
from core import live

# Well above the longest that a delivery can take, and short enough for a crash to cost little.
LEASE = timedelta(seconds=15)
# A lease that ends later than this was taken before the clock was set back.
MAX_LEASE = timedelta(minutes=2)
ALERT_AFTER = timedelta(seconds=10)
# A CLI still looks busy for a moment after the hook that ends its turn.
TURN_END_SECONDS = 1.5
REVOKED = Held(TOKEN_REVOKED.evidence, alarming=True)


def deliver(agent_id: int) -> None:
    """Go on while notices arrive, since their own triggers find the lease taken."""
    while True:
        began = timezone.now()
        with _lease(agent_id) as agent:
            if agent is None:
                return
            set_held(agent, _wake(agent))
        if (
            not Notice.objects.due()
            .filter(agent=agent_id, status=Notice.Status.PENDING, raised_at__gt=began)
            .exists()
        ):
            return


@contextmanager
def _lease(agent_id: int) -> Iterator[Agent | None]:
    now = timezone.now()
    row = Agent.objects.filter(pk=agent_id)
    if not row.exclude(lease_until__range=(now, now + MAX_LEASE)).update(lease_until=now + LEASE):
        yield None
        return
    try:
        yield row.get()
    finally:
        row.filter(lease_until=now + LEASE).update(lease_until=None)


def _wake(agent: Agent) -> Held | None:
    if not (vendor := vendor_of(agent)):
        return None
    ready, held = worth_a_turn(agent, vendor.context_limit)
    return (_type(agent, vendor, ready) if ready else None) or held


def worth_a_turn(agent: Agent, room: int) -> tuple[list[Ready], Held | None]:
    """What the agent should be woken with now, and why anything else that is due must wait."""
    if is_token_revoked(agent):
        return [], REVOKED
    batch = compose.gather(agent, agent.notices.due(), room)
    ready = []
    for item in batch.ready:
        if notices.is_out_of_tries(item.notice):
            notices.give_up(item)
        else:
            ready.append(item)
    if not ready:
        return [], batch.held
    if refusal := _refusal(agent, ready):
        return [], refusal
    return compose.fitting_one_line(ready), batch.held


def _refusal(agent: Agent, ready: Sequence[Ready]) -> Held | None:
    if agent.state == State.ASLEEP:
        return Held("it is asleep")
    if agent.state == State.OFFLINE:
        return GONE
    if agent.state == State.STARTING:
        return Held("it is starting")
    if agent.failure == Failure.USAGE_LIMIT and agent.resumes_at and agent.resumes_at > timezone.now():
        return Held("it is at its usage limit")
    if agent.waiting and not any(item.kind.wakes_parked for item in ready):
        return compose.PARKED
    return None if budget.allows(agent, ready) else budget.SPENT


def _type(agent: Agent, vendor: Vendor, ready: Sequence[Ready]) -> Held | None:
    gate = Gate(agent, vendor)
    turn_is_over = agent.has_hooks and agent.state in (State.IDLE, State.WAITING)
    refusal = gate.open(TURN_END_SECONDS if turn_is_over else 0)
    if gate.sight and gate.sight.failure and not agent.failure:
        record(agent, gate.sight)
        refusal = refusal or _refusal(agent, ready)
    if refusal:
        return refusal
    # A hook may have handed these over while we were looking.
    if not _store_line(agent, line := compose.line_for(agent, ready)):
        return WORKING
    if refusal := gate.paste(line):
        return refusal
    # Before Enter, because the hook that Enter sets off looks for typed notices.
    delivery_id = note_wake_up(agent, ready)
    if refusal := gate.submit(line):
        _roll_back_delivery(agent, ready, delivery_id)
        return refusal
    without_detail = [item for item in ready if not item.rendering.detail]
    if (without_detail or agent.failure) and gate.was_taken(line):
        _record_submission(agent, without_detail)
    return None


def _store_line(agent: Agent, line: str) -> bool:
    unchanged = Agent.objects.filter(
        pk=agent.pk, last_hook_at=agent.last_hook_at, lease_until=agent.lease_until
    )
    agent.typed_line = line
    return bool(unchanged.update(typed_line=line))


@transaction.atomic
def note_wake_up(agent: Agent, ready: Sequence[Ready]) -> int:
    locked(agent)
    budget.spend(agent, ready)
    for item in ready:
        notices.announce(item)
    live.publish(agent.topic)
    return agent.deliveries.create(cause=compose.cause_of(ready), sent=True).pk


@transaction.atomic
def _roll_back_delivery(agent: Agent, ready: Sequence[Ready], delivery_id: int) -> None:
    """Undo `note_wake_up` when Enter was not sent. Changes that others have made since then are kept."""
    expected_peer_wakes = agent.peer_wakes
    locked(agent)
    budget.refund_wake(agent, ready, expected_peer_wakes)
    agent.deliveries.filter(pk=delivery_id).delete()
    # A later delivery is a hook's reply, which may contain these notices. If not, they are retried when due.
    if not agent.deliveries.filter(pk__gt=delivery_id).exists():
        for item in ready:
            notices.revert_announcement(item.notice)


@transaction.atomic
def _record_submission(agent: Agent, received: Sequence[Ready]) -> None:
    """The CLI has accepted the line, which is the complete text of the `received` notices."""
    failure_count = agent.failures_in_a_row
    if locked(agent).failures_in_a_row == failure_count:
        # If this turn fails too, the same error on screen is a new failure.
        update(agent, failure="", resumes_at=None)
    for item in received:
        notices.receive(item.notice, item.rendering.receipt)


def set_held(agent: Agent, held: Held | None) -> None:
    """Show why notices wait, and tell the operator once if that lasts and needs a person."""
    reason = held.reason if held else ""
    if reason != agent.held_reason:
        with transaction.atomic():
            update(agent, held_reason=reason, held_since=timezone.now() if held else None)
            if not (held and held.alarming):
                alerts.clear(kind="held", key=agent.pk)
            live.publish(TOPIC, agent.topic)
    elif held and held.alarming and agent.held_since and timezone.now() - agent.held_since >= ALERT_AFTER:
        alerts.ensure_alert("held", agent.pk, f"Coral cannot wake {agent}: {reason}.", agent)
