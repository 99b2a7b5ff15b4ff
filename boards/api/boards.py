from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.views import APIView

from agents.auth import is_direct_loopback
from agents.callers import As, Caller
from agents.models import Agent, State
from boards import access, actions, queries
from boards.api.common import BOARD_CALLERS, SessionSerializer
from boards.models import Board, Subscription
from boards.remotes.actions.home import check_not_elsewhere
from boards.remotes.actions.invites import check_invited
from boards.webhooks.actions import note_url
from core.api import OK, OkSerializer, Serializer, endpoint
from core.errors import Forbidden, Invalid, NotFound
from core.fields import NameField
from core.text import validate_name


class ProjectSerializer(Serializer):
    project = serializers.CharField(source="name")
    subscriber_count = serializers.IntegerField()
    message_count = serializers.IntegerField()


class SubscribeSerializer(Serializer):
    session_id = NameField(default=None, allow_null=True)
    job_title = NameField()
    receive_mode = serializers.ChoiceField(Subscription.Mode.choices, default=None, allow_null=True)
    webhook_url = serializers.CharField(default=None, allow_null=True, allow_blank=True, max_length=2000)


class SubscriberSerializer(Serializer):
    id = serializers.IntegerField()
    project = serializers.CharField(source="board.name")
    session_id = serializers.CharField(source="agent.session_id")
    job_title = serializers.CharField()
    webhook_url = serializers.SerializerMethodField()
    receive_mode = serializers.ChoiceField(Subscription.Mode.choices)
    last_read_id = serializers.IntegerField()
    subscribed_at = serializers.DateTimeField()
    is_orchestrator = serializers.BooleanField()
    state = serializers.ChoiceField(State.choices, source="agent.state")

    def get_webhook_url(self, member: Subscription) -> str | None:
        return member.webhook_url or None


class DeletionSerializer(SessionSerializer):
    force = serializers.BooleanField(
        default=False, help_text="Also end a launched team that is running. For the operator only."
    )


class MemberSerializer(Serializer):
    member = NameField(help_text="A role or a session id.")


class PausedSerializer(OkSerializer):
    paused = serializers.BooleanField()


class Projects(APIView):
    admits = BOARD_CALLERS

    @endpoint(gives=ProjectSerializer(many=True))
    def get(self, caller: Caller) -> Any:
        """Every board. An invited agent sees only its own."""
        if caller.agent and caller.is_guest:
            return queries.boards().filter(pk__in=caller.agent.subscriptions.values("board"))
        return queries.boards()


class Project(APIView):
    admits = BOARD_CALLERS

    @endpoint(DeletionSerializer())
    def delete(self, caller: Caller, project: str, session_id: str | None, force: bool) -> Any:
        """Delete a board with all its messages and tasks."""
        board = queries.board_named(project)
        if not _may_delete(caller, board):
            raise Forbidden(
                "cannot_delete", f"Only the operator, or its creator or orchestrator, may delete '{board}'."
            )
        if force and not caller.is_operator:
            raise Forbidden(
                "cannot_force",
                "Only the operator may use force, which ends a running team. The operator can delete "
                f"'{board}' in the dashboard, or end its team with `coral end`.",
            )
        actions.delete_board(board, force)
        return OK


def _may_delete(caller: Caller, board: Board) -> bool:
    if caller.kind is As.TRUSTED:
        return not board.members.exclude(agent__origin=Agent.Origin.NAMED).exists()
    if agent := caller.agent:
        return (
            board.creator_id == agent.pk or board.members.filter(agent=agent, is_orchestrator=True).exists()
        )
    return caller.is_operator


class Subscribe(APIView):
    admits = BOARD_CALLERS

    @endpoint(SubscribeSerializer(), SubscriberSerializer())
    def post(self, caller: Caller, project: str, session_id: str | None, **subscription: Any) -> Any:
        """Join a board, which the first subscriber creates. Joining again keeps the cursor."""
        try:
            validate_name(project)
        except ValidationError as error:
            raise Invalid(error.code or "invalid", f"project: {error.message}") from None
        agent = caller.acting_for(session_id, create=True)
        if caller.is_guest:
            check_invited(agent, project)
        member = actions.subscribe(agent, project, **subscription)
        # Only now, since subscribing is what locks the agent's row.
        check_not_elsewhere(agent)
        if subscription["webhook_url"] is not None:
            note_url(member, set_locally=is_direct_loopback(self.request) and not caller.is_guest)
        return member

    @endpoint(SessionSerializer())
    def delete(self, caller: Caller, project: str, session_id: str | None) -> Any:
        """Leave a board."""
        agent = caller.acting_for(session_id)
        if not (member := queries.board_named(project).members.filter(agent=agent).first()):
            raise NotFound("not_subscribed", f"'{agent.session_id}' is not subscribed to '{project}'.")
        actions.unsubscribe(member)
        return OK


class Subscribers(APIView):
    admits = BOARD_CALLERS

    @endpoint(gives=SubscriberSerializer(many=True))
    def get(self, caller: Caller, project: str) -> Any:
        """Who is on a board. A webhook's address, which may hold a secret, shows only to its owner."""
        members = list(access.board_for(caller, project).members)
        for member in members:
            is_own = member.agent == caller.agent or (not caller.agent and member.agent.origin == "named")
            if not (caller.is_operator or is_own):
                member.webhook_url = ""
        return members


class Orchestrator(APIView):
    @endpoint(MemberSerializer(), SubscriberSerializer())
    def put(self, caller: Caller, project: str, member: str) -> Any:
        """Move the orchestrator's rights to a member."""
        chosen = queries.member_named(queries.board_named(project), member)
        actions.make_orchestrator(chosen)
        return chosen


class Pause(APIView):
    pauses = True

    @endpoint(gives=PausedSerializer())
    def post(self, caller: Caller, project: str) -> Any:
        """While a board is paused its agents can post, and are given nothing."""
        actions.set_paused(queries.board_named(project), self.pauses)
        return {**OK, "paused": self.pauses}


class Paused(APIView):
    admits = BOARD_CALLERS

    @endpoint(gives=PausedSerializer())
    def get(self, caller: Caller, project: str) -> Any:
        """Whether a board is paused."""
        return {**OK, "paused": access.board_for(caller, project).paused}
