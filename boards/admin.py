from collections.abc import Callable
from functools import partial
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from agents.admin import AgentAdmin
from agents.models import Agent
from boards import actions, log, queries
from boards.actions.boards import check_board_name
from boards.actions.subscriptions import check_role
from boards.actions.waits import expire
from boards.models import Board, Log, Mention, Message, ReadMark, Subscription, Wait
from core.admin import EditableRecordAdmin, RecordAdmin, RecordInline, link_to_rows, row_action
from core.errors import Conflict, Refused
from core.previews import load_previews
from core.text import excerpt, fold, validate_name


def checked_name(name: str, check: Callable[[str], None]) -> str:
    validate_name(name)
    try:
        check(name)
    except Refused as refusal:
        raise forms.ValidationError(refusal.detail, refusal.code) from None
    return name


@admin.display(description="Board")
def board_of_agent(agent: Agent) -> Board | None:
    """Two teams may each have a QA Engineer."""
    member = queries.subscription_of(agent)
    return member.board if member else None


AgentAdmin.list_display.insert(1, board_of_agent)


class BoardForm(forms.ModelForm[Board]):
    def clean_name(self) -> str:
        name = checked_name(self.cleaned_data["name"], check_board_name)
        if Board.objects.filter(folded_name=fold(name)).exists():
            raise forms.ValidationError("There is a board of this name already.")
        return name


class Subscribers(RecordInline):
    model = Subscription
    fields = ["agent", "active", "is_orchestrator", "receive_mode", "unread"]


@row_action("Pause reads")
def pause(board: Board) -> None:
    actions.set_paused(board, True)


@row_action("Resume reads")
def resume(board: Board) -> None:
    actions.set_paused(board, False)


@row_action(
    "Delete project", "Its messages and tasks go too, and its launched agents end. It cannot be undone."
)
def delete_board(board: Board) -> None:
    actions.delete_board(board, force=True)


@admin.register(Board)
class BoardAdmin(EditableRecordAdmin):
    form = BoardForm
    list_display = ["name", "subscribers", "message_count", "paused", "last_posted_at"]
    list_filter = ["paused", "last_posted_at"]
    search_fields = ["name"]
    inlines = [Subscribers]
    actions = [pause, resume, delete_board]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def get_queryset(self, request: HttpRequest) -> QuerySet[Board]:
        return queries.boards()

    def get_fields(self, request: HttpRequest, obj: Board | None = None) -> list[Any]:
        return [*(self.get_readonly_fields(request, obj) or ["name"]), "paused"]

    def get_readonly_fields(self, request: HttpRequest, obj: Board | None = None) -> list[str]:
        return ["name", "creator", "created_at", "last_posted_at", "message_count", "history"] if obj else []

    def view_on_site(self, board: Board) -> str:
        return board.get_absolute_url()

    def save_model(self, request: HttpRequest, obj: Board, form: Any, change: bool) -> None:
        if not change:
            obj.pk = actions.create_board(obj.name).pk
        if "paused" in form.changed_data:
            actions.set_paused(obj, obj.paused)

    @admin.display(ordering="subscriber_count")
    def subscribers(self, board: Any) -> int:
        return board.subscriber_count

    def history(self, board: Board) -> str:
        return link_to_rows(Message, log=board.pk)


class SubscriptionForm(forms.ModelForm[Subscription]):
    def clean_job_title(self) -> str:
        return checked_name(self.cleaned_data["job_title"], partial(check_role, member=self.instance))


def _on_its_board(member: Subscription) -> Subscription:
    if not member.active:
        raise Conflict("not_subscribed", f"It has left '{member.board}'.")
    return member


@row_action("Make orchestrator")
def make_orchestrator(member: Subscription) -> None:
    actions.make_orchestrator(_on_its_board(member))


@row_action("Mark all as read", "The agent is never handed these messages.")
def mark_all_read(member: Subscription) -> None:
    log.advance(member, member.board.messages.order_by("-pk").values_list("pk", flat=True).first() or 0)


@row_action("Remove from the board", "Its open tasks go back to the queue, and its wait ends.")
def unsubscribe(member: Subscription) -> None:
    actions.unsubscribe(_on_its_board(member))


