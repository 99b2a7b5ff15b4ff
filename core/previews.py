"""Lists of rows whose text may be 256 KiB each load only the start of it."""

from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Left

PREVIEW_CHARACTERS = 6000


def load_previews(queryset: QuerySet[Any], field_name: str = "content") -> QuerySet[Any]:
    """Defer `field_name`, and annotate `preview`: its start, with one extra character to show truncation."""
    return queryset.defer(field_name).annotate(preview=Left(field_name, PREVIEW_CHARACTERS + 1))
