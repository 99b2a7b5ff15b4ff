"""Deciding what there is to do, and for whom."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db import transaction

from agents.outbox import raise_notice, renew_wake_budget
from boards import log
from boards.models import Board, Subscription
from core.errors import Conflict
from tasks.actions import changes
from tasks.actions.offers import offer_work
from tasks.models import Priority, Status, Task, TaskEvent
from tasks.queries import dependencies

Event = TaskEvent.Kind


@transaction.atomic
def add_task(
    board: Board,
    actor: Subscription | None,
    title: str,
    body: str = "",
    priority: str = Priority.MEDIUM,
    assignee: Subscription | None = None,
    blocked_by: Collection[int] = (),
    remind_at: datetime | None = None,
) -> Task:
    log.lock(board)
    needs = dependencies(board, blocked_by)
    _require_member(board, assignee)
    task = Task.objects.create(
        board=board, creator=actor, title=title, body=body, priority=priority, remind_at=remind_at
    )
    task.blocked_by.add(*needs)
    changes.record(task, Event.CREATED, actor, f"for {assignee}" if assignee else "")
    changes.move(task, actor, changes.queued_status(task), assignee)
    if actor:
        renew_wake_budget(actor.agent)
    offer_work(board)
    return task


@transaction.atomic
def edit_task(task: Task, actor: Subscription | None, **fields: Any) -> Task:
    """Takes any of `add_task`'s fields."""
    changes.lock(task)
    changes.require_open(task)
    changes.require_manager(task, actor)
    assignee, blocked_by = fields.pop("assignee", task.assignee), fields.pop("blocked_by", None)
    edited = [name for name, value in fields.items() if getattr(task, name) != value]
    for name in edited:
        setattr(task, name, fields[name])
    task.save()
    if blocked_by is not None and set(blocked_by) != {other.pk for other in task.blocked_by.all()}:
        task.blocked_by.set(dependencies(task.board, blocked_by, of=task))
        edited.append("blocked_by")
    if edited:
        changes.record(task, Event.EDITED, actor, ", ".join(edited))
    if assignee != task.assignee:
        reassign(task, actor, assignee)
    follow_dependencies(task, actor)
    offer_work(task.board)
    return task


def follow_dependencies(task: Task, actor: Subscription | None) -> None:
    status = changes.queued_status(task)
    if (status == Status.BLOCKED) != (task.status == Status.BLOCKED):
        changes.record(task, Event.BLOCKED if status == Status.BLOCKED else Event.UNBLOCKED, None, by="Coral")
        changes.move(task, actor, status, task.assignee)


@transaction.atomic
def reassign(task: Task, actor: Subscription | None, assignee: Subscription | None, note: str = "") -> Task:
    """Queue a task again, for a member or for anyone. That also retries one that failed."""
    changes.lock(task)
    if task.status != Status.FAILED:
        changes.require_open(task)
    gives_back = actor is not None and actor == task.assignee and assignee is None and task.is_open
    if not gives_back:
        changes.require_manager(task, actor)
    if assignee == task.assignee and task.is_open:
        return task
    _require_member(task.board, assignee)
    if gives_back:
        changes.record(task, Event.GAVE_BACK, actor, note)
        _tell_creator_of_return(task)
    else:
        route = f"from {task.assignee or 'nobody'} to {assignee or 'nobody'}"
        changes.record(task, Event.REASSIGNED, actor, f"{route}: {note}" if note else route)
    changes.move(task, actor, changes.queued_status(task), assignee)
    offer_work(task.board)
    return task


def release_tasks_of(leaver: Subscription) -> None:
    """The caller holds the board."""
    for task in Task.objects.open().filter(assignee=leaver):
        changes.record(task, Event.REASSIGNED, None, f"to nobody, as {leaver} left the board", by="Coral")
        _tell_creator_of_return(task)
        changes.move(task, leaver, changes.queued_status(task), None)
    offer_work(leaver.board)


def _tell_creator_of_return(task: Task) -> None:
    """It believes the task to be in hand, and there may be nobody else to offer it to."""
    if task.creator and task.creator.active and task.creator != task.assignee:
        raise_notice(task.creator.agent, "task_returned", task.pk)


def _require_member(board: Board, assignee: Subscription | None) -> None:
    if assignee and not board.members.filter(pk=assignee.pk).exists():
        raise Conflict("no_such_member", f"{assignee} is not on '{board}'. Choose one of its members.")
