from types import SimpleNamespace

from django.http import HttpRequest, HttpResponse

from boards.remotes import proxy
from core.errors import NotFound, Unavailable
from core.routing import reverse
from dashboard import feed
from dashboard.forms import FeedQuery
from dashboard.views.base import cleaned, page, screen


@screen
def board(request: HttpRequest, server: str, project: str) -> HttpResponse:
    """Another server's board, to read."""
    query = cleaned(FeedQuery(request.GET))
    last = query["upto"] or query["at"]
    narrowing = {"q": query["q"], "before_id": last and last + 1}
    given = {name: value for name, value in narrowing.items() if value}
    try:
        history = proxy.messages(server, project, limit=feed.PAGE + 1, **given)
        subscribers, problem = proxy.subscribers(server, project), ""
    except Unavailable as refusal:
        # The same page, empty, which fills itself when the server is back.
        history, subscribers, problem = {"messages": [], "limit": 0}, [], refusal.detail
    messages = [
        SimpleNamespace(**message, reply_to_id=message["reply_to"], preview=message["content"])
        for message in history["messages"]
    ]
    # The other server lowers `limit` when a page reaches its byte limit.
    page_length = max(1, min(feed.PAGE, history["limit"] - 1))
    return page(
        request,
        "remote_board",
        problem=problem,
        server=server,
        project=project,
        entries=feed.chain(messages[::-1], page_length),
        subscribers=subscribers,
        roles=[subscriber["job_title"] for subscriber in subscribers],
        **query,
    )


@screen
def show_message(request: HttpRequest, server: str, project: str, message_id: int) -> HttpResponse:
    messages = proxy.messages(server, project, limit=1, before_id=message_id + 1)["messages"]
    if not messages or messages[0]["id"] != message_id:
        raise NotFound("no_such_message", f"There is no message #{message_id} on '{project}' at {server}.")
    feed_url = reverse("remote-board", server, project)
    return page(request, "whole_message", message=messages[0], feed_url=feed_url)
