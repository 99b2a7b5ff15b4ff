"""The steps that all changes to a task share."""

from django.utils import timezone

from agents import alerts
from agents.outbox import raise_notice, withdraw_notices
from boards import log
from boards.models import Subscription
from core import live
from core.errors import Conflict, Forbidden
from tasks.models import OPEN, Status, Task, TaskEvent
from tasks.queries import held_by, ready_for

TOPIC = "tasks"
ABANDONED = "task_abandoned"


def lock(task: Task) -> None:
    """Hold the task's board until this transaction ends, and bring the task up to date."""
    log.lock(task.board)
    task.refresh_from_db()


def require_open(task: Task) -> None:
    if not task.is_open:
        raise Conflict("task_ended", f"Task #{task.pk} has ended already: its status is {task.status}.")


def require_manager(task: Task, actor: Subscription | None) -> None:
    if actor and not actor.is_orchestrator and actor.pk != task.creator_id:
        raise Forbidden(
            "not_your_task",
            f"Only its creator ({task.created_by}), the orchestrator or the operator may change "
            f"task #{task.pk}.",
        )


def record(
    task: Task, kind: TaskEvent.Kind, actor: Subscription | None, note: str = "", by: str = ""
) -> None:
    task.history.create(kind=kind, member=actor, by=by or str(actor or "Operator"), note=note)
    live.publish(TOPIC)


def queued_status(task: Task) -> Status:
    is_blocked = task.blocked_by.exclude(status=Status.COMPLETED).exists()
    return Status.BLOCKED if is_blocked else Status.PENDING


def move(task: Task, actor: Subscription | None, status: Status, assignee: Subscription | None) -> None:
    """Give the task a status and an assignee, and tell those whose work that changes."""
    holder = task.assignee if task.status == Status.IN_PROGRESS else None
    if assignee != task.assignee or status not in OPEN:
        withdraw_notices(kind="task_reminder", key=str(task.pk))
    if not assignee or status not in OPEN:
        task.interval_seconds = task.next_reminder_at = None
    task.status, task.assignee, task.changed_at = status, assignee, timezone.now()
    if task.is_open:
        task.claimed_at = task.changed_at if status == Status.IN_PROGRESS else None
        task.finished_at, task.result = None, ""
    else:
        task.finished_at, task.remind_at = task.changed_at, None
    task.save()

    if holder and holder != actor:
        raise_notice(holder.agent, "task_lost", task.pk)
    if holder:
        alerts.clear(kind=ABANDONED, key=task.pk)
        tell_if_free(holder)
    if assignee and assignee != holder and status == Status.PENDING:
        tell_if_free(assignee)


def tell_if_free(member: Subscription) -> None:
    if member.active and not held_by(member) and ready_for(member).exists():
        raise_notice(member.agent, "task_ready")
