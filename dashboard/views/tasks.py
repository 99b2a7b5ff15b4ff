from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from boards.queries import board_named
from core.previews import PREVIEW_CHARACTERS, load_previews
from core.routing import reverse
from dashboard.forms import PageQuery
from dashboard.views.base import Done, action, cleaned, page, refusals_shown_in, screen, submitted
from dashboard.views.boards import board_page
from dashboard.zones import viewer_zone
from tasks import actions
from tasks.forms import ReassignForm, TaskForm, TaskReminderForm
from tasks.models import OPEN, Task, TaskQuerySet
from tasks.queries import task_on, tasks_on

A_COLUMN = 30
LATEST_EVENTS = 100


@dataclass(frozen=True)
class Lane:
    status: str
    label: str
    # Finished tasks are not counted, as that would cost more with each.
    count: int | None
    tasks: list[Task]
    has_more: bool


def _task(name: str, task_id: int) -> Task:
    return task_on(board_named(name), task_id)


@screen
def by_status(request: HttpRequest, name: str) -> HttpResponse:
    board, number = board_named(name), cleaned(PageQuery(request.GET))["page"] or 1
    tasks, start = tasks_on(board).in_full().defer("body", "result"), (number - 1) * A_COLUMN

    def lane(status: str, label: str, column: TaskQuerySet) -> Lane:
        found = list(column[start : start + A_COLUMN + 1])
        count = column.count() if status in OPEN else None
        return Lane(status, label, count, found[:A_COLUMN], has_more=len(found) > A_COLUMN)

    lanes = [lane(status, status.label, tasks.filter(status=status).by_urgency()) for status in OPEN]
    lanes.append(lane("finished", "Finished", tasks.finished()))
    return board_page(
        request,
        "tasks",
        board,
        lanes=lanes if number > 1 or any(each.tasks for each in lanes) else [],
        number=number,
        has_more=any(each.has_more for each in lanes),
    )


@screen
def detail(request: HttpRequest, name: str, task_id: int) -> HttpResponse:
    task = _task(name, task_id)
    history = list(load_previews(task.history.order_by("-pk"), "note")[:LATEST_EVENTS])[::-1]
    return board_page(
        request,
        "task",
        task.board,
        task=task,
        history=history,
        preview_characters=PREVIEW_CHARACTERS,
        form=ReassignForm(task=task),
    )


@screen
def edit(request: HttpRequest, name: str, task_id: int | None = None) -> HttpResponse:
    board = board_named(name)
    task = None if task_id is None else task_on(board, task_id)
    with timezone.override(viewer_zone(request)):
        form = TaskForm(submitted(request), board=board, instance=task)
        is_valid = form.is_valid()
    others: Any = form.fields["blocked_by"]
    others.widget = forms.CheckboxSelectMultiple(choices=others.choices)
    if is_valid:
        with refusals_shown_in(form):
            saved = form.save()
            messages.success(request, f"{'Saved' if task else 'Created'} task #{saved.pk}.")
            return redirect(reverse("task", name, saved.pk) if task else reverse("tasks", name))
    return page(request, "task_form", board=board, task=task, form=form)


@screen
def remind(request: HttpRequest, name: str, task_id: int) -> HttpResponse:
    task = _task(name, task_id)
    form = TaskReminderForm(submitted(request), task=task)
    if form.is_valid():
        with refusals_shown_in(form):
            form.save()
            return redirect(reverse("task", name, task_id))
    return page(request, "task_remind", board=task.board, task=task, form=form)


@action
def reassign(request: HttpRequest, name: str, task_id: int) -> Done:
    form = ReassignForm(request.POST, task=_task(name, task_id))
    assignee = cleaned(form)["assignee"] or "anyone"
    if not form.save():
        return Done(f"Task #{task_id} is unchanged: it is assigned to {assignee}.")
    return Done(f"Task #{task_id} is queued for {assignee}.")


@action
def cancel(request: HttpRequest, name: str, task_id: int) -> None:
    actions.cancel(_task(name, task_id), None)


@action
def complete(request: HttpRequest, name: str, task_id: int) -> None:
    actions.complete(_task(name, task_id), None)


@action
def nudge(request: HttpRequest, name: str, task_id: int) -> Done:
    task = actions.nudge(_task(name, task_id), None)
    return Done(f"{task.assignee} gets the reminder as soon as it can take one.")


@action
def stop_reminders(request: HttpRequest, name: str, task_id: int) -> Done:
    actions.stop_reminders(_task(name, task_id))
    return Done("Stopped the reminders.")
