from typing import Any

from rest_framework.views import APIView

from agents.auth import OPERATOR_OR_AGENT
from agents.callers import Caller
from boards.api.common import SessionSerializer
from boards.queries import board_named, member_named
from core.api import OK, endpoint
from core.errors import NotFound
from core.routing import path
from health import actions, queries, serializers
from health.access import board_to_oversee
from health.report import report_on


class OverseerView(APIView):
    admits = OPERATOR_OR_AGENT


class Health(OverseerView):
    @endpoint(SessionSerializer(), serializers.HealthReportSerializer())
    def get(self, caller: Caller, project: str, session_id: str | None) -> Any:
        """The health check as it stands. Nothing is sent."""
        return report_on(board_to_oversee(caller, project, session_id))


class Send(OverseerView):
    @endpoint(SessionSerializer(), serializers.SentSerializer())
    def post(self, caller: Caller, project: str, session_id: str | None) -> Any:
        """Send the check to its recipient now."""
        return {**OK, "recipient": actions.send_check(board_to_oversee(caller, project, session_id))}


class Acknowledge(OverseerView):
    @endpoint(serializers.AckItemSerializer(), serializers.ItemSerializer())
    def post(self, caller: Caller, project: str, session_id: str | None, item: str) -> Any:
        """Keep an item out of the check until its facts change."""
        return actions.ack(board_to_oversee(caller, project, session_id), item)


class Peek(OverseerView):
    @endpoint(serializers.PeekQuerySerializer(), serializers.PeekSerializer())
    def get(self, caller: Caller, project: str, session_id: str | None, agent: str, lines: int) -> Any:
        """The last lines of a member's terminal."""
        member = member_named(board_to_oversee(caller, project, session_id), agent)
        return {"agent": member, "state": member.agent.state, "lines": actions.peek(member, lines)}


class BoardSettings(APIView):
    @endpoint(gives=serializers.BoardSettingsSerializer())
    def get(self, caller: Caller, project: str) -> Any:
        """The team's health check and automatic rules."""
        return queries.settings_of(board_named(project))

    @endpoint(serializers.BoardSettingsSerializer(), serializers.BoardSettingsSerializer())
    def put(self, caller: Caller, project: str, **fields: Any) -> Any:
        """Change the settings that are given, and keep the others."""
        board = board_named(project)
        if "recipient" in fields:
            fields["recipient"] = member_named(board, name) if (name := fields["recipient"]) else None
        return actions.change_settings(board, **fields)


class ServerSettings(APIView):
    @endpoint(gives=serializers.ServerSettingsSerializer())
    def get(self, caller: Caller) -> Any:
        """The settings for all teams."""
        return {"health_checks": queries.master_is_on()}

    @endpoint(serializers.ServerSettingsSerializer(), serializers.ServerSettingsSerializer())
    def put(self, caller: Caller, health_checks: bool) -> Any:
        """A change takes effect at once."""
        return {"health_checks": actions.set_master(health_checks).on}


class StandingReminder(APIView):
    @endpoint(serializers.SetReminderSerializer(), serializers.ReminderSerializer())
    def post(self, caller: Caller, project: str, session_id: str, **fields: Any) -> Any:
        """Send an agent this instruction at this interval, in place of any earlier one."""
        return actions.set_reminder(member_named(board_named(project), session_id), **fields)

    @endpoint(serializers.RemindedSerializer(), serializers.ReminderSerializer())
    def get(self, caller: Caller, project: str, session_id: str) -> Any:
        """An agent's reminder."""
        if reminder := queries.reminder_of(member_named(board_named(project), session_id)):
            return reminder
        raise _no_reminder(session_id)

    @endpoint(serializers.RemindedSerializer())
    def delete(self, caller: Caller, project: str, session_id: str) -> Any:
        """Remove an agent's reminder."""
        if actions.remove_reminder(member_named(board_named(project), session_id)):
            return OK
        raise _no_reminder(session_id)


def _no_reminder(name: str) -> NotFound:
    return NotFound("no_reminder", f"'{name}' has no reminder.")


urlpatterns = [
    path("settings", ServerSettings.as_view()),
    path("board/<name:project>/settings", BoardSettings.as_view()),
    path("board/<name:project>/health", Health.as_view()),
    path("board/<name:project>/health/send", Send.as_view()),
    path("board/<name:project>/health/ack", Acknowledge.as_view()),
    path("board/<name:project>/peek", Peek.as_view()),
    path("board/<name:project>/reminder", StandingReminder.as_view()),
]
