from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from agents import alerts, credentials
from agents.models import Agent, AgentCli, Alert, Credential, Delivery, Notice, StateChange
from agents.outbox import raise_notice, renew_wake_budget, withdraw_notices
from agents.outbox.kinds import KINDS
from core.admin import ChangedFieldsAdmin, RecordAdmin, RecordInline, link_to_rows, row_action
from core.errors import Conflict
from core.routing import reverse
from core.text import excerpt

BY_AGENT = ["agent__name", "agent__session_id"]
REVOKING = "Whoever holds it is shut out at once. A launched agent gets a new token when it is restarted."


class OpenNotices(RecordInline):
    model = Notice
    verbose_name_plural = "open notices"
    fields = ["kind", "key", "status", "attempts", "raised_at", "due_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Notice]:
        return Notice.objects.open()


class OpenAlerts(RecordInline):
    model = Alert
    verbose_name_plural = "open alerts"
    fields = ["kind", "raised_at", "dismissed_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Alert]:
        return Alert.objects.filter(cleared_at=None)


@row_action("Release held mail")
def release(agent: Agent) -> None:
    renew_wake_budget(agent)


@row_action("Revoke token", REVOKING)
def revoke_token(agent: Agent) -> None:
    credentials.revoke(agent.credentials.all())


@admin.register(Agent)
class AgentAdmin(RecordAdmin):
    list_display: list[Any] = ["__str__", "state", "state_since", "status_line", "held_reason"]
    list_filter = ["state", "origin", "agent_type", ("retired_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "session_id", "status_line", "working_dir"]
    fieldsets = [
        (
            None,
            {"fields": ["name", "session_id", "origin", "agent_type", "created_at", "retired_at", "history"]},
        ),
        ("State", {"fields": ["state", "state_since", "evidence", "status_line", "goal", "waiting"]}),
        ("Failures", {"fields": ["failure", "failures_in_a_row", "resumes_at"]}),
        ("Delivery", {"fields": ["held_reason", "held_since", "peer_wakes", "typed_line", "last_hook_at"]}),
        ("Terminal", {"fields": ["working_dir", "tmux_socket", "pane", "process", "conversation_id"]}),
    ]
    inlines = [OpenNotices, OpenAlerts]
    # The apps above add their own.
    actions: list[Any] = [release, revoke_token]

    def view_on_site(self, agent: Agent) -> str:
        return reverse("agent", agent.pk)

    def history(self, agent: Agent) -> str:
        links = (link_to_rows(model, agent=agent.pk) for model in (Delivery, StateChange, Notice, Credential))
        return format_html("{} · {} · {} · {}", *links)


@admin.register(StateChange)
class StateChangeAdmin(RecordAdmin):
    list_display = ["at", "agent", "state", "evidence"]
    list_filter = ["state", "at"]
    search_fields = [*BY_AGENT, "evidence"]


@admin.register(AgentCli)
class AgentCliAdmin(ChangedFieldsAdmin):
    list_display = ["name", "command", "empty_line", "busy"]
    search_fields = ["name", "command"]


@row_action("Dismiss")
def dismiss(alert: Alert) -> None:
    alerts.dismiss(Alert.objects.filter(pk=alert.pk))


@admin.register(Alert)
class AlertAdmin(RecordAdmin):
    list_display = ["summary", "kind", "agent", "raised_at", "dismissed_at", "cleared_at"]
    list_filter = ["kind", ("cleared_at", admin.EmptyFieldListFilter), "raised_at"]
    list_select_related = ["agent"]
    search_fields = ["text", *BY_AGENT]
    actions = [dismiss]

    def summary(self, alert: Alert) -> str:
        return excerpt(alert.text)


@row_action("Revoke", REVOKING)
def revoke(credential: Credential) -> None:
    credentials.revoke(Credential.objects.filter(pk=credential.pk))


@admin.register(Credential)
class CredentialAdmin(RecordAdmin):
    list_display = ["__str__", "agent", "created_at", "revoked_at"]
    list_filter = ["kind", ("revoked_at", admin.EmptyFieldListFilter)]
    list_select_related = ["agent"]
    search_fields = BY_AGENT
    exclude = ["digest"]
    actions = [revoke]


@row_action("Tell the agent again")
def raise_again(notice: Notice) -> None:
    if notice.status == Notice.Status.DONE:
        raise Conflict("notice_done", "It is done, so there is nothing left to tell.")
    if notice.kind not in KINDS:
        raise Conflict(
            "unknown_kind", f"This release has no notice kind '{notice.kind}'. Withdraw the notice."
        )
    raise_notice(notice.agent, notice.kind, notice.key)


@row_action("Withdraw", "The agent is not told. Unread messages stay unread.")
def withdraw(notice: Notice) -> None:
    withdraw_notices(pk=notice.pk)
    alerts.clear(kind="ignored", key=notice.pk)


@admin.register(Notice)
class NoticeAdmin(RecordAdmin):
    list_display = ["kind", "key", "agent", "status", "attempts", "raised_at", "due_at", "agent__held_reason"]
    list_filter = ["status", "kind"]
    search_fields = [*BY_AGENT, "key"]
    actions = [raise_again, withdraw]


@admin.register(Delivery)
class DeliveryAdmin(RecordAdmin):
    list_display = ["at", "agent", "cause", "hook"]
    list_filter = ["hook", "at"]
    search_fields = [*BY_AGENT, "cause"]