@admin.register(Subscription)
class SubscriptionAdmin(EditableRecordAdmin):
    form = SubscriptionForm
    list_display = [
        "job_title",
        "board",
        "agent__state",
        "unread",
        "receive_mode",
        "is_orchestrator",
        "active",
    ]
    list_filter = ["active", "board", "receive_mode", "is_orchestrator"]
    list_select_related = ["board", "agent"]
    search_fields = ["job_title", "agent__session_id", "board__name"]
    readonly_fields = [
        "board",
        "agent",
        "active",
        "is_orchestrator",
        "subscribed_at",
        "last_read_id",
        "unread",
    ]
    fields = ["job_title", "receive_mode", *readonly_fields]
    actions = [make_orchestrator, mark_all_read, unsubscribe]

    def has_change_permission(self, request: HttpRequest, obj: Subscription | None = None) -> bool:
        return not obj or obj.active

    def save_model(self, request: HttpRequest, obj: Subscription, form: Any, change: bool) -> None:
        if changes := form.changed_values:
            actions.subscribe(obj.agent, obj.board.name, obj.job_title, changes.get("receive_mode"))


def _board_of(message: Message) -> Board:
    if board := Board.objects.filter(pk=message.log_id).first():
        return board
    raise Conflict("in_a_thread", "It is in a thread, which can only be deleted whole.")


@row_action("Withdraw", "Agents that have read it are woken, and told to disregard it.")
def retract(message: Message) -> None:
    actions.retract(_board_of(message), message)


@row_action("Delete message", "Agents that have read it are not told. This cannot be undone.")
def delete_message(message: Message) -> None:
    actions.delete_message(_board_of(message), message)


class Mentions(RecordInline):
    model = Mention


@admin.register(Message)
class MessageAdmin(RecordAdmin):
    list_display = ["id", "created_at", "place", "job_title", "text", "ask"]
    list_filter = ["ask", "to_operator", "quiet", ("retracted_at", admin.EmptyFieldListFilter), "created_at"]
    list_select_related = ["log__board"]
    search_fields = ["content", "subject", "job_title"]
    inlines = [Mentions]
    actions = [retract, delete_message]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Message]:
        return load_previews(super().get_queryset(request))

    @admin.display(description="Board")
    def place(self, message: Message) -> object:
        return getattr(message.log, "board", "(a thread)")

    def text(self, message: Any) -> str:
        return excerpt(message.subject or message.preview, 90)


@row_action("End the wait now")
def end_wait(wait: Wait) -> None:
    """As if it had expired, so that the waiter is woken and told."""
    expire(wait)


@admin.register(Wait)
class WaitAdmin(RecordAdmin):
    list_display = ["subscription", "subscription__board", "target", "started_at", "expires_at", "outcome"]
    list_filter = ["outcome", "subscription__board"]
    list_select_related = ["subscription__board", "teammate"]
    search_fields = ["subscription__job_title", "key"]
    actions = [end_wait]


@admin.register(Mention)
class MentionAdmin(RecordAdmin):
    list_display = ["message", "subscription", "subscription__board", "wakes", "named"]
    list_filter = ["wakes", "named", "subscription__board"]
    list_select_related = ["message", "subscription__board"]
    list_deferred_fields = ["message__content"]
    search_fields = ["subscription__job_title"]


@admin.register(ReadMark)
class ReadMarkAdmin(RecordAdmin):
    list_display = ["message", "agent"]
    list_select_related = ["message", "agent"]
    list_deferred_fields = ["message__content"]
    search_fields = ["agent__name", "agent__session_id"]


@admin.register(Log)
class LogAdmin(RecordAdmin):
    list_display = ["__str__", "board", "message_count", "last_seq", "last_posted_at"]
    list_filter = ["last_posted_at"]
    search_fields = ["board__name"]
    list_select_related = ["board"]
    readonly_fields = ["message_count", "last_seq", "created_at", "last_posted_at", "history"]

    def history(self, shown: Log) -> str:
        return link_to_rows(Message, log=shown.pk)
