"""Details that travel in a hook's reply.

One counts as received only when the hook client printed the reply and a later hook shows that the turn
went on. Until then its notice stands as typed, and is tried again like any other.
"""

from collections.abc import Collection
from dataclasses import replace

from django.db import transaction
from django.db.models import Q, QuerySet

from agents.models import Agent, Delivery, Notice
from agents.outbox import budget, compose, notices
from agents.outbox.kinds import KINDS
from agents.outbox.notices import Ready
from agents.queries import locked
from agents.vendors.base import Hook, Moment, Vendor
from agents.vendors.transcripts import build_transcript_check, is_context_recorded
from core import live

TURN_GOES_ON = (Moment.TOOL_START, Moment.TOOL_END, Moment.PROMPT, Moment.TURN_END)
PRINTED_ROOM = 20_000


def hand_over(agent: Agent, hook: Hook, vendor: Vendor, woken: bool = False) -> tuple[str, Delivery | None]:
    """Return the context for this hook's reply. `woken` says that the prompt is the line that Coral typed."""
    moment = hook.moment
    ready = _gather_within_limit(agent, agent.notices.open().filter(_carried_by(moment, woken)), hook, vendor)
    if woken:
        ready = [
            item for item in ready if item.rendering.detail or item.notice.status == Notice.Status.PENDING
        ]
    elif moment is not Moment.SUBMIT and any(item.kind.wakes for item in ready):
        if not budget.allows(agent, ready):
            return "", None
    elif moment is Moment.TURN_END:
        return "", None
    if not ready:
        return "", None

    deferred = [item for item in ready if vendor.alters_context(hook, item.rendering.detail)]
    carried = [item for item in ready if item not in deferred]
    if moment is not Moment.SUBMIT and any(item.kind.wakes for item in carried):
        budget.spend(agent, carried)
    for item in carried:
        notices.announce(item, counts_as_try=False)
    for item in deferred:
        _defer(item)
    context = compose.details_of([*carried, *map(_replace_detail_with_command, deferred)])
    live.publish(agent.topic)
    return context, agent.deliveries.create(
        hook=moment,
        cause=compose.cause_of(ready),
        unsettled=[[item.notice.pk, item.notice.version, item.rendering.receipt] for item in carried],
        transcript_check=build_transcript_check(hook.transcript_path, context)
        if hook.transcript_path
        else None,
    )


def _gather_within_limit(
    agent: Agent, candidates: QuerySet[Notice], hook: Hook, vendor: Vendor
) -> list[Ready]:
    """Render `candidates`, with fewer characters each time, until they fit the limit in the CLI's unit."""
    max_chars = vendor.context_limit
    while True:
        ready = compose.gather(agent, candidates, max_chars).ready
        context = compose.details_of(ready)
        size = vendor.measure_context(hook, context)
        if size <= vendor.context_limit:
            return ready
        max_chars = min(max_chars, len(context)) * vendor.context_limit // size


def _defer(item: Ready) -> None:
    """Leave a detail that the CLI would alter to its command or, failing that, to the end of the turn."""
    if item.kind.wakes or item.kind.lingers:
        _mark_pending(item.notice.pk, item.notice.version)
    else:
        # Its command prints it without closing it, and it would be deferred again at every hook.
        notices.close(item.notice)


def _mark_pending(notice_id: int, version: int) -> None:
    """Let the next hook carry the notice. Its `due_at` stays, so that it is not typed any sooner."""
    announced = Notice.objects.filter(pk=notice_id, version=version, status=Notice.Status.TYPED)
    announced.update(status=Notice.Status.PENDING)


def _replace_detail_with_command(item: Ready) -> Ready:
    detail = f"{item.rendering.line}. Run {item.rendering.command} now."
    return replace(item, rendering=replace(item.rendering, detail=detail))


def _carried_by(moment: Moment, woken: bool) -> Q:
    riders = Q(kind__in=[name for name, kind in KINDS.items() if not kind.wakes])
    mail = Q(kind__in=[name for name, kind in KINDS.items() if kind.mid_turn])
    is_new = Q(status=Notice.Status.PENDING)
    if moment is Moment.START:
        return riders
    if moment is Moment.SUBMIT:
        return riders | mail | ~is_new if woken else riders | mail
    return (riders | mail) & is_new


def note_later_hook(agent: Agent, moment: Moment, receipts: Collection[str]) -> None:
    """`receipts` name the replies that the hook client has printed. The caller holds the agent's row."""
    for delivery in agent.deliveries.filter(unsettled__isnull=False):
        delivery.sent |= delivery.receipt in receipts
        # What came with a compaction between turns is first seen by the next prompt.
        if moment in TURN_GOES_ON or (delivery.hook, moment) == (Moment.START, Moment.SUBMIT):
            if not delivery.transcript_check or is_context_recorded(delivery.transcript_check):
                delivery.turn_went_on, delivery.transcript_check = True, None
                _settle(agent, delivery)
            elif moment is Moment.TURN_END:
                for notice_id, version, _ in delivery.unsettled or ():
                    _mark_pending(notice_id, version)
                _abandon(delivery)
        elif not delivery.turn_went_on or not delivery.sent:
            _abandon(delivery)
        else:
            _settle(agent, delivery)


def _abandon(delivery: Delivery) -> None:
    delivery.unsettled = delivery.transcript_check = None
    delivery.save()


@transaction.atomic
def note_sent(agent: Agent, delivery_id: int) -> None:
    agent = locked(agent)
    delivery = agent.deliveries.get(pk=delivery_id)
    delivery.sent = True
    _settle(agent, delivery)


def _settle(agent: Agent, delivery: Delivery) -> None:
    if delivery.sent and delivery.turn_went_on and delivery.unsettled is not None:
        for notice_id, version, receipt in delivery.unsettled:
            if notice := agent.notices.filter(pk=notice_id).first():
                notice.version = version
                notices.receive(notice, receipt)
        delivery.unsettled = None
    delivery.save()
