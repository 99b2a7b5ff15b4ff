"""Forms for the dashboard and the admin. Each `save` calls an action as the operator, and may be refused."""

from datetime import datetime
from typing import Any

from django import forms
from django.db.models import Q
from django.utils import timezone

from boards.models import Board, Subscription
from core.errors import Refused
from core.forms import ChangedFieldsMixin
from tasks import actions, queries
from tasks.fields import IntervalField, reminder_time
from tasks.models import Task


class TaskForm(ChangedFieldsMixin, forms.ModelForm):
    """`TaskForm(data, board=board)` adds a task, and `TaskForm(data, instance=task)` edits one."""

    remind_at = forms.CharField(required=False, help_text="Once, such as 2h, 3d or 2027-03-14 16:00.")

    class Meta:
        model = Task
        fields = ["title", "body", "priority", "assignee", "blocked_by", "remind_at"]
        widgets = {"body": forms.Textarea({"rows": 4})}

    def __init__(self, *args: Any, board: Board | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        task = self.instance
        self.board = task.board = board or task.board
        others = queries.tasks_on(self.board).exclude(pk=task.pk).only("title")
        chosen = Q(pk__in=[other.pk for other in self.initial.get("blocked_by", ())])
        fields: dict[str, Any] = self.fields
        fields["blocked_by"].queryset = others.filter(Q(finished_at=None) | chosen).order_by("pk")
        fields["assignee"].queryset, fields["assignee"].empty_label = self.board.members, "Anyone"
        if task.remind_at:
            self.initial["remind_at"] = f"{timezone.localtime(task.remind_at):%Y-%m-%d %H:%M:%S%z}"

    def clean_remind_at(self) -> datetime | None:
        if "remind_at" not in self.changed_data:
            return self.instance.remind_at
        return reminder_time(text) if (text := self.cleaned_data["remind_at"]) else None

    def clean_blocked_by(self) -> list[int]:
        numbers = [task.pk for task in self.cleaned_data["blocked_by"]]
        try:
            queries.dependencies(self.board, numbers, of=self.instance if self.instance.pk else None)
        except Refused as refusal:
            raise forms.ValidationError(refusal.detail.removeprefix("blocked_by: "), refusal.code) from None
        return numbers

    def save(self, commit: bool = True) -> Task:
        if self.instance.pk:
            return actions.edit_task(self.instance, None, **self.changed_values)
        return actions.add_task(self.board, None, **self.cleaned_data)


class OneTaskForm(ChangedFieldsMixin, forms.Form):
    def __init__(self, *args: Any, task: Task, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.task = task


class ReassignForm(OneTaskForm):
    assignee = forms.ModelChoiceField(Subscription.objects.none(), required=False, empty_label="Anyone")

    def __init__(self, *args: Any, task: Task, **kwargs: Any) -> None:
        super().__init__(*args, task=task, initial={"assignee": task.assignee_id}, **kwargs)
        self.fields["assignee"].queryset = task.board.members  # type: ignore[attr-defined]

    def save(self) -> Task | None:
        """Return None if there was nothing to do. A failed task is queued again for any assignee."""
        if self.task.is_open and not self.has_changed():
            return None
        return actions.reassign(self.task, None, self.cleaned_data["assignee"])


class TaskReminderForm(OneTaskForm):
    interval_seconds = IntervalField()

    def __init__(self, *args: Any, task: Task, **kwargs: Any) -> None:
        super().__init__(*args, task=task, **kwargs)
        if task.interval_seconds:
            self.initial["interval_seconds"] = task.interval_seconds

    @property
    def has_stored_values(self) -> bool:
        return bool(self.task.interval_seconds)

    def save(self) -> Task:
        return actions.start_reminders(self.task, self.cleaned_data["interval_seconds"])
