"""Times and intervals, with the same rules in forms and in the API."""

from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from rest_framework import serializers

from coral_board.moments import EXAMPLES, moment_in
from coral_board.text import seconds_in
from tasks.models import INTERVAL_RANGE

FURTHEST_REMINDER = timedelta(days=90)


def reminder_time(text: str) -> datetime:
    if not (moment := moment_in(text, timezone.get_current_timezone())):
        raise ValidationError(f"Write a time such as {EXAMPLES}.", code="invalid")
    if moment <= timezone.now():
        raise ValidationError("That time has passed. Choose a later one.", code="in_the_past")
    if moment > timezone.now() + FURTHEST_REMINDER:
        raise ValidationError(f"A reminder is at most {FURTHEST_REMINDER.days} days ahead.", code="too_far")
    return moment


class ReminderTimeField(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        return None if data == "" else super().run_validation(data)

    def to_internal_value(self, data: Any) -> Any:
        return reminder_time(super().to_internal_value(data)[:100])


class SecondsField(serializers.IntegerField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(validators=INTERVAL_RANGE, help_text="From 30 to 86400.", **kwargs)


class IntervalField(forms.Field):
    """Seconds, written as 90, 30s, 10m or 2h."""

    default_validators = [*INTERVAL_RANGE]

    def __init__(self, **kwargs: Any) -> None:
        defaults = {"label": "Every", "initial": 600, "help_text": "From 30s to 24h, such as 10m."}
        super().__init__(**{**defaults, **kwargs})

    def to_python(self, value: Any) -> int | None:
        if value in self.empty_values:
            return None
        if (seconds := seconds_in(str(value)[:100])) is None:
            raise ValidationError("Write a length of time, such as 30s, 10m or 2h.", code="invalid")
        return seconds

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, int):
            return value
        return next(
            f"{value // size}{unit}" for unit, size in (("h", 3600), ("m", 60), ("s", 1)) if not value % size
        )
