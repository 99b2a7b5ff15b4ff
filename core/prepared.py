"""Querysets whose SQL is built once.

Building a query's SQL takes Django several times as long as the database takes to run it. The few queries
behind every request are therefore written as functions of their parameters, and compiled on first use:

    @prepared
    def newest(log_id, *, limit):
        return Message.objects.filter(log=log_id).order_by("-pk")[:limit]

    newest(7, limit=50)  # a list

Positional arguments reach the function as placeholders, so it cannot look at them. Keyword arguments reach
it as they are, and each combination of them is compiled separately.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import datetime
from functools import wraps
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet
from django.db.models.sql import UpdateQuery
from django.db.models.sql.constants import ROW_COUNT

type Update = tuple[QuerySet[Any], Mapping[str, object]]
type Statement = Callable[[Sequence[object]], Any]


class Placeholder(Expression):
    def __init__(self, position: int) -> None:
        super().__init__(Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any]]:
        return "%s", (self,)


def prepared[Row](build: Callable[..., QuerySet[Any, Row]]) -> Callable[..., list[Row]]:
    def compile_select(queryset: Any) -> Statement:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        queryset.query.get_compiler = lambda *args, **kwargs: compiler
        statement = _statement(compiler, lambda: list(queryset._iterable_class(queryset)))
        converters = compiler.get_converters(
            [column for column, _, _ in compiler.select[: compiler.col_count]]
        )
        compiler.get_converters = lambda columns: converters
        return statement

    return _compiled_once(build, compile_select)


def prepared_update(build: Callable[..., Update]) -> Callable[..., int]:
    """The function returns the rows to update and their new values. A call returns how many there were."""

    def compile_update(built: Any) -> Statement:
        queryset, values = built
        query = queryset.query.chain(UpdateQuery)
        query.add_update_values(values)
        compiler = query.get_compiler(DEFAULT_DB_ALIAS)
        return _statement(compiler, lambda: compiler.execute_sql(ROW_COUNT))

    return _compiled_once(build, compile_update)


def _compiled_once(build: Callable[..., Any], compile_: Callable[[Any], Statement]) -> Callable[..., Any]:
    @wraps(build)
    def run(*values: object, **shape: Hashable) -> Any:
        # A compiler belongs to one connection, and so to one thread.
        statements = vars(connections[DEFAULT_DB_ALIAS]).setdefault("prepared_statements", {})
        key = (build, *shape.items())
        if key not in statements:
            statements[key] = compile_(build(*map(Placeholder, range(len(values))), **shape))
        return statements[key](values)

    return run


def _statement(compiler: Any, execute: Callable[[], Any]) -> Statement:
    sql, parameters = compiler.as_sql()
    adapt = compiler.connection.ops.adapt_datetimefield_value

    def run(values: Sequence[object]) -> Any:
        values = [adapt(value) if isinstance(value, datetime) else value for value in values]
        filled = [values[item.position] if isinstance(item, Placeholder) else item for item in parameters]
        compiler.as_sql = lambda: (sql, filled)
        return execute()

    return run
