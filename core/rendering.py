"""How replies and errors leave the REST API."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import orjson
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent
from django.db import OperationalError
from django.http import HttpRequest, JsonResponse
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import JSONRenderer

from coral_board.text import printable
from core.errors import Invalid, Refused, RequestTooLargeError, Unavailable

logger = logging.getLogger(__name__)
# How JSON spells the ASCII characters that are not printable.
SUSPECTS = (b"\\u", b"\\r", b"\\b", b"\\f", b"\x7f")


class PrintableJSONRenderer(JSONRenderer):
    """Text is stored as sent. What could drive a terminal or reorder a line is removed here."""

    def render(self, data: Any, *args: Any, **kwargs: Any) -> bytes:
        rendered = orjson.dumps(data)
        is_plain = (rendered.isascii() or rendered.decode().isprintable()) and not any(
            suspect in rendered for suspect in SUSPECTS
        )
        return rendered if is_plain else orjson.dumps(_printable(data))


class JSONWhateverIsAccepted(DefaultContentNegotiation):
    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> tuple[Any, str]:
        return renderers[0], renderers[0].media_type


def _printable(value: Any) -> Any:
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_printable(item) for item in value]
    return value


def error_response(error: Refused) -> JsonResponse:
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
    body = {"detail": printable(error.detail), "code": error.code}
    return JsonResponse(body, status=error.status, headers=headers)


def no_such_route(request: HttpRequest) -> JsonResponse:
    detail = (
        "No such route. Routes have no trailing slash, a slash in a name is %2F, and /api/schema lists them."
    )
    return JsonResponse({"detail": detail, "code": "no_such_route"}, status=404)


def handle_exception(error: Exception, context: Mapping[str, Any]) -> JsonResponse | None:
    refusal = _as_refusal(error)
    return error_response(refusal) if refusal else None


def _as_refusal(error: Exception) -> Refused | None:
    match error:
        case Refused():
            return error
        case exceptions.ValidationError():
            problems = list(_problems(error.detail))
            return Invalid(problems[0][1], " ".join(text for text, _ in problems[:5]))
        case exceptions.APIException():
            refusal = Refused(error.default_code, str(error.detail))
            refusal.status = error.status_code
            return refusal
        case RequestDataTooBig() | TooManyFieldsSent():
            return RequestTooLargeError()
        case RecursionError():
            return Invalid("parse_error", "The JSON is nested too deeply.")
        case OperationalError():
            logger.warning("The database refused a request: %s", error)
            return Unavailable("database_unavailable", f"Nothing was changed, as the database says: {error}.")
    return None


def _problems(detail: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Flatten DRF's nested errors to sentences such as `agents.0.name: …`, each with its code."""
    if isinstance(detail, exceptions.ErrorDetail):
        field = path.removesuffix("non_field_errors").strip(".")
        yield f"{field}: {detail}" if field else str(detail), detail.code or "invalid"
        return
    for key, item in detail.items() if isinstance(detail, dict) else enumerate(detail):
        is_message = isinstance(key, int) and isinstance(item, str)
        yield from _problems(item, path if is_message else f"{path}.{key}")
