from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models import Agent
from boards.models import Board
from core import limits
from core.names import validate_agent_name
from core.text import validate_body


class RolePreset(models.Model):
    """The prompt that an agent gets when it is launched under this name with none of its own."""

    name = models.CharField(max_length=limits.NAME_CHARACTERS, unique=True, validators=[validate_agent_name])
    summary = models.CharField(max_length=200, blank=True)
    prompt = models.TextField(validators=[validate_body])

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name


class Team(models.Model):
    """A board whose agents Coral has launched, with the defaults for any that are added."""

    board = models.OneToOneField(Board, models.CASCADE, related_name="team")
    working_dir = models.TextField()
    agent_type = models.CharField(max_length=50)
    flags = models.JSONField(default=list, blank=True)
    worktree = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.board.name


class Seat(models.Model):
    """All that is needed to start a launched agent again."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="seat")
    team = models.ForeignKey(Team, models.SET_NULL, null=True, blank=True, related_name="seats")
    prompt = models.TextField(blank=True, validators=[validate_body], help_text="Used from its next start.")
    flags = models.JSONField(default=list, blank=True)
    # Set for an agent with a git worktree of its own.
    repository = models.TextField(blank=True)
    worktree = models.TextField(blank=True)
    branch = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return str(self.agent)

    @property
    def folder(self) -> Path:
        return settings.CORAL_DATA_DIR / "agents" / self.agent.session_id
