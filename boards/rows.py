"""A board's messages as the API gives them.

The database shapes them: a page holds hundreds, and models and a serializer take ten times as long. It also
gathers a page into one value, since Python's sqlite3 hands the interpreter to another thread at every row.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import orjson
from django.db.models import F, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Cast, Concat, JSONObject, Left, Replace

from boards import log
from boards.models import Board, Message, Subscription
from core import limits
from core.prepared import prepared

type Row = dict[str, Any]
# Both databases spell a time as "2026-03-14 10:32:05.…", in UTC.
CREATED_AT = Concat(
    Replace(Left(Cast("created_at", TextField()), 19), Value(" "), Value("T")),
    Value("Z"),
    output_field=TextField(),
)
SHAPE = JSONObject(
    **{name: F(name) for name in ("id", "session_id", "job_title", "content", "reply_to", "ask")},
    created_at=CREATED_AT,
)


class JSONArrayText(Subquery):
    """The column `item` of all that a subquery finds, as the text of one JSON array."""

    template = "(SELECT '[' || group_concat(item) || ']' FROM (%(subquery)s))"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "(SELECT json_agg(item)::text FROM (%(subquery)s) AS items)"
        return self.as_sql(compiler, connection, template=template)


def get_page_length(board: Board, messages: Callable[[], QuerySet[Message]], limit: int) -> int:
    """Return `limit`, lowered if that many of the first `messages` would exceed `PAGE_BYTES`."""
    if limit * board.max_message_bytes <= limits.PAGE_BYTES:
        return limit
    size_bytes = 0
    for index, content in enumerate(messages().values_list("content", flat=True)[:limit].iterator(16)):
        if (size_bytes := size_bytes + len(content.encode())) > limits.PAGE_BYTES:
            return index
    return limit


def of(board: Board, messages: QuerySet[Message]) -> list[Row]:
    """Oldest first, here and below."""
    return _parsed(board, list(_page(board.pk, messages)))


def one(board: Board, message: Message) -> Row:
    return _parsed(board, _with_id(board.pk, message.pk))[0]


def unread(member: Subscription, limit: int) -> list[Row]:
    limit = get_page_length(member.board, lambda: log.unread(member), limit)
    return _parsed(member.board, _unread(member.board_id, member.agent_id, member.last_read_id, limit=limit))


def newest(board: Board, before_id: int, limit: int) -> list[Row]:
    return _parsed(board, _newest(board.pk, before_id, limit=limit))


def _parsed(board: Board, pages: list[str | None]) -> list[Row]:
    rows = sorted((row for page in pages if page for row in orjson.loads(page)), key=itemgetter("id"))
    for row in rows:
        # SQLite has no booleans.
        row["project"], row["ask"] = board.name, bool(row["ask"])
    return rows


def _page(board_id: int, messages: QuerySet[Message]) -> QuerySet[Board, Any]:
    return Board.objects.filter(pk=board_id).values_list(
        JSONArrayText(messages.values(item=SHAPE)), flat=True
    )


@prepared
def _newest(board_id: int, before_id: int, *, limit: int) -> QuerySet[Board, Any]:
    standing = Message.objects.standing().filter(log=board_id, pk__lt=before_id)
    return _page(board_id, standing.order_by("-pk")[:limit])


@prepared
def _unread(board_id: int, agent_id: int, cursor: int, *, limit: int) -> QuerySet[Board, Any]:
    return _page(board_id, log.unread_after(board_id, agent_id, cursor)[:limit])


@prepared
def _with_id(board_id: int, message_id: int) -> QuerySet[Board, Any]:
    return _page(board_id, Message.objects.filter(pk=message_id))
