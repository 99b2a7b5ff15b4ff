from typing import Any

from rest_framework import serializers
from rest_framework.views import APIView

from agents.auth import AGENT_ONLY, OPERATOR_OR_AGENT
from agents.callers import Caller
from agents.models import Agent, Notice, State
from agents.outbox import printing, renew_wake_budget
from agents.queries import agent_by_id
from boards.api.common import SessionSerializer
from boards.queries import board_named, subscription_of
from core.api import OK, OkSerializer, Serializer, endpoint
from core.routing import path
from teams import actions, queries
from teams.briefing import briefing
from teams.files import team_file
from teams.models import RolePreset
from teams.specs import AgentSpec, SoloSpec, TeamSpec


class LaunchedSerializer(Serializer):
    name = serializers.CharField()
    session_id = serializers.CharField()
    session_name = serializers.CharField(source="session_id")


class LaunchedTeamSerializer(OkSerializer):
    board = serializers.CharField()
    agents = LaunchedSerializer(many=True)


class HeldSerializer(Serializer):
    kind = serializers.CharField()
    status = serializers.ChoiceField(Notice.Status.choices)
    due_at = serializers.DateTimeField()


class LiveSerializer(LaunchedSerializer):
    board = serializers.SerializerMethodField()
    agent_type = serializers.CharField()
    state = serializers.ChoiceField(State.choices)
    state_since = serializers.DateTimeField()
    evidence = serializers.CharField()
    status_line = serializers.CharField()
    goal = serializers.CharField()
    resumes_at = serializers.DateTimeField(allow_null=True)
    held = HeldSerializer(many=True, source="open_notices")
    held_reason = serializers.CharField()
    working_dir = serializers.CharField()
    tmux_socket = serializers.CharField()
    pane = serializers.CharField()

    def get_board(self, agent: Any) -> str | None:
        return agent.on_board[0].board.name if agent.on_board else None


class EndedSerializer(OkSerializer):
    kept_worktrees = serializers.ListField(child=serializers.CharField())


class RestartSerializer(Serializer):
    fresh = serializers.BooleanField(default=False, help_text="Begin a new conversation.")


class TeamFileSerializer(Serializer):
    toml = serializers.CharField()


class PresetSerializer(serializers.ModelSerializer[RolePreset]):
    class Meta:
        model = RolePreset
        fields = ["name", "summary", "prompt"]


class MeSerializer(Serializer):
    session_id = serializers.CharField()
    project = serializers.CharField(allow_null=True)
    job_title = serializers.CharField(allow_null=True)


class BriefingSerializer(MeSerializer):
    text = serializers.CharField()
    details = serializers.CharField(help_text="What Coral had yet to tell the agent.")
    ticket = serializers.CharField(allow_null=True, help_text="With `peek`: what confirms the details.")


class BriefingRequestSerializer(SessionSerializer):
    peek = serializers.BooleanField(default=False, help_text="The details stay open until confirmed.")


class BriefingConfirmationSerializer(Serializer):
    ticket = serializers.CharField()


class LaunchTeam(APIView):
    @endpoint(TeamSpec(), LaunchedTeamSerializer(), atomic=False)
    def post(self, caller: Caller, **spec: Any) -> Any:
        """Launch a team: every agent, or none."""
        agents = Agent.objects.filter(pk__in=actions.launch_team(**spec)).order_by("pk")
        return {**OK, "board": board_named(spec["board_name"]).name, "agents": agents}


class LaunchSolo(APIView):
    @endpoint(SoloSpec(), LaunchedSerializer(), atomic=False)
    def post(self, caller: Caller, **spec: Any) -> Any:
        """Launch one agent, on no board."""
        return Agent.objects.get(pk=actions.launch_solo(**spec))


class Presets(APIView):
    @endpoint(gives=PresetSerializer(many=True))
    def get(self, caller: Caller) -> Any:
        """The preset roles."""
        return RolePreset.objects.all()


class Live(APIView):
    @endpoint(gives=LiveSerializer(many=True))
    def get(self, caller: Caller) -> Any:
        """Every agent with its state, and what is held for it and why."""
        return queries.live_agents()


def _agent_ids(session_id: str | None = None, board: str | None = None) -> list[int]:
    if board is None:
        return [queries.seat_of(session_id or "").agent_id]
    return list(queries.team_on(board).seats.values_list("agent", flat=True))


class Sleep(APIView):
    @endpoint(atomic=False)
    def post(self, caller: Caller, **target: str) -> Any:
        """End the process, and keep the conversation, subscription and mail."""
        actions.sleep(_agent_ids(**target))
        return OK


