"""Forms for the dashboard and the admin. Each `save` calls an action, and may be refused."""

from typing import Any

from django import forms

from boards.models import Board, Subscription
from core.forms import ChangedFieldsMixin
from health import actions, queries
from health.models import HealthSettings, MasterSwitch, Reminder
from tasks.fields import IntervalField

CHECK = ("on", "interval_min", "recipient", "all_clear")
RULES = {
    "Claim nudge": ("claim_nudge_on", "claim_nudge_after_min", "claim_nudge_nudges"),
    "Status nudge": ("status_nudge_on", "status_nudge_after_min", "status_nudge_escalate_after_min"),
    "Wait mention": ("wait_mention_on", "wait_mention_after_min"),
}
SECTIONS = {"Health check": CHECK, **RULES}


class HealthSettingsForm(ChangedFieldsMixin, forms.ModelForm):
    """`HealthSettingsForm(data, board=board)`"""

    class Meta:
        model = HealthSettings
        fields = [name for names in SECTIONS.values() for name in names]

    def __init__(self, *args: Any, board: Board | None = None, **kwargs: Any) -> None:
        if board:
            kwargs["instance"] = queries.settings_of(board)
        super().__init__(*args, **kwargs)
        recipient: Any = self.fields["recipient"]
        recipient.queryset, recipient.empty_label = self.instance.board.members, "The orchestrator"
        for name, value in self.initial.items():
            if isinstance(value, float) and value.is_integer():
                self.initial[name] = int(value)

    def sections(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(title, [self[name] for name in names]) for title, names in SECTIONS.items()]

    def save(self, commit: bool = True) -> HealthSettings:
        return actions.change_settings(self.instance.board, **self.changed_values)


class MasterSwitchForm(ChangedFieldsMixin, forms.ModelForm):
    class Meta:
        model = MasterSwitch
        fields = ["on"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["on"] = queries.master_is_on()

    def save(self, commit: bool = True) -> MasterSwitch:
        return actions.set_master(self.cleaned_data["on"])


class ReminderForm(ChangedFieldsMixin, forms.ModelForm):
    """`ReminderForm(data, member=member)` sets the member's reminder, or edits the one that it has."""

    interval_seconds = IntervalField()

    class Meta:
        model = Reminder
        fields = ["message", "interval_seconds"]
        widgets = {"message": forms.Textarea({"rows": 3})}

    def __init__(self, *args: Any, member: Subscription | None = None, **kwargs: Any) -> None:
        if member:
            kwargs["instance"] = queries.reminder_of(member) or Reminder(member=member, interval_seconds=600)
        super().__init__(*args, **kwargs)

    @property
    def has_stored_values(self) -> bool:
        return bool(self.instance.pk)

    def save(self, commit: bool = True) -> Reminder:
        if self.instance.pk and not self.has_changed():
            return self.instance
        member = self.cleaned_data.get("member") or self.instance.member
        return actions.set_reminder(member, self.instance.message, self.instance.interval_seconds)
