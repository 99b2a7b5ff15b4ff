"""The board's side of the relay: what to tell a guest, and what its home server says came of it.

The home server has the terminal and the hooks, so retries and the wake budget are its business.
"""

from datetime import datetime, timedelta
from typing import Any

from django.core import signing
from django.db import transaction
from django.utils import timezone

from agents import signals
from agents.actions import set_state, update
from agents.models import Agent, Notice, State
from agents.outbox import Held, Rendering, compose, notices
from agents.outbox.deliverer import set_held
from agents.outbox.notices import Ready
from agents.queries import locked
from boards.models import Confirmation, Guest
from boards.remotes.protocol import MOST_NOTICES, Manner
from core.text import span

SILENT_AFTER = timedelta(seconds=60)


def offer(agent: Agent, room: int) -> list[dict[str, Any]]:
    """Every open notice, in words, until the home server confirms that it was received."""
    return [
        {
            "id": item.notice.pk,
            "version": item.notice.version,
            "manner": _manner(item),
            "is_mail": item.kind.name == "mail",
            "text": item.rendering.detail or item.rendering.line,
            "by_peer": item.rendering.by_peer,
            "ticket": _signer(agent).sign_object(
                [item.notice.pk, item.notice.version, item.rendering.line, item.rendering.receipt]
            ),
        }
        for item in _gather(agent, room).ready[:MOST_NOTICES]
    ]


def _gather(agent: Agent, room: int) -> compose.Batch:
    current = agent.notices.open().exclude(status=Notice.Status.PENDING, due_at__gt=timezone.now())
    batch = compose.gather(agent, current, room)
    waking = [item.kind for item in batch.ready if item.kind.wakes]
    if agent.waiting and waking and not any(kind.wakes_parked for kind in waking):
        return compose.Batch([item for item in batch.ready if not item.kind.wakes], compose.PARKED)
    return batch


def _manner(item: Ready) -> Manner:
    if not item.kind.wakes:
        return Manner.ASIDE
    return Manner.MID_TURN if item.kind.mid_turn else Manner.BETWEEN_TURNS


def _signer(agent: Agent) -> signing.Signer:
    """A receipt names rows to change, so a guest must not be able to write its own."""
    return signing.Signer(salt=f"tickets for agent {agent.pk}")


@transaction.atomic
def confirm(agent: Agent, event: str, ticket: str) -> None:
    """A confirmation may come twice, late, or from before a restore. None of that is an error."""
    locked(agent)
    if event == Confirmation.Event.CONTEXT_LOST:
        signals.context_lost.send(Agent, agent=agent)
        return
    try:
        notice_id, version, line, receipt = _signer(agent).unsign_object(ticket)
    except signing.BadSignature:
        return
    if not (notice := agent.notices.open().filter(pk=notice_id).first()):
        return
    notice.version = version
    in_flight = agent.deliveries.filter(unsettled__isnull=False)
    handed = [[notice_id, version, receipt]]
    if event == Confirmation.Event.RECEIVED:
        notices.receive(notice, receipt)
        in_flight.update(unsettled=None)
    elif handed not in in_flight.values_list("unsettled", flat=True):
        notices.announce(Ready(notice, Rendering(line, receipt=receipt)), counts_as_try=False)
        in_flight.update(unsettled=None)
        agent.deliveries.create(cause=line, sent=True, unsettled=handed)


@transaction.atomic
def take_report(
    agent: Agent,
    state: State,
    evidence: str,
    held_reason: str,
    held_needs_a_person: bool,
    seconds_since_hook: int | None,
    resumes_at: datetime | None,
    **description: str,
) -> None:
    agent, now = locked(agent), timezone.now()
    if agent.retired_at:
        return
    Guest.objects.filter(agent=agent).update(reported_at=now)
    last_hook_at = None if seconds_since_hook is None else now - timedelta(seconds=seconds_since_hook)
    update(agent, last_hook_at=last_hook_at, resumes_at=resumes_at, **description)
    # Its wait is known here alone.
    if agent.waiting and state == State.IDLE:
        update(agent, waiting=Agent.Waiting.PARKED)
        state, evidence = State.WAITING, "it is parked by coral-board wait"
    elif agent.waiting == Agent.Waiting.BLOCKING and state in (State.WORKING, State.UNKNOWN):
        state, evidence = State.WAITING, "it is in coral-board wait"
    set_state(agent, state, evidence)
    held_at_home = Held(held_reason, held_needs_a_person) if held_reason else None
    set_held(agent, held_at_home or _gather(agent, compose.SMALLEST_DETAIL * MOST_NOTICES).held)


@transaction.atomic
def note_silence(guest: Guest) -> None:
    agent = locked(guest.agent)
    is_still_silent = Guest.objects.filter(pk=guest.pk, reported_at=guest.reported_at).update(
        reported_at=None
    )
    if is_still_silent and not agent.retired_at:
        set_state(agent, State.OFFLINE, f"its home server has been silent for over {span(SILENT_AFTER)}")


def excuse_silence() -> None:
    """At start-up: no home server could report while this one was away."""
    Guest.objects.exclude(reported_at=None).update(reported_at=timezone.now())
