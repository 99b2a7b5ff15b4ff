"""What every app's admin is built from. Rows change through actions, never by a bare save or delete."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.contrib.admin.views.main import ChangeList
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django_celery_beat import admin as beat

from core.errors import Refused
from core.forms import ChangedFieldsMixin
from core.models import StoredReply

NAMED_IN_A_QUESTION = 50


class ReadOnly:
    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


class ChangedFieldsAdmin(admin.ModelAdmin[Any]):
    """Saves only the fields that the operator edited. Every model admin derives from it."""

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class = super().get_form(request, obj, change, **kwargs)
        if issubclass(form_class, ChangedFieldsMixin):
            return form_class
        return type(form_class.__name__, (ChangedFieldsMixin, form_class), {})

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.save(update_fields=form.changed_data if change else None)


class DeferringChangeList(ChangeList):
    model_admin: RecordAdmin

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Any]:
        return super().get_queryset(request, exclude_parameters).defer(*self.model_admin.list_deferred_fields)


class RecordAdmin(ReadOnly, ChangedFieldsAdmin):
    show_full_result_count = False
    # Text fields of up to 256 KiB, which the list and its actions do not load.
    list_deferred_fields: Sequence[str] = ()

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return DeferringChangeList

    # Django bounds the number in a lookup by id, but not by foreign key, and SQLite overflows.
    def get_object(self, *args: Any, **kwargs: Any) -> Any:
        with suppress(OverflowError):
            return super().get_object(*args, **kwargs)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        try:
            return super().get_changelist_instance(request)
        except OverflowError as error:
            raise IncorrectLookupParameters from error


class RecordInline(ReadOnly, admin.TabularInline[Any, Any]):
    show_change_link = True


class EditableRecordAdmin(RecordAdmin):
    """For rows of which a few fields can be changed."""

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True


def row_action(description: str, warning: str = "") -> Callable[[Callable[[Any], object]], Any]:
    """Make an admin action of a function of one row. With a warning, it asks first.

    It runs in no transaction, so it may be a terminal job. One row's refusal does not stop the others.
    """

    def decorate(step: Callable[[Any], object]) -> Any:
        def run(model_admin: Any, request: HttpRequest, queryset: QuerySet[Any]) -> HttpResponse | None:
            if warning and "confirmed" not in request.POST:
                question = {"title": f"{description}?", "warning": warning, "opts": model_admin.opts}
                rows = {"rows": queryset[:NAMED_IN_A_QUESTION], "count": queryset.count()}
                context = {**model_admin.admin_site.each_context(request), **question, **rows}
                return TemplateResponse(request, "admin/confirm_action.html", context)
            done = 0
            for row in queryset:
                try:
                    step(row)
                    done += 1
                except Refused as refusal:
                    messages.error(request, f"{row}: {refusal}")
            if done:
                messages.success(request, f"{description}: {done} done.")
            return None

        run.__name__ = step.__name__
        return admin.action(description=description)(run)

    return decorate


def link_to_rows(model: type[Model], **lookup: object) -> SafeString:
    """For a relation that is too long to be an inline."""
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist", query=lookup)
    return format_html('<a href="{}">{}</a>', url, str(model._meta.verbose_name_plural).capitalize())


@admin.register(StoredReply)
class StoredReplyAdmin(RecordAdmin):
    list_display = ["key", "caller", "created_at"]
    list_filter = ["created_at"]
    search_fields = ["key"]
    list_deferred_fields = ["body"]
    # A reply may hold a token.
    exclude = ["body"]


# Beat's schedule comes from the code, and every promise leans on a sweep, so it is not for editing.
admin.site.unregister(
    [beat.PeriodicTask, beat.IntervalSchedule, beat.CrontabSchedule, beat.SolarSchedule, beat.ClockedSchedule]
)


@admin.register(beat.PeriodicTask)
class SweepAdmin(RecordAdmin):
    list_display = ["name", "sweeps", "last_run_at", "total_run_count"]
    fields = ["name", "sweeps", "last_run_at", "total_run_count"]
    search_fields = ["name", "args"]
    ordering = ["interval__every", "name"]

    def sweeps(self, entry: beat.PeriodicTask) -> str:
        return ", ".join(json.loads(entry.args))
