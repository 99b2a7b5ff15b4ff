"""Saving a form without overwriting what others changed while its page was open."""

import re
from functools import cached_property
from typing import Any

from django import forms
from django.core import signing
from django.utils.safestring import SafeString

from coral_board.text import printable
from core.text import excerpt

type WidgetValue = bool | str | list[str]

BASELINE_NAME = "_baseline"


class NonRestoringBoundField(forms.BoundField):
    """Stops the browser from restoring a choice when Back reloads the page.

    It restores text only if the user edited it, but every choice. Against the new page's baseline, a stale
    choice would count as an edit.
    """

    def build_widget_attrs(self, attrs: dict[str, Any], widget: forms.Widget | None = None) -> dict[str, Any]:
        if isinstance(self.field, forms.ChoiceField | forms.BooleanField):
            attrs = {**attrs, "autocomplete": "off"}
        return super().build_widget_attrs(attrs, widget)


class ChangedFieldsMixin(forms.BaseForm):
    """Merge three versions of each field: displayed (the baseline), submitted, and currently stored.

    A field that the user did not edit takes the stored value. A multiple choice takes the user's additions
    and removals. Any other field that both sides changed gets an error, and submitting again overwrites it.

    The template must render `baseline_input`, and `save()` must write only `changed_values`.
    """

    bound_field_class = NonRestoringBoundField

    @property
    def has_stored_values(self) -> bool:
        """Whether `initial` holds stored values. If not, the submitted data is used unmerged."""
        return True

    @cached_property
    def changed_data(self) -> list[str]:
        return [
            name
            for name, stored in self._stored_values.items()
            if not _is_same_value(_normalize_value(self[name], self[name].data), stored)
        ]

    @property
    def changed_values(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

    @property
    def baseline_input(self) -> SafeString:
        baseline = signing.Signer(salt=BASELINE_NAME).sign_object(self._stored_values, compress=True)
        return forms.HiddenInput().render(self.add_prefix(BASELINE_NAME), baseline)

    def full_clean(self) -> None:
        conflicts = self._merge_data() if self.is_bound and self.has_stored_values else []
        super().full_clean()
        for name, error in conflicts:
            self.add_error(name, error)

    @cached_property
    def _stored_values(self) -> dict[str, WidgetValue]:
        return {
            field.name: _normalize_value(field, field.field.prepare_value(field.initial)) for field in self
        }

    def _merge_data(self) -> list[tuple[str | None, forms.ValidationError]]:
        """Replace `data` with the merged values. Return (field name, error) for each conflict."""
        signed = self.data.get(self.add_prefix(BASELINE_NAME))
        try:
            baseline = signing.Signer(salt=BASELINE_NAME).unsign_object(signed) if signed else {}
        except signing.BadSignature:
            message = "The form's baseline is invalid. Check every field, then submit it again."
            return [(None, forms.ValidationError(message, "invalid_baseline"))]
        merged_data: dict[str, WidgetValue] = {}
        conflicts: list[tuple[str | None, forms.ValidationError]] = []
        for name, stored in self._stored_values.items():
            field, displayed = self[name], baseline.get(name, stored)
            value = _normalize_value(field, field.data)
            is_omitted = field.field.widget.value_omitted_from_data(self.data, self.files, field.html_name)
            if is_omitted or _is_same_value(value, displayed):
                value = stored
            elif isinstance(value, list):
                added, removed = set(value) - set(displayed), set(displayed) - set(value)
                value = sorted({*stored, *added} - removed)  # type: ignore[misc]
            elif not (_is_same_value(stored, displayed) or _is_same_value(stored, value)):
                conflicts.append((name, _build_conflict_error(field, str(stored))))
            merged_data[field.html_name] = value
        self.data = merged_data
        return conflicts


def _normalize_value(field: forms.BoundField, value: Any) -> WidgetValue:
    """Return `value` in the form in which the widget of `field` submits it, with LF line endings."""
    if isinstance(field.field.widget, forms.CheckboxInput):
        return bool(value)
    if isinstance(field.field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
        return sorted(map(str, value or ()))
    return "" if value is None else re.sub(r"\r\n?", "\n", str(value))


def _is_same_value(first: WidgetValue, second: WidgetValue) -> bool:
    """Ignore control characters, which pages omit, and outer whitespace, which fields strip."""
    if isinstance(first, str) and isinstance(second, str):
        return printable(first).strip() == printable(second).strip()
    return first == second


def _build_conflict_error(field: forms.BoundField, stored: str) -> forms.ValidationError:
    labels = {str(value): str(label) for value, label in getattr(field.field, "choices", ())}
    return forms.ValidationError(
        f"{field.label} was changed to “{excerpt(labels.get(stored, stored), 300)}” after this page was "
        "loaded. Nothing was saved. Submit again to replace it with your value.",
        "edit_conflict",
    )
