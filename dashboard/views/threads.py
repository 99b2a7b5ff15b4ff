from django.http import HttpRequest, HttpResponse

from core.errors import NotFound
from core.routing import reverse
from dashboard import feed
from dashboard.forms import FeedQuery, PageQuery
from dashboard.views.base import action, cleaned, page, screen
from threads import actions
from threads.models import Thread
from threads.queries import threads

A_PAGE = 50


def _thread(thread_id: int) -> Thread:
    if thread := threads().filter(pk=thread_id).first():
        return thread
    raise NotFound("no_such_thread", f"There is no thread #{thread_id}.")


@screen
def listing(request: HttpRequest, archived: bool = False) -> HttpResponse:
    number = cleaned(PageQuery(request.GET))["page"] or 1
    matching = threads().filter(archived_at__isnull=not archived)
    found = list(matching[(number - 1) * A_PAGE : number * A_PAGE + 1])
    return page(
        request, "threads", threads=found[:A_PAGE], archived=archived, number=number, has_more=found[A_PAGE:]
    )


@screen
def messages(request: HttpRequest, thread_id: int) -> HttpResponse:
    thread, query = _thread(thread_id), cleaned(FeedQuery(request.GET))
    entries = feed.page(thread.messages.standing(), query["upto"], query["at"])
    return page(
        request, "thread", thread=thread, entries=entries, roles=[], upto=query["upto"], at=query["at"]
    )


@screen
def show_message(request: HttpRequest, thread_id: int, message_id: int) -> HttpResponse:
    if not (message := _thread(thread_id).messages.standing().filter(pk=message_id).first()):
        raise NotFound("no_such_message", f"There is no message #{message_id} in thread #{thread_id}.")
    return page(request, "whole_message", message=message, feed_url=reverse("thread", thread_id))


@action
def archive(request: HttpRequest, thread_id: int) -> None:
    actions.archive(_thread(thread_id))


@action
def unarchive(request: HttpRequest, thread_id: int) -> None:
    actions.unarchive(_thread(thread_id))
