"""A team's settings, its checks and its acks. Changes happen under the board's lock."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents.outbox import raise_notice
from boards import log
from boards.models import Board, Subscription
from core import live
from core.errors import Conflict, NotFound
from health.graph import graph_of
from health.items import Item, items_of
from health.models import Ack, HealthSettings, MasterSwitch
from health.queries import master_is_on, recipient_of, settings_of
from health.snapshot import snapshot_of

TOPIC = "health"


@transaction.atomic
def set_master(on: bool) -> MasterSwitch:
    switch, _ = MasterSwitch.objects.update_or_create(pk=1, defaults={"on": on})
    if not on:
        HealthSettings.objects.update(owed_since=None)
    live.publish(TOPIC)
    return switch


@transaction.atomic
def change_settings(board: Board, **fields: Any) -> HealthSettings:
    """Takes validated fields of HealthSettings. The others stay as they are."""
    log.lock(board)
    settings = settings_of(board)
    changed = {name for name, value in fields.items() if getattr(settings, name) != value}
    for name in changed:
        setattr(settings, name, fields[name])
    if changed & {"on", "interval_min"}:
        settings.next_check_at = timezone.now() + settings.interval if settings.on else None
    if "on" in changed:
        settings.owed_since, settings.reported = None, []
    _save(settings, *changed)
    if "recipient" in changed and settings.owed_since and (recipient := recipient_of(board)):
        raise_notice(recipient.agent, "health_check")
    live.publish(TOPIC)
    return settings


@transaction.atomic
def send_check(board: Board) -> Subscription:
    """Send one now, whether or not the team's regular check is on. Returns its recipient."""
    log.lock(board)
    if not master_is_on():
        raise Conflict(
            "health_checks_off", "Team health checks are off for all teams. Turn them on in Settings."
        )
    if not (recipient := recipient_of(board)):
        raise Conflict("no_recipient", f"'{board}' has no orchestrator. Choose a recipient in its settings.")
    if not recipient.agent.is_reachable:
        raise Conflict("no_terminal", f"Coral cannot type to {recipient}. Choose another recipient.")
    owe_check(settings_of(board), recipient)
    return recipient


def owe_check(settings: HealthSettings, recipient: Subscription | None) -> None:
    """Its words are made when it is delivered, so a check that has had to wait is still fresh."""
    now = timezone.now()
    settings.owed_since = settings.owed_since or now
    settings.next_check_at = now + settings.interval if settings.on else None
    _save(settings)
    if recipient:
        raise_notice(recipient.agent, "health_check")
    live.publish(TOPIC)


def _save(settings: HealthSettings, *changed: str) -> None:
    """All but what `note_check_received` records, since a hook calls that without the board's lock."""
    fields = [*changed, "next_check_at", "owed_since", "reported"]
    settings.save(update_fields=fields if settings.pk else None)


def note_check_received(board_id: int, made_at: datetime, board_seq: int) -> None:
    settings = HealthSettings.objects.filter(board=board_id)
    settings.update(owed_since=None, last_check_at=made_at, last_check_seq=board_seq)
    live.publish(TOPIC)


@transaction.atomic
def ack(board: Board, item_id: str) -> Item:
    log.lock(board)
    team, wanted = snapshot_of(board), item_id.strip(" #[]").lower()
    if not (item := next((item for item in items_of(team, graph_of(team)) if item.id == wanted), None)):
        raise NotFound(
            "no_such_item",
            f"There is no item '{item_id}': it may have cleared. `coral-board health` lists them.",
        )
    Ack.objects.get_or_create(board=board, item=item.id, defaults={"problem": item.problem})
    live.publish(TOPIC)
    return item


def unack(acks: QuerySet[Ack]) -> None:
    acks.delete()
    live.publish(TOPIC)
