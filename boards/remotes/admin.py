from django.contrib import admin

from agents.admin import BY_AGENT
from boards.models import Confirmation, Guest, Invite, RelayedNotice, RemoteSubscription
from boards.remotes.actions import home, invites
from core.admin import RecordAdmin, RecordInline, row_action

BY_REMOTE = ["subscription__job_title", "subscription__project", "subscription__remote_server"]


@row_action("Revoke", "The agents that came by these invites are removed from their boards.")
def revoke(invite: Invite) -> None:
    invites.revoke_invite(invite)


@row_action("Stop following", "These agents are no longer woken for their remote boards.")
def unregister(remote: RemoteSubscription) -> None:
    home.unregister(remote.agent)


class Guests(RecordInline):
    model = Guest


@admin.register(Invite)
class InviteAdmin(RecordAdmin):
    list_display = ["id", "board", "note", "credential__created_at", "credential__revoked_at"]
    list_filter = [("credential__revoked_at", admin.EmptyFieldListFilter), "board"]
    list_select_related = ["board", "credential"]
    search_fields = ["note", "board__name"]
    inlines = [Guests]
    actions = [revoke]


@admin.register(Guest)
class GuestAdmin(RecordAdmin):
    list_display = ["agent", "invite", "agent__state", "reported_at"]
    list_filter = ["agent__state", "invite__board"]
    list_select_related = ["agent", "invite__board"]
    search_fields = [*BY_AGENT, "invite__note"]


@admin.register(RemoteSubscription)
class RemoteSubscriptionAdmin(RecordAdmin):
    list_display = ["agent", "project", "remote_server", "problem", "failing_since", "ended_at"]
    list_filter = ["remote_server", ("problem", admin.EmptyFieldListFilter)]
    search_fields = [*BY_AGENT, "project", "remote_server"]
    actions = [unregister]


@admin.register(RelayedNotice)
class RelayedNoticeAdmin(RecordAdmin):
    list_display = ["subscription", "remote_id", "version", "is_mail", "received"]
    list_filter = ["is_mail", "received"]
    search_fields = [*BY_REMOTE, "text"]


@admin.register(Confirmation)
class ConfirmationAdmin(RecordAdmin):
    list_display = ["subscription", "event"]
    list_filter = ["event"]
    search_fields = BY_REMOTE
