"""Taking a task, and ending it."""

from django.db import transaction

from agents import alerts
from agents.outbox import raise_notice, renew_wake_budget
from boards import log
from boards.actions import cancel_wait, end_waits
from boards.models import Subscription, Wait
from core.errors import Conflict, NotFound
from tasks import queries
from tasks.actions import changes
from tasks.actions.offers import offer_work
from tasks.actions.planning import follow_dependencies
from tasks.models import Offer, Status, Task, TaskEvent

Event = TaskEvent.Kind


@transaction.atomic
def claim(member: Subscription, task_id: int | None = None) -> Task:
    log.lock(member.board)
    if not member.board.members.filter(pk=member.pk).exists():
        raise Conflict("not_subscribed", f"{member} has just left '{member.board}'. Join it again first.")
    if held := queries.held_by(member):
        raise Conflict(
            "already_holding",
            f"You hold task #{held.pk}. Complete it, or give it back: task reassign {held.pk} --unassign",
        )
    task = queries.next_for(member) if task_id is None else queries.task_on(member.board, task_id)
    if task is None:
        raise NotFound("no_available_tasks", "No available tasks")
    changes.require_open(task)
    if task.assignee not in (None, member):
        raise _not_yours(task)
    _require_unblocked(task)
    changes.record(task, Event.CLAIMED, member)
    changes.move(task, member, Status.IN_PROGRESS, member)
    Offer.objects.filter(member=member).delete()
    _stop_waiting_for_work(member, task)
    renew_wake_budget(member.agent)
    offer_work(member.board)
    return task


def _stop_waiting_for_work(member: Subscription, task: Task) -> None:
    """Left open, such a wait would hide a stall on this task from the rules, and later wake it in vain."""
    if not (wait := Wait.objects.open().filter(subscription=member).first()):
        return
    if wait.key in (Wait.ANY_MESSAGE, task.key) or (wait.teammate_id and wait.teammate_id == task.creator_id):
        cancel_wait(member)


@transaction.atomic
def complete(task: Task, actor: Subscription | None, message: str = "", failed: bool = False) -> Task:
    changes.lock(task)
    changes.require_open(task)
    if actor and actor != task.assignee:
        # Even the orchestrator must learn that a task it was working on has been taken from it.
        worked_on_it = task.history.filter(kind=Event.CLAIMED, member=actor).exists()
        if not actor.is_orchestrator or (worked_on_it and task.assignee):
            raise _not_yours(task)
    if not failed:
        _require_unblocked(task)
    _end(task, actor, Status.FAILED if failed else Status.COMPLETED, message)
    if actor:
        renew_wake_budget(actor.agent)
    return task


@transaction.atomic
def cancel(task: Task, actor: Subscription | None, message: str = "") -> Task:
    changes.lock(task)
    changes.require_open(task)
    changes.require_manager(task, actor)
    _end(task, actor, Status.CANCELLED, message)
    return task


def _end(task: Task, actor: Subscription | None, status: Status, message: str) -> None:
    task.result = message
    changes.record(task, Event(status), actor, message)
    changes.move(task, actor, status, task.assignee)
    alerts.clear(kind="task_reminder", key=task.pk)
    _tell_creator(task, actor)
    end_waits(task.board, task.key, queries.outcome_in_words(task))
    for dependant in task.blocks.filter(status=Status.BLOCKED):
        follow_dependencies(dependant, actor)
    offer_work(task.board)


def _tell_creator(task: Task, actor: Subscription | None) -> None:
    """Only when it has something to decide: a task failed, or all that it asked for is done."""
    creator = task.creator
    if not creator or not creator.active or creator in (actor, task.assignee):
        return
    if Wait.objects.open().filter(subscription=creator, key=task.key).exists():
        return
    was_last = not queries.tasks_on(task.board).open().filter(creator=creator).exists()
    if task.status == Status.FAILED or (task.status == Status.COMPLETED and was_last):
        raise_notice(creator.agent, "task_ended", task.pk)


def _not_yours(task: Task) -> Conflict:
    if not task.assignee:
        return Conflict("not_holder", f"Nobody holds task #{task.pk}. Claim it first: task claim {task.pk}")
    return Conflict("not_holder", f"Task #{task.pk} belongs to {task.assignee} now. Leave it to them.")


def _require_unblocked(task: Task) -> None:
    if task.status == Status.BLOCKED:
        blockers = ", ".join(f"#{other.pk} ({other.status_in_words})" for other in task.blockers)
        raise Conflict("task_blocked", f"Task #{task.pk} is blocked until these are completed: {blockers}.")
