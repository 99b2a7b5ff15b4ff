from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join

from core.admin import EditableRecordAdmin, RecordAdmin, RecordInline, row_action
from threads import actions, queries
from threads.models import Card, Membership, Repository, Thread, message_ref

HEADLINES_SHOWN = 20
FOR_GOOD = "Its messages are deleted too. This cannot be undone."


class MembershipInline(RecordInline):
    model = Membership
    fields = ["thread", "card", "active", "removed", "unread", "joined_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Membership]:
        return super().get_queryset(request).select_related("thread", "card")


@row_action("Add to the thread again")
def add_again(member: Membership) -> None:
    actions.add_member(member.thread, member.card)


@admin.register(Repository)
class RepositoryAdmin(EditableRecordAdmin):
    list_display = ["path", "retention_days"]
    readonly_fields = ["path"]
    search_fields = ["path"]


@admin.register(Thread)
class ThreadAdmin(RecordAdmin):
    list_display = [
        "ref",
        "subject",
        "path",
        "member_names",
        "private",
        "message_count",
        "last_posted_at",
        "archived_at",
    ]
    list_filter = [("archived_at", admin.EmptyFieldListFilter), "private", "repository"]
    search_fields = ["subject", "path", "readers__card__name"]
    fields = ["subject", "path", "repository", "creator", "private", "archived_at", "latest_headlines"]
    inlines = [MembershipInline]
    actions = [
        row_action("Archive")(actions.archive),
        row_action("Unarchive")(actions.unarchive),
        row_action("Delete", FOR_GOOD)(actions.delete),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Thread]:
        return queries.threads()

    @admin.display(description="Members")
    def member_names(self, thread: Any) -> str:
        return ", ".join(map(str, thread.current_members))

    @admin.display
    def latest_headlines(self, thread: Thread) -> str:
        latest = queries.history(thread, HEADLINES_SHOWN).messages
        rows = ((message_ref(message), message.job_title, message.subject) for message in latest)
        return format_html_join("", "<div>{} {}: {}</div>", rows)


@admin.register(Membership)
class MembershipAdmin(RecordAdmin):
    list_display = ["card", "thread", "active", "removed", "unread", "joined_at"]
    list_filter = ["active", "removed", "thread__repository"]
    list_select_related = ["card", "thread"]
    search_fields = ["card__name", "thread__subject"]
    actions = [
        row_action("Remove from the thread", "It cannot rejoin by itself.")(actions.remove_member),
        add_again,
    ]


@admin.register(Card)
class CardAdmin(RecordAdmin):
    list_display = ["name", "repository", "owner", "state", "description", "released_at"]
    list_filter = [
        ("released_at", admin.EmptyFieldListFilter),
        ("owner", admin.EmptyFieldListFilter),
        "repository",
    ]
    list_select_related = ["repository", "owner"]
    search_fields = ["name", "description", "owner__session_id"]
    inlines = [MembershipInline]
    actions = [row_action("Free the name", "It leaves all its threads, and loses its mail.")(actions.release)]