class Wake(APIView):
    @endpoint(atomic=False)
    def post(self, caller: Caller, **target: str) -> Any:
        """Start again what is asleep or offline."""
        actions.wake(_agent_ids(**target))
        return OK


class Restart(APIView):
    @endpoint(RestartSerializer(), atomic=False)
    def post(self, caller: Caller, session_id: str, fresh: bool) -> Any:
        """Stop an agent and start it again."""
        actions.restart(queries.seat_of(session_id).agent_id, fresh)
        return OK


class Release(APIView):
    @endpoint()
    def post(self, caller: Caller, session_id: str) -> Any:
        """Renew an agent's wake budget, so that held mail reaches it."""
        renew_wake_budget(agent_by_id(session_id))
        return OK


class OneAgent(APIView):
    @endpoint(gives=EndedSerializer(), atomic=False)
    def delete(self, caller: Caller, session_id: str) -> Any:
        """End a launched agent for good."""
        return {**OK, "kept_worktrees": actions.end_agents(_agent_ids(session_id))}


class OneTeam(APIView):
    @endpoint(gives=TeamFileSerializer())
    def get(self, caller: Caller, board: str) -> Any:
        """The team as a file for `coral launch`."""
        return {"toml": team_file(queries.team_on(board))}

    @endpoint(gives=EndedSerializer(), atomic=False)
    def delete(self, caller: Caller, board: str) -> Any:
        """End a team. Its board stays."""
        return {**OK, "kept_worktrees": actions.end_team(queries.team_on(board).pk)}


class TeamAgents(APIView):
    @endpoint(AgentSpec(), LaunchedSerializer(), atomic=False)
    def post(self, caller: Caller, board: str, **spec: Any) -> Any:
        """Add an agent to a running team."""
        return Agent.objects.get(pk=actions.add_agent(queries.team_on(board).pk, spec))


def _me(agent: Agent) -> dict[str, str | None]:
    member = subscription_of(agent)
    project, job_title = (member.board.name, member.job_title) if member else (None, None)
    return {"session_id": agent.session_id, "project": project, "job_title": job_title}


class Me(APIView):
    admits = OPERATOR_OR_AGENT

    @endpoint(SessionSerializer(), MeSerializer())
    def get(self, caller: Caller, session_id: str | None) -> Any:
        """The agent's id, board and role."""
        return _me(caller.acting_for(session_id))


class Briefing(APIView):
    admits = OPERATOR_OR_AGENT

    @endpoint(BriefingRequestSerializer(), BriefingSerializer())
    def post(self, caller: Caller, session_id: str | None, peek: bool) -> Any:
        """The briefing. Details that the agent fetches for itself count as delivered, unless it peeks."""
        agent = caller.acting_for(session_id)
        text = briefing(agent)
        details, ticket = printing.render_details(agent)
        if ticket and caller.agent and not peek:
            printing.confirm_details(agent, ticket)
        return {**_me(agent), "text": text, "details": details, "ticket": ticket if peek else None}


class BriefingConfirmationView(APIView):
    admits = AGENT_ONLY

    @endpoint(BriefingConfirmationSerializer())
    def post(self, caller: Caller, ticket: str) -> Any:
        """Count the details of a briefing that was fetched with `peek` as delivered."""
        printing.confirm_details(caller.acting_for(None), ticket)
        return OK


urlpatterns = [
    path("sessions/launch-team", LaunchTeam.as_view()),
    path("sessions/launch", LaunchSolo.as_view()),
    path("sessions/presets", Presets.as_view()),
    path("sessions/me", Me.as_view()),
    path("sessions/me/briefing", Briefing.as_view()),
    path("sessions/me/briefing/confirm", BriefingConfirmationView.as_view()),
    path("sessions/live", Live.as_view()),
    path("sessions/live/team/<name:board>", OneTeam.as_view()),
    path("sessions/live/team/<name:board>/agents", TeamAgents.as_view()),
    path("sessions/live/team/<name:board>/sleep", Sleep.as_view()),
    path("sessions/live/team/<name:board>/wake", Wake.as_view()),
    path("sessions/live/<name:session_id>", OneAgent.as_view()),
    path("sessions/live/<name:session_id>/sleep", Sleep.as_view()),
    path("sessions/live/<name:session_id>/wake", Wake.as_view()),
    path("sessions/live/<name:session_id>/restart", Restart.as_view()),
    path("sessions/live/<name:session_id>/release", Release.as_view()),
]
