from typing import Any

from rest_framework import serializers

from boards.api.common import SessionSerializer
from core.api import Serializer
from core.fields import BodyField, NameField
from health.models import REMINDER_CHARACTERS, HealthSettings, Reminder
from tasks.fields import SecondsField
from teams.specs import StrictSerializer

MOST_PEEKED_LINES = 500


class SettingsPart(StrictSerializer, serializers.ModelSerializer[HealthSettings]):
    """A group of the model's fields, as an object of its own. The bounds are the model's."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(source="*", required=False, **kwargs)


def _fields_of(rule: str, *names: str) -> Any:
    sources = {name: {"source": f"{rule}_{name}"} for name in names}
    return type("Meta", (), {"model": HealthSettings, "fields": names, "extra_kwargs": sources})


class ClaimNudgeSerializer(SettingsPart):
    Meta = _fields_of("claim_nudge", "on", "after_min", "nudges")


class StatusNudgeSerializer(SettingsPart):
    Meta = _fields_of("status_nudge", "on", "after_min", "escalate_after_min")


class WaitMentionSerializer(SettingsPart):
    Meta = _fields_of("wait_mention", "on", "after_min")


class HealthSettingsSerializer(SettingsPart):
    recipient = NameField(
        required=False, allow_null=True, allow_blank=True, help_text="A member. Empty for the orchestrator."
    )
    claim_nudge = ClaimNudgeSerializer()
    status_nudge = StatusNudgeSerializer()
    wait_mention = WaitMentionSerializer()

    class Meta:
        model = HealthSettings
        fields = [
            "on",
            "interval_min",
            "recipient",
            "all_clear",
            "claim_nudge",
            "status_nudge",
            "wait_mention",
        ]


class BoardSettingsSerializer(StrictSerializer):
    health = HealthSettingsSerializer()


class ServerSettingsSerializer(Serializer):
    health_checks = serializers.BooleanField(help_text="The master switch.")


class AckItemSerializer(SessionSerializer):
    item = serializers.CharField(max_length=40)


class PeekQuerySerializer(SessionSerializer):
    agent = NameField(help_text="A role or a session id.")
    lines = serializers.IntegerField(default=30, min_value=1, max_value=MOST_PEEKED_LINES)


class PeekSerializer(Serializer):
    agent = serializers.CharField()
    state = serializers.CharField()
    lines = serializers.ListField(child=serializers.CharField())


class SentSerializer(Serializer):
    ok = serializers.BooleanField()
    recipient = serializers.CharField()


class RemindedSerializer(Serializer):
    session_id = NameField(help_text="The agent, by session id or role.")


class SetReminderSerializer(RemindedSerializer):
    message = BodyField(max_length=REMINDER_CHARACTERS)
    interval_seconds = SecondsField()


class ReminderSerializer(serializers.ModelSerializer[Reminder]):
    session_id = serializers.CharField(source="member.agent.session_id")

    class Meta:
        model = Reminder
        fields = ["session_id", "message", "interval_seconds", "next_at"]


def _names(**kwargs: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **kwargs)


class OfMemberSerializer(Serializer):
    agent = serializers.CharField(source="member", allow_null=True)


class AgentHealthSerializer(Serializer):
    name = serializers.CharField(source="member")
    session_id = serializers.CharField(source="member.agent.session_id")
    state = serializers.CharField(source="member.agent.state")
    state_since = serializers.DateTimeField(source="member.agent.state_since")
    evidence = serializers.CharField(source="member.agent.evidence")
    task = serializers.IntegerField(source="task.pk", allow_null=True)


class WaiterSerializer(OfMemberSerializer):
    since = serializers.DateTimeField()
    stale = serializers.BooleanField()


class WaitGroupSerializer(Serializer):
    on = serializers.CharField()
    waiters = WaiterSerializer(many=True)


class SleeperSerializer(OfMemberSerializer):
    mentions = serializers.IntegerField()
    oldest_at = serializers.DateTimeField()


class ItemSerializer(OfMemberSerializer):
    id = serializers.CharField()
    kind = serializers.CharField()
    task = serializers.IntegerField(source="task_id", allow_null=True)
    problem = serializers.CharField()
    suggestion = serializers.CharField()


class QuestionSerializer(Serializer):
    id = serializers.IntegerField()
    agent = serializers.CharField(source="asker")
    text = serializers.CharField()
    asked_at = serializers.DateTimeField()


class EdgeSerializer(Serializer):
    agent = serializers.CharField(source="source")
    on = serializers.CharField(source="target")
    kind = serializers.CharField()
    reason = serializers.CharField(source="label")
    since = serializers.DateTimeField()


class RootSerializer(Serializer):
    name = serializers.CharField(source="node")
    held_up = _names()
    text = serializers.CharField()


class DeadlockSerializer(Serializer):
    cycle = _names()
    held_up = _names()
    text = serializers.CharField()


class PulseSerializer(Serializer):
    since = serializers.DateTimeField()
    completed = serializers.IntegerField()
    posts = serializers.IntegerField()


class InterventionSerializer(OfMemberSerializer):
    rule = serializers.CharField()
    task = serializers.IntegerField(source="task_id", allow_null=True)
    at = serializers.DateTimeField()


class HealthReportSerializer(Serializer):
    text = serializers.CharField()
    all_clear = serializers.BooleanField()
    running = serializers.BooleanField(source="team.is_running", help_text="Whether checks and rules are on.")
    recipient = serializers.CharField(source="team.recipient", allow_null=True)
    agents = AgentHealthSerializer(many=True)
    waits = WaitGroupSerializer(many=True)
    sleepers = SleeperSerializer(many=True)
    unclaimed = serializers.IntegerField()
    items = ItemSerializer(many=True)
    questions = QuestionSerializer(many=True, help_text="Those that wait for the operator.")
    edges = EdgeSerializer(many=True, source="graph.edges")
    root_blockers = RootSerializer(many=True, source="graph.roots")
    deadlocks = DeadlockSerializer(many=True, source="graph.deadlocks")
    pulse = PulseSerializer()
    nudges = InterventionSerializer(many=True)
    paused = _names(help_text="A note for each hourly limit that has been reached.")
