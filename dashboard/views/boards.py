from typing import Any

from django.http import HttpRequest, HttpResponse

from boards import actions, queries
from boards.access import message_on
from boards.models import Board
from core.routing import reverse
from dashboard import feed
from dashboard.forms import FeedQuery, PostForm
from dashboard.views.base import Done, action, cleaned, page, screen
from tasks.queries import tasks_on


def board_page(request: HttpRequest, template: str, board: Board, **context: Any) -> HttpResponse:
    """A page under the board's heading and tabs."""
    return page(request, template, board=board, open_tasks=tasks_on(board).open().count(), **context)


@screen
def messages(request: HttpRequest, name: str) -> HttpResponse:
    board, query = queries.board_named(name), cleaned(FeedQuery(request.GET))
    members = list(board.members)
    entries = feed.page(queries.history(board, q=query["q"]), query["upto"], query["at"])
    feed.add_readers(entries, members)
    roles = [member.job_title for member in members]
    return board_page(request, "board", board, entries=entries, members=members, roles=roles, **query)


@screen
def message(request: HttpRequest, name: str, message_id: int) -> HttpResponse:
    board = queries.board_named(name)
    shown = message_on(board, message_id)
    return board_page(
        request,
        "message",
        board,
        message=shown,
        receipts=queries.receipts(board, shown),
        roles=[member.job_title for member in board.members],
    )


@action
def post(request: HttpRequest, name: str) -> Done:
    posted = actions.post(queries.board_named(name), None, **cleaned(PostForm(request.POST)))
    return Done("", posted.warnings, reverse("board", name) if "show_latest" in request.POST else "")


@action
def delete_message(request: HttpRequest, name: str, message_id: int) -> Done:
    board = queries.board_named(name)
    actions.delete_message(board, message_on(board, message_id))
    return Done(f"Deleted message #{message_id}.")


@action
def set_paused(request: HttpRequest, name: str, paused: bool) -> None:
    actions.set_paused(queries.board_named(name), paused)


@action
def delete(request: HttpRequest, name: str) -> Done:
    board = queries.board_named(name)
    # Only a question that named the running team sends `force`.
    actions.delete_board(board, force="force" in request.POST)
    return Done(f"Deleted project '{board}'.", location=reverse("home"))
