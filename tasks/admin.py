from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseRedirect

from boards.models import Board
from boards.queries import member_named
from core.admin import EditableRecordAdmin, RecordAdmin, RecordInline, row_action
from core.errors import Refused
from core.previews import load_previews
from core.text import excerpt
from tasks import actions
from tasks.fields import IntervalField
from tasks.forms import TaskForm
from tasks.models import Offer, Task, TaskEvent


class FormAdmin(EditableRecordAdmin):
    """For a model whose forms save through actions. A refusal is shown as a message."""

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def save_form(self, request: HttpRequest, form: Any, change: bool) -> Any:
        return form.save()

    def save_model(self, *args: Any) -> None:
        """The form's action has saved it."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        for formset in formsets:
            formset.save()

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except Refused as refusal:
            self.message_user(request, refusal.detail, messages.ERROR)
            return HttpResponseRedirect(request.get_full_path())

    def act_on(
        self, request: HttpRequest, rows: QuerySet[Any], name: str, step: Callable[[Any], object]
    ) -> None:
        """For an action that needs what was typed beside the list of actions."""
        row_action(name)(step)(self, request, rows)


class NotePreviewMixin:
    """Shows the start of each event's note. The event's own page shows all of it."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[TaskEvent]:
        return load_previews(TaskEvent.objects.all(), "note")

    @admin.display(description="Note")
    def note_preview(self, event: Any) -> str:
        return excerpt(event.preview, 200)


class History(NotePreviewMixin, RecordInline):
    model = TaskEvent
    fields = ["at", "kind", "by", "note_preview"]
    readonly_fields = ["note_preview"]
    verbose_name_plural = "history"


class NewTaskForm(TaskForm):
    """Who and what a task waits for depend on its board, so they are chosen once it is saved."""

    board = forms.ModelChoiceField(Board.objects.order_by("folded_name"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        forms.ModelForm.__init__(self, *args, **kwargs)

    def save(self, commit: bool = True) -> Task:
        return actions.add_task(actor=None, **self.cleaned_data)


class TaskActionForm(ActionForm):
    assignee = forms.CharField(required=False, label="Reassign to:")
    interval = forms.CharField(required=False, label="Remind every:")


@row_action("Nudge the assignee")
def nudge(task: Task) -> None:
    actions.nudge(task, None)


@row_action("Stop reminders")
def stop_reminders(task: Task) -> None:
    actions.stop_reminders(task)


@row_action("Complete", "Tasks that depend on it become ready. This cannot be undone.")
def complete(task: Task) -> None:
    actions.complete(task, None)


@row_action("Cancel", "Its holder is told to stop. This cannot be undone.")
def cancel(task: Task) -> None:
    actions.cancel(task, None)


@admin.register(Task)
class TaskAdmin(FormAdmin):
    list_display = ["id", "title", "board", "status", "priority", "assignee", "changed_at"]
    list_display_links = ["id", "title"]
    list_filter = ["status", "priority", "board"]
    list_select_related = ["board", "assignee"]
    list_deferred_fields = ["body", "result"]
    search_fields = ["=id", "title", "body", "assignee__job_title"]
    inlines = [History]
    action_form = TaskActionForm
    actions = ["reassign", nudge, "remind", stop_reminders, complete, cancel]
    FACTS = ["board", "status", "created_by", "result", "interval_seconds", "claimed_at", "finished_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        return Task.objects.with_blockers()

    def has_change_permission(self, request: HttpRequest, obj: Task | None = None) -> bool:
        return obj is None or obj.is_open

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj and not obj.is_open:
            return forms.modelform_factory(Task, fields=[])
        return super().get_form(request, obj, change, **kwargs, form=TaskForm if obj else NewTaskForm)

    def get_fields(self, request: HttpRequest, obj: Task | None = None) -> Any:
        return [*TaskForm.Meta.fields, *self.FACTS] if obj else ["board", "title", "body", "priority"]

    def get_readonly_fields(self, request: HttpRequest, obj: Task | None = None) -> list[str]:
        return self.FACTS if obj else []

    @admin.action(description="Reassign to the role given, or with none to anyone")
    def reassign(self, request: HttpRequest, tasks: QuerySet[Task]) -> None:
        name = request.POST.get("assignee", "").strip()
        self.act_on(
            request,
            tasks,
            "Reassign",
            lambda task: actions.reassign(task, None, member_named(task.board, name) if name else None),
        )

    @admin.action(description="Remind the assignee at the interval given")
    def remind(self, request: HttpRequest, tasks: QuerySet[Task]) -> None:
        try:
            seconds = IntervalField().clean(request.POST.get("interval"))
        except forms.ValidationError as error:
            self.message_user(request, f"Remind every: {error.messages[0]}", messages.ERROR)
        else:
            self.act_on(request, tasks, "Remind", lambda task: actions.start_reminders(task, seconds))


@admin.register(TaskEvent)
class TaskEventAdmin(NotePreviewMixin, RecordAdmin):
    list_display = ["at", "task", "kind", "by", "note_preview"]
    list_select_related = ["task"]
    list_deferred_fields = ["task__body", "task__result"]
    list_filter = ["kind", "task__board"]
    search_fields = ["task__title", "by", "note"]
    ordering = ["-pk"]


@admin.register(Offer)
class OfferAdmin(RecordAdmin):
    list_display = ["at", "task", "member"]
    list_filter = ["task__board"]
    search_fields = ["task__title", "member__job_title"]
