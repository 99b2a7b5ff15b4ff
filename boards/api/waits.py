from datetime import timedelta
from typing import Any

from django.utils import timezone
from rest_framework import serializers
from rest_framework.views import APIView

from agents.auth import OPERATOR_OR_AGENT
from agents.callers import Caller
from agents.models import Agent, State
from boards import access, actions, queries
from boards.actions import waits
from boards.api.common import SessionSerializer
from boards.models import Wait
from core.api import Serializer, endpoint
from core.errors import NotFound
from core.fields import BodyField, IdField, NameField
from core.http import hold

DEFAULT_SECONDS = 2 * 3600
LONGEST_DAYS = 7
LONGEST_HOLD_SECONDS = 60


class StartWaitSerializer(SessionSerializer):
    teammate = NameField(default=None, help_text="Wait for a message from this role or session id.")
    task_id = IdField(default=None, help_text="Wait for this task to end.")
    question = BodyField(default=None, help_text="Ask the operator this, and wait for the answer.")
    timeout_seconds = serializers.IntegerField(
        default=DEFAULT_SECONDS,
        min_value=1,
        max_value=LONGEST_DAYS * 86400,
        error_messages={"max_value": f"A wait lasts at most {LONGEST_DAYS} days."},
    )
    block = serializers.BooleanField(default=False, help_text="The caller will poll, and need not be woken.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if sum(attrs[name] is not None for name in ("teammate", "task_id", "question")) > 1:
            raise serializers.ValidationError("Wait for one of a teammate, a task and the operator.")
        return attrs


class WaitQuerySerializer(SessionSerializer):
    hold_seconds = serializers.IntegerField(default=0, min_value=0, max_value=LONGEST_HOLD_SECONDS)


class WaitSerializer(Serializer):
    id = serializers.IntegerField()
    target = serializers.CharField()
    teammate_state = serializers.CharField(source="teammate.agent.state", allow_null=True)
    mode = serializers.CharField(source="subscription.agent.waiting", help_text="parked, blocking, or empty.")
    paused = serializers.BooleanField(source="subscription.board.paused")
    started_at = serializers.DateTimeField()
    expires_at = serializers.DateTimeField()
    outcome = serializers.ChoiceField(Wait.Outcome.choices, allow_blank=True)
    summary = serializers.CharField()
    message_id = serializers.IntegerField(source="ended_by_id", allow_null=True)


def _may_poll_unseen(agent: Agent) -> bool:
    """Its CLI may have sent the command to the background, so only the outbox can be sure to tell it."""
    return agent.state == State.IDLE or (agent.origin == Agent.Origin.LAUNCHED and agent.has_hooks)


class Waiting(APIView):
    admits = OPERATOR_OR_AGENT

    @endpoint(StartWaitSerializer(), WaitSerializer())
    def post(
        self,
        caller: Caller,
        project: str,
        session_id: str | None,
        teammate: str | None,
        task_id: int | None,
        question: str | None,
        timeout_seconds: int,
        block: bool,
    ) -> Any:
        """Wait for any message, or for what is named. It never moves the cursor."""
        member = access.member_for(caller, project, session_id)
        awaited: dict[str, Any] = {}
        if teammate is not None and teammate.lower().removeprefix("@") == "operator":
            awaited = {"key": Wait.OPERATOR}
        elif teammate is not None:
            awaited = {"key": Wait.TEAMMATE, "teammate": queries.member_named(member.board, teammate)}
        elif task_id is not None:
            awaited = {"key": f"task:{task_id}"}
        elif question is not None:
            awaited = {"key": Wait.OPERATOR, "question": actions.ask_operator(member, question)}
        return actions.start_wait(member, timedelta(seconds=timeout_seconds), block=block, **awaited)

    @endpoint(WaitQuerySerializer(), WaitSerializer())
    def get(self, caller: Caller, project: str, session_id: str | None, hold_seconds: int) -> Any:
        """The latest wait. While it is open, the reply is held back for up to `hold_seconds`."""
        member = access.member_for(caller, project, session_id)
        if not (wait := Wait.objects.filter(subscription=member).first()):
            raise NotFound("not_waiting", "You have not waited for anything.")
        wait.subscription = member
        remaining = (wait.expires_at - timezone.now()).total_seconds()
        if not wait.outcome and remaining <= 0:
            waits.expire(wait)
        elif not wait.outcome and member.agent.waiting == Agent.Waiting.BLOCKING:
            waits.end_if_notices_are_due(wait)
        if not wait.outcome:
            hold(self.request, [member.agent.topic], min(hold_seconds, remaining))
        elif not (wait.told or caller.is_operator or (hold_seconds and _may_poll_unseen(member.agent))):
            waits.note_told(wait)
        return wait

    @endpoint(SessionSerializer(), WaitSerializer())
    def delete(self, caller: Caller, project: str, session_id: str | None) -> Any:
        """Cancel the open wait."""
        if wait := actions.cancel_wait(access.member_for(caller, project, session_id)):
            return wait
        raise NotFound("not_waiting", "You are not waiting for anything.")
