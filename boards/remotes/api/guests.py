"""The routes of the server that has the board."""

import hashlib
import json
from typing import Any

from django.db.models import Min
from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from agents.auth import AGENT_ONLY
from agents.callers import As, Caller
from agents.models import Notice
from agents.outbox.compose import SMALLEST_DETAIL
from boards import access
from boards.models import Subscription
from boards.queries import board_named
from boards.remotes import protocol, queries
from boards.remotes.actions import guests, invites
from core.api import OK, ErrorSerializer, OkSerializer, Serializer, endpoint
from core.errors import Forbidden
from core.fields import NameField
from core.http import hold


class NoteSerializer(Serializer):
    note = NameField(default="", allow_blank=True, help_text="Whom it is for.")


class NewInviteSerializer(Serializer):
    id = serializers.IntegerField()
    token = serializers.CharField(help_text="It is not shown again.")


class InviteSerializer(Serializer):
    id = serializers.IntegerField()
    note = serializers.CharField()
    created_at = serializers.DateTimeField(source="credential.created_at")
    revoked_at = serializers.DateTimeField(source="credential.revoked_at", allow_null=True)
    guest_count = serializers.IntegerField()


class RevokedSerializer(OkSerializer):
    shut_out = serializers.ListField(child=serializers.CharField())


class AdmittedSerializer(Serializer):
    session_id = NameField(help_text="The reply has another if this one is taken.")


class AdmissionSerializer(AdmittedSerializer):
    token = serializers.CharField(
        min_length=32, max_length=200, help_text="A new secret, of the caller's own."
    )


class PollSerializer(Serializer):
    room = serializers.IntegerField(default=7000, min_value=SMALLEST_DETAIL, max_value=protocol.LARGEST_ROOM)
    known = serializers.CharField(default="", allow_blank=True, help_text="The digest of the last reply.")
    hold_seconds = serializers.IntegerField(default=0, min_value=0, max_value=protocol.HOLD_SECONDS)


class Invites(APIView):
    @endpoint(gives=InviteSerializer(many=True))
    def get(self, caller: Caller, project: str) -> Any:
        """A board's invites, without their tokens."""
        return queries.invites_to(board_named(project))

    # Not an @endpoint, which would store the token for a retry.
    @extend_schema(request=NoteSerializer, responses={201: NewInviteSerializer, "4XX": ErrorSerializer})
    def post(self, request: Request, project: str) -> Response:
        """Make an invite. A retry makes another."""
        note = NoteSerializer().run_validation(request.data)["note"]
        invite, token = invites.create_invite(board_named(project), note)
        return Response({"id": invite.pk, "token": token}, 201)


class OneInvite(APIView):
    @endpoint(gives=RevokedSerializer())
    def delete(self, caller: Caller, project: str, invite_id: int) -> Any:
        """Revoke an invite, and shut out the agents that came by it."""
        shut_out = invites.revoke_invite(queries.invite_to(board_named(project), invite_id))
        return {**OK, "shut_out": [agent.session_id for agent in shut_out]}


class Admission(APIView):
    admits = (As.INVITE,)

    @endpoint(AdmissionSerializer(), AdmittedSerializer())
    def post(self, caller: Caller, project: str, session_id: str, token: str) -> Any:
        """Use an invite to have a token accepted for this board. Then subscribe with that token."""
        return invites.admit(caller.credential, project, session_id, token)


class Relay(APIView):
    admits = AGENT_ONLY

    @endpoint(PollSerializer(), protocol.OfferSerializer())
    def get(self, caller: Caller, project: str, room: int, known: str, hold_seconds: int) -> Any:
        """A guest's open notices, for its home server. The reply is held back while they are as `known`."""
        member = _guest(caller, project)
        offered = guests.offer(member.agent, room)
        digest = hashlib.sha256(json.dumps(offered).encode()).hexdigest()
        if digest == known:
            topics = [member.agent.topic, member.board.topic, f"readers.{member.board_id}"]
            hold(self.request, topics, min([hold_seconds, *_seconds_to_next_notice(member)]))
        return {"digest": digest, "notices": offered}

    @endpoint(protocol.ReportSerializer(), atomic=False)
    def post(self, caller: Caller, project: str, confirmations: list[dict[str, str]], **report: Any) -> Any:
        """A guest's state and what it has been told, from its home server."""
        agent = _guest(caller, project).agent
        for confirmation in confirmations:
            guests.confirm(agent, **confirmation)
        guests.take_report(agent, **report)
        return OK


def _guest(caller: Caller, project: str) -> Subscription:
    if not caller.is_guest:
        raise Forbidden("not_a_guest", "This route is for agents that came by an invite.")
    return access.member_for(caller, project, None)


def _seconds_to_next_notice(member: Subscription) -> list[float]:
    now = timezone.now()
    later = member.agent.notices.filter(status=Notice.Status.PENDING, due_at__gt=now)
    due_at = later.aggregate(first=Min("due_at"))["first"]
    return [(due_at - now).total_seconds()] if due_at else []
