"""A notice's life: raised, announced, closed. The later steps need the version that was rendered."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from celery import current_app
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from agents import alerts
from agents.models import Agent, Notice, State
from agents.outbox.kinds import KINDS, Kind, Rendering
from agents.vendors.transcripts import TranscriptCheck
from core import live
from core.queues import after_commit

DELIVER_JOB = "agents.jobs.deliver"
# The wait after each try. When the last has passed, the notice counts as ignored.
RETRY_AFTER = [timedelta(seconds=seconds) for seconds in (30, 120, 480, 60)]


@dataclass(frozen=True)
class Ready:
    notice: Notice
    rendering: Rendering

    @property
    def kind(self) -> Kind:
        return KINDS[self.notice.kind]


def raise_notice(
    agent: Agent,
    kind: str,
    key: object = "",
    due_at: datetime | None = None,
    transcript_check: TranscriptCheck | None = None,
) -> None:
    """Have Coral tell the agent. Raising one that is open already makes no second notice."""
    now = timezone.now()
    wakes = KINDS[kind].wakes
    fresh = {"status": Notice.Status.PENDING, "attempts": 0, "raised_at": now}
    fresh |= {"due_at": (due_at or now) if wakes else None, "transcript_check": transcript_check}
    notices = Notice.objects.filter(agent=agent, kind=kind, key=str(key))
    while not notices.update(version=F("version") + 1, **fresh):
        Notice.objects.bulk_create([Notice(agent=agent, kind=kind, key=str(key))], ignore_conflicts=True)
    live.publish(agent.topic)
    # The hook that ends its turn will find the notice.
    if wakes and not due_at and not (agent.state == State.WORKING and agent.has_hooks):
        deliver_soon(agent)


def withdraw_notices(**matching: object) -> None:
    Notice.objects.open().filter(**matching).update(status=Notice.Status.DONE)


def deliver_soon(agent: Agent) -> None:
    if agent.process and agent.state not in (State.ASLEEP, State.OFFLINE):
        after_commit(current_app.tasks[DELIVER_JOB], agent.pk)


def as_rendered(notice: Notice) -> QuerySet[Notice]:
    return Notice.objects.filter(pk=notice.pk, version=notice.version)


def get_retry_delay(attempts: int) -> timedelta:
    return RETRY_AFTER[min(attempts, len(RETRY_AFTER)) - 1]


def announce(ready: Ready, counts_as_try: bool = True) -> None:
    attempts = max(1, ready.notice.attempts + counts_as_try)
    retry_at = timezone.now() + get_retry_delay(attempts)
    _lock_rows(ready.notice)
    ready.kind.announced(ready.notice, ready.rendering.receipt)
    as_rendered(ready.notice).exclude(status=Notice.Status.DONE).update(
        status=Notice.Status.TYPED, attempts=attempts, due_at=retry_at if ready.kind.wakes else None
    )


def revert_announcement(notice: Notice) -> None:
    """Restore the values that `notice` had before `announce`, unless it was closed or raised since."""
    _lock_rows(notice)
    as_rendered(notice).filter(status=Notice.Status.TYPED).update(
        status=notice.status, attempts=notice.attempts, due_at=notice.due_at
    )


@transaction.atomic(savepoint=False)
def receive(notice: Notice, receipt: Any) -> None:
    # A delivery that another release made may name a kind that this one lacks. That notice stays open.
    if not (kind := KINDS.get(notice.kind)):
        return
    _lock_rows(notice)
    kind.received(notice, receipt)
    if not kind.lingers or kind.render(notice, 0) is None:
        close(notice)


@transaction.atomic(savepoint=False)
def close(notice: Notice) -> None:
    _lock_rows(notice)
    if as_rendered(notice).update(status=Notice.Status.DONE, transcript_check=None):
        alerts.clear(kind="ignored", key=notice.pk)
        live.publish(f"agent.{notice.agent_id}")


def _lock_rows(notice: Notice) -> None:
    if kind := KINDS.get(notice.kind):
        kind.lock_rows(notice)


def is_out_of_tries(notice: Notice) -> bool:
    return notice.attempts >= len(RETRY_AFTER)


def give_up(ready: Ready) -> None:
    notice = ready.notice
    if as_rendered(notice).update(status=Notice.Status.IGNORED):
        text = f"{notice.agent} was told {notice.attempts} times and has not acted: {ready.rendering.line}."
        alerts.raise_alert("ignored", notice.pk, text, notice.agent)
