"""A task's reminders. They share one notice, so that none piles up behind a busy agent."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents import alerts
from agents.outbox import raise_notice, withdraw_notices
from boards.access import require_orchestrator
from boards.models import Subscription
from core import live
from core.errors import Conflict
from core.text import excerpt, span
from tasks.actions import changes
from tasks.models import Task, TaskEvent
from tasks.queries import whom_to_remind

REMINDED = TaskEvent.Kind.REMINDED


@transaction.atomic
def nudge(task: Task, actor: Subscription | None) -> Task:
    require_orchestrator(actor)
    assignee = _assignee_of(task)
    changes.record(task, REMINDED, actor, str(assignee))
    raise_notice(assignee.agent, "task_reminder", task.pk)
    return task


@transaction.atomic
def start_reminders(task: Task, interval_seconds: int) -> Task:
    assignee, interval = _assignee_of(task), timedelta(seconds=interval_seconds)
    task.interval_seconds, task.next_reminder_at = interval_seconds, timezone.now() + interval
    task.save()
    changes.record(task, REMINDED, None, f"{assignee}, every {span(interval)} from now on")
    return task


@transaction.atomic
def stop_reminders(task: Task) -> Task:
    changes.lock(task)
    task.interval_seconds = task.next_reminder_at = None
    task.save()
    withdraw_notices(kind="task_reminder", key=str(task.pk))
    live.publish(changes.TOPIC)
    return task


@transaction.atomic
def send_due_reminder(task: Task) -> None:
    changes.lock(task)
    now, member = timezone.now(), whom_to_remind(task)
    once = task.remind_at and task.remind_at <= now
    again = task.next_reminder_at and task.next_reminder_at <= now
    if once:
        task.remind_at = None
        changes.record(task, REMINDED, None, str(member or "Operator"), by="Coral")
    if again:
        task.next_reminder_at = now + timedelta(seconds=task.interval_seconds or 0)
    task.save()
    if member and (once or again):
        raise_notice(member.agent, "task_reminder", task.pk)
    if once and not (member and member.agent.is_reachable):
        text = f"Task #{task.pk} is due a reminder, and Coral has no agent to wake: {excerpt(task.title)}"
        alerts.raise_alert("task_reminder", task.pk, text, scope=task.board.topic)


def _assignee_of(task: Task) -> Subscription:
    changes.lock(task)
    changes.require_open(task)
    if not task.assignee:
        raise Conflict("no_assignee", f"Task #{task.pk} has nobody to remind. Assign it first.")
    return task.assignee
