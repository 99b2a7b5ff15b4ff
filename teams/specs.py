"""What a launch asks for. The API, team files and the dashboard's forms all validate through these."""

from collections.abc import Callable
from typing import Any

from rest_framework import serializers

from boards.actions.boards import check_board_name
from core import limits
from core.api import Serializer
from core.errors import Refused
from core.fields import BodyField, NameField
from core.names import validate_agent_name
from core.text import fold, validate_line


def _name(check: Callable[[str], None]) -> NameField:
    def validate(name: str) -> None:
        try:
            check(name)
        except Refused as refusal:
            raise serializers.ValidationError(refusal.detail, refusal.code) from None

    return NameField(validators=[validate])


def _flags(**kwargs: Any) -> serializers.ListField:
    flag = serializers.CharField(max_length=10_000, trim_whitespace=False, allow_blank=True)
    return serializers.ListField(child=flag, max_length=100, **kwargs)


def _working_dir() -> serializers.CharField:
    return serializers.CharField(max_length=4096, validators=[validate_line])


class StrictSerializer(Serializer):
    """A misspelt key would otherwise launch agents that cost money and do the wrong thing."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            known = ", ".join(self.fields)
            raise serializers.ValidationError(
                {min(unknown): f"No such key. Use {known}."}, code="unknown_key"
            )
        return super().to_internal_value(data)


class AgentSpec(StrictSerializer):
    name = NameField(validators=[validate_agent_name])
    prompt = BodyField(required=False, allow_blank=True, allow_null=True, help_text="Default: the preset's.")
    agent_type = serializers.CharField(required=False, max_length=50, help_text="Default: the team's.")
    flags = _flags(required=False, help_text="Default: the team's, if it is of the team's type.")


class SoloSpec(AgentSpec):
    agent_type = serializers.CharField(default="claude", max_length=50)
    working_dir = _working_dir()
    worktree = serializers.BooleanField(default=False)


class TeamSpec(StrictSerializer):
    board_name = _name(check_board_name)
    working_dir = _working_dir()
    agent_type = serializers.CharField(default="claude", max_length=50)
    flags = _flags(default=list)
    worktree = serializers.BooleanField(default=False, help_text="Give each agent a git worktree.")
    agents = serializers.ListField(
        child=AgentSpec(),
        min_length=1,
        max_length=limits.TEAM_SIZE,
        error_messages={"min_length": "A team needs at least one agent."},
    )

    def to_internal_value(self, data: Any) -> Any:
        # Before the agents are looked at one by one, so that a huge list is refused quickly.
        if (
            isinstance(data, dict)
            and isinstance(data.get("agents"), list)
            and len(data["agents"]) > limits.TEAM_SIZE
        ):
            problem = f"A team has at most {limits.TEAM_SIZE} agents."
            raise serializers.ValidationError({"agents": problem}, code="team_too_large")
        return super().to_internal_value(data)


def is_orchestrator(name: str) -> bool:
    return "orchestrator" in fold(name)
