import time
from functools import partial
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import APIView

from agents import actions
from agents.auth import AGENT_ONLY
from agents.callers import As, Caller
from agents.hooks import take_hook
from agents.models import Alert
from agents.outbox import handover, printing
from agents.queries import vendor_of
from agents.vendors.base import HOOK_TIMEOUT_SECONDS
from agents.vendors.codex.outputs import OutputCheck
from core.api import OK, ErrorSerializer, Serializer, endpoint
from core.fields import NameField
from core.http import on_sent
from core.routing import path

# The CLI's clock starts before ours, and stops after it.
HOOK_MARGIN_SECONDS = 0.5
# More than a page of `coral-board` in Codex, and with a heading less than a hook's reply can carry.
MAX_OUTPUT_CHARACTERS = 8_700


class EnrolmentSerializer(Serializer):
    session_id = NameField()
    has_automatic_id = serializers.BooleanField(
        default=True, help_text="False if session_id was chosen, as with CORAL_AGENT."
    )
    token = serializers.CharField(min_length=32, max_length=200)
    holder = serializers.RegexField(r"^[0-9]{1,9}:-?[0-9a-f]{1,16}\Z")
    working_dir = serializers.CharField(required=False, max_length=4096)
    tmux_socket = serializers.RegexField("^/", required=False, max_length=4096)
    pane = serializers.RegexField(r"^%[0-9]{1,9}\Z", required=False)
    pane_pid = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len({name in attrs for name in ("tmux_socket", "pane", "pane_pid")}) > 1:
            raise serializers.ValidationError("Give tmux_socket, pane and pane_pid together.")
        return attrs


class OutputSerializer(Serializer):
    text = serializers.CharField(max_length=MAX_OUTPUT_CHARACTERS)
    transcript_path = serializers.RegexField("^/", max_length=4096)
    offset = serializers.IntegerField(min_value=0, max_value=2**53, help_text="Of the tool call's record.")
    call_id = serializers.CharField(max_length=200)


class AlertSerializer(serializers.ModelSerializer[Alert]):
    session_id = serializers.CharField(source="agent.session_id", allow_null=True)

    class Meta:
        model = Alert
        fields = ["id", "kind", "session_id", "text", "raised_at"]


class Enrolment(APIView):
    admits = (As.ENROL,)

    @endpoint(EnrolmentSerializer())
    def post(self, caller: Caller, **enrolment: Any) -> Any:
        """Take an id for a process on the server's machine."""
        actions.enrol(**enrolment)
        return OK


class Hooks(APIView):
    admits = AGENT_ONLY
    throttle_classes = []

    @extend_schema(request=OpenApiTypes.OBJECT, responses={200: OpenApiTypes.OBJECT, "4XX": ErrorSerializer})
    def post(self, request: Any) -> Response:
        """A hook call of a launched agent. Payload and reply are in its CLI's own format."""
        agent = request.user.agent
        vendor = vendor_of(agent)
        hook = vendor.parse_hook(request.data) if vendor and isinstance(request.data, dict) else None
        if not vendor or not hook:
            return Response({})
        receipts = request.headers.get("Coral-Receipts")
        seconds_left = HOOK_TIMEOUT_SECONDS - HOOK_MARGIN_SECONDS - _seconds_under_way(request)
        context, delivery = take_hook(agent, hook, vendor, (receipts or "").split())
        if not delivery:
            return Response({})
        if receipts is None:
            # The client cannot open its receipt file, or the agent runs it from an installation of Coral
            # 0.1.0 that the upgrade left in place. Without this, each reply would be delivered again.
            on_sent(request, partial(handover.note_sent, agent, delivery.pk), seconds_left)
        return Response(vendor.hook_reply(hook, context), headers={"Coral-Receipt": delivery.receipt})


def _seconds_under_way(request: Any) -> float:
    began = request.headers.get("Coral-Began", "")
    return max(0, time.time() - float(began) / 1000) if began.isdecimal() else 0


class OutputView(APIView):
    admits = AGENT_ONLY

    @endpoint(OutputSerializer())
    def post(self, caller: Caller, text: str, transcript_path: str, offset: int, call_id: str) -> Any:
        """Report text that was printed in Codex. It is repeated unless the transcript shows it whole."""
        check = OutputCheck(path=transcript_path, offset=offset, context=text, call_id=call_id)
        printing.record_output(caller.acting_for(None), check)
        return OK


class Alerts(APIView):
    @endpoint(gives=AlertSerializer(many=True))
    def get(self, caller: Caller) -> Any:
        """What the operator has not yet dealt with, newest first."""
        return Alert.objects.showing().select_related("agent").order_by("-pk")[:200]


urlpatterns = [
    path("agents/enrol", Enrolment.as_view()),
    path("hooks", Hooks.as_view(), name="hooks"),
    path("sessions/me/outputs", OutputView.as_view()),
    path("alerts", Alerts.as_view()),
]
