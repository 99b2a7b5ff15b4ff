"""Rules for the text that users give Coral."""

import unicodedata
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.utils.text import Truncator

from coral_board.text import printable
from core import limits


def fold(name: str) -> str:
    """The form in which names are compared: without regard to case or Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", name).casefold())


def span(elapsed: timedelta) -> str:
    """A length of time in its largest whole unit, such as `5m`."""
    seconds = max(0, int(elapsed.total_seconds()))
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def validate_line(value: str) -> None:
    if printable(value) != value or "\t" in value or len(f"{value}.".splitlines()) > 1:
        raise ValidationError("Use one line, without control characters.", code="not_one_line")


def validate_name(value: str) -> None:
    if not value.strip():
        raise ValidationError("A name cannot be blank.", code="blank")
    if len(value) > limits.NAME_CHARACTERS:
        raise ValidationError(
            f"A name has at most {limits.NAME_CHARACTERS} characters.", code="name_too_long"
        )
    validate_line(value)


def validate_body(value: str) -> None:
    if len(value.encode(errors="replace")) > limits.BODY_BYTES:
        raise ValidationError(
            f"A body has at most {limits.BODY_BYTES // 1024} KiB. Put long text in a file and send its path.",
            code="body_too_large",
        )


def excerpt(text: str, length: int = 120) -> str:
    """The start of a text, on one line."""
    return Truncator(" ".join(printable(text[: length * 10]).split())).chars(length)
