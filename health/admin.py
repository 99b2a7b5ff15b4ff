from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.helpers import ActionForm
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from boards.models import Subscription
from core.admin import RecordAdmin, row_action
from core.text import excerpt
from health import actions
from health.forms import SECTIONS, HealthSettingsForm, MasterSwitchForm, ReminderForm
from health.models import Ack, HealthSettings, Intervention, MasterSwitch, Reminder
from health.report import report_on
from tasks.admin import FormAdmin


@admin.register(MasterSwitch)
class MasterSwitchAdmin(FormAdmin):
    form = MasterSwitchForm
    list_display = ["__str__", "on"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return not MasterSwitch.objects.exists()


class NewSettingsForm(forms.ModelForm):
    """The recipient is one of the board's members, so the board comes first."""

    class Meta:
        model = HealthSettings
        fields = ["board", "on"]

    def save(self, commit: bool = True) -> HealthSettings:
        return actions.change_settings(**self.cleaned_data)


class AckActionForm(ActionForm):
    item = forms.CharField(required=False, label="Item:")


@row_action("Turn the check on")
def turn_on(settings: HealthSettings) -> None:
    actions.change_settings(settings.board, on=True)


@row_action("Turn the check off")
def turn_off(settings: HealthSettings) -> None:
    actions.change_settings(settings.board, on=False)


@row_action("Send a check now")
def send(settings: HealthSettings) -> None:
    actions.send_check(settings.board)


@admin.register(HealthSettings)
class HealthSettingsAdmin(FormAdmin):
    list_display = ["board", "on", "interval_min", "recipient", "last_check_at", "next_check_at"]
    list_filter = ["on"]
    list_select_related = ["board", "recipient"]
    search_fields = ["board__name"]
    readonly_fields = ["report"]
    action_form = AckActionForm
    actions = [turn_on, turn_off, send, "ack"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return HealthSettingsForm if obj else NewSettingsForm

    def get_fieldsets(self, request: HttpRequest, obj: HealthSettings | None = None) -> Any:
        sections = {**SECTIONS, "Now": ["report"]} if obj else {None: NewSettingsForm.Meta.fields}
        return [(title, {"fields": names}) for title, names in sections.items()]

    def report(self, settings: HealthSettings) -> str:
        return format_html('<pre style="white-space: pre-wrap">{}</pre>', report_on(settings.board).text)

    @admin.action(description="Acknowledge the item given")
    def ack(self, request: HttpRequest, rows: QuerySet[HealthSettings]) -> None:
        self.act_on(
            request, rows, "Acknowledge", lambda row: actions.ack(row.board, request.POST.get("item", ""))
        )


class MemberField(forms.ModelChoiceField):
    def label_from_instance(self, member: Any) -> str:
        return f"{member} on {member.board}"


class NewReminderForm(ReminderForm):
    member = MemberField(Subscription.objects.filter(active=True, reminder=None).select_related("board"))


@row_action("Remove", "The reminder stops, and its text is not kept.")
def remove(reminder: Reminder) -> None:
    actions.remove_reminder(reminder.member)


@admin.register(Reminder)
class ReminderAdmin(FormAdmin):
    fields = ["member", "message", "interval_seconds"]
    list_display = ["member", "member__board", "instruction", "interval_seconds", "next_at"]
    list_filter = ["member__board"]
    list_select_related = ["member__board"]
    search_fields = ["member__job_title", "message"]
    actions = [remove]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return ReminderForm if obj else NewReminderForm

    def get_readonly_fields(self, request: HttpRequest, obj: Reminder | None = None) -> list[str]:
        return ["member"] if obj else []

    def instruction(self, reminder: Reminder) -> str:
        return excerpt(reminder.message)


@admin.register(Intervention)
class InterventionAdmin(RecordAdmin):
    list_display = ["at", "member__board", "member", "rule", "task"]
    list_filter = ["rule", "member__board"]
    list_select_related = ["member__board", "task"]
    list_deferred_fields = ["task__body", "task__result"]
    search_fields = ["member__job_title", "task__title"]


@admin.register(Ack)
class AckAdmin(RecordAdmin):
    list_display = ["at", "board", "item", "problem"]
    list_filter = ["board"]
    search_fields = ["item", "problem"]
    actions = ["bring_back"]

    @admin.action(description="Show again in the check")
    def bring_back(self, request: HttpRequest, acks: QuerySet[Ack]) -> None:
        actions.unack(acks)
