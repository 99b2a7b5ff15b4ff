"""Dependency graphs of any size, as lists of (task index, blocker index)."""

from itertools import cycle

from tasks.models import Status, Task


def build_chain(task_count):
    return [(index, index - 1) for index in range(1, task_count)]


def build_diamonds(task_count):
    """Layers of two tasks, each blocked by both tasks of the previous layer."""
    return [(index, index // 2 * 2 - offset) for index in range(2, task_count) for offset in (1, 2)]


def build_fan(task_count):
    """One task is blocked by the first half of the tasks, and blocks the second half."""
    hub = task_count // 2
    return [(hub, index) if index < hub else (index, hub) for index in range(task_count) if index != hub]


def create_tasks(board, dependencies, assignees, blocker_status=Status.PENDING):
    """Assign the blocked tasks to `assignees` in turn. The others are unassigned, with `blocker_status`."""
    blocked_indexes, assignees = {index for index, _ in dependencies}, cycle(assignees)
    tasks = Task.objects.bulk_create(
        Task(board=board, title="Work", status=Status.BLOCKED, assignee=next(assignees))
        if index in blocked_indexes
        else Task(board=board, title="Work", status=blocker_status)
        for index in range(max(blocked_indexes) + 1)
    )
    through = Task.blocked_by.through
    through.objects.bulk_create(
        through(from_task=tasks[index], to_task=tasks[blocker]) for index, blocker in dependencies
    )
    return tasks
