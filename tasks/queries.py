from collections import defaultdict
from collections.abc import Collection

from boards.models import Board, Subscription
from boards.queries import orchestrator_of
from core.errors import Invalid, NotFound
from core.graphs import find_path
from tasks.models import Status, Task, TaskEvent, TaskQuerySet

MAX_CYCLE_LABELS = 12


def tasks_on(board: Board) -> TaskQuerySet:
    return Task.objects.filter(board=board)


def task_on(board: Board, task_id: int) -> Task:
    if not (task := tasks_on(board).in_full().filter(pk=task_id).first()):
        raise NotFound(
            "no_such_task", f"There is no task #{task_id} on '{board}'. `coral-board task list` shows them."
        )
    task.board = board
    return task


def held_by(member: Subscription) -> Task | None:
    return Task.objects.filter(assignee=member, status=Status.IN_PROGRESS).first()


def ready_for(member: Subscription) -> TaskQuerySet:
    return Task.objects.filter(assignee=member, status=Status.PENDING).by_urgency()


def next_for(member: Subscription) -> Task | None:
    """What a claim gives it: its own tasks, then unassigned ones that it has not given back."""
    free = tasks_on(member.board).unclaimed().by_urgency()
    given_back = free.filter(history__kind=TaskEvent.Kind.GAVE_BACK, history__member=member)
    return ready_for(member).first() or free.exclude(pk__in=given_back.values("pk")).first()


def whom_to_remind(task: Task) -> Subscription | None:
    return task.assignee or orchestrator_of(task.board)


def outcome_of(board: Board, task_id: int) -> str | None:
    task = task_on(board, task_id)
    return None if task.is_open else outcome_in_words(task)


def outcome_in_words(task: Task) -> str:
    return f"task #{task.pk} {'failed' if task.status == Status.FAILED else f'was {task.status}'}"


def dependencies(board: Board, task_ids: Collection[int], of: Task | None = None) -> list[Task]:
    """The tasks with these numbers, if `of` may depend on them."""
    found = tasks_on(board).defer("body", "result").in_bulk(task_ids)
    if missing := [number for number in task_ids if number not in found]:
        raise Invalid("no_such_task", f"blocked_by: There is no task #{missing[0]} on '{board}'.")
    if of and (path := _find_dependency_path(task_ids, of)):
        raise Invalid(
            "dependency_cycle", f"blocked_by: That makes a cycle, in which {_format_cycle([of.pk, *path])}."
        )
    return list(found.values())


def _find_dependency_path(start_ids: Collection[int], goal: Task) -> list[int]:
    """Return the ids on a shortest dependency path from one of `start_ids` to `goal`, or []."""
    # A failed task counts, since it can be queued again.
    tasks = tasks_on(goal.board).filter(status__in=[Status.BLOCKED, Status.FAILED], blocked_by__isnull=False)
    blocker_ids = defaultdict(list)
    for task_id, blocker_id in tasks.values_list("pk", "blocked_by"):
        blocker_ids[task_id].append(blocker_id)
    return find_path(start_ids, goal.pk, blocker_ids.__getitem__)


def _format_cycle(task_ids: list[int]) -> str:
    labels = [f"#{task_id}" for task_id in task_ids]
    if len(labels) > MAX_CYCLE_LABELS:
        labels[MAX_CYCLE_LABELS - 2 : -1] = [f"a chain of {len(labels) - MAX_CYCLE_LABELS + 1} tasks that"]
    return " waits for ".join(labels)
