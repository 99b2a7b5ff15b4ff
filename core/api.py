"""The shape that every REST route shares."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.db import OperationalError, connection, transaction
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import Forbidden, Invalid, OutcomeUnknownError
from core.idempotency import Attempt
from core.read_only import UNVERIFIED_ORIGIN, forbid_changes

Serializer = serializers.Serializer[Any]
OK = {"ok": True}
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key", location="header", description="A retry with the same key gets the first reply."
)


class OkSerializer(Serializer):
    ok = serializers.BooleanField()


class ErrorSerializer(Serializer):
    detail = serializers.CharField()
    code = serializers.CharField()


def endpoint(
    takes: Serializer | None = None,
    gives: serializers.BaseSerializer[Any] | None = None,
    *,
    status: int = 200,
    atomic: bool = True,
    verbatim: bool = False,
) -> Callable[[Callable[..., Any]], Callable[..., Response]]:
    """Turn `method(self, caller, **arguments)` into a documented, validated, idempotent handler.

    The arguments are the URL's and those that `takes` validated; what the method returns goes through
    `gives`. Both are instances, built once: building a serializer costs more than most requests do.
    With `verbatim`, `gives` only documents a reply that the method has built itself.
    A write runs in one transaction unless `atomic` is off.
    """
    reply = OkSerializer() if gives is None else gives

    def decorate(method: Callable[..., Any]) -> Callable[..., Response]:
        reads = method.__name__ == "get"

        @wraps(method)
        def handle(view: APIView, request: Request, **url_arguments: Any) -> Response:
            raw_body = request.body
            arguments = {} if takes is None else takes.run_validation(_input(request))

            def run() -> Any:
                result = method(view, request.user, **url_arguments, **arguments)
                return result if verbatim else reply.to_representation(result)

            body = _run_read(request, run) if reads else _run_write(request, raw_body, run, atomic)
            return Response(body, status)

        in_query = [] if takes is None or method.__name__ not in ("get", "delete") else [takes]
        return extend_schema(
            request=None if in_query else takes,
            parameters=in_query if reads else [*in_query, IDEMPOTENCY_KEY],
            responses={status: reply, "4XX": ErrorSerializer, 503: ErrorSerializer, 504: ErrorSerializer},
        )(handle)

    return decorate


def _run_read(request: Request, read: Callable[[], Any]) -> Any:
    """Call `read`. It may change state only for a GET request that the caller is known to have sent."""
    error: Exception
    if request.method == "HEAD":
        error = MethodNotAllowed("HEAD", "This request changes state, which HEAD must not. Use GET.")
    elif request.auth == UNVERIFIED_ORIGIN:
        error = Forbidden(
            "origin_not_allowed",
            "This request changes state, and another site could have sent it. "
            "Send it with `Authorization: Bearer KEY`.",
        )
    else:
        return read()
    with forbid_changes(request, error):
        return read()


def _run_write(request: Request, raw_body: bytes, write: Callable[[], Any], atomic: bool) -> Any:
    """Call `write`, at most once for the request's Idempotency-Key."""
    may_have_committed = False

    def run() -> Any:
        nonlocal may_have_committed
        may_have_committed = not atomic
        body = write()
        # PostgreSQL may complete a commit whose connection fails.
        may_have_committed |= connection.vendor == "postgresql"
        return body

    try:
        if key := request.META.get("HTTP_IDEMPOTENCY_KEY"):
            line = f"{request.method} {request.get_full_path()}\n"
            attempt = Attempt(str(request.user.pk), key, line.encode() + raw_body)
            return attempt.run_atomically(run) if atomic else attempt.run(run)
        return transaction.atomic(run)() if atomic else run()
    except OperationalError as error:
        if may_have_committed:
            raise OutcomeUnknownError(f"The database failed during the request: {error}.") from error
        raise


def _input(request: Request) -> dict[str, Any]:
    """The query string and the body as one, since clients differ in where they put a DELETE's arguments."""
    if not isinstance(request.data, dict):
        raise Invalid("invalid", "The body must be a JSON object.")
    return {**request.query_params.dict(), **request.data}
