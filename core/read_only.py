"""Running a GET handler so that it changes nothing. Some move a cursor or mark messages as seen."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from rest_framework.request import Request

from core.http import HOLD, ON_SENT

# The value of `request.auth` if another site could have made a browser send the request.
UNVERIFIED_ORIGIN = "unverified_origin"
WRITE_STATEMENT = re.compile(r"\s*(INSERT|UPDATE|DELETE)\b", re.IGNORECASE)


@contextmanager
def forbid_changes(request: Request, error: Exception) -> Iterator[None]:
    """Raise `error` instead of executing an SQL write, and discard the work that `request` has deferred."""

    def check_statement(execute: Callable[..., Any], sql: str, *args: Any) -> Any:
        if WRITE_STATEMENT.match(sql):
            raise error
        return execute(sql, *args)

    try:
        with connection.execute_wrapper(check_statement):
            yield
    finally:
        request.META.pop(HOLD, None)
        request.META.pop(ON_SENT, None)
