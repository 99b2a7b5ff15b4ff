from django.db import models
from django.utils import timezone

from agents.models.agent import Agent


class Credential(models.Model):
    """A key or token, of which only the hash is stored."""

    class Kind(models.TextChoices):
        OPERATOR = "operator", "Operator's key"
        ENROL = "enrol", "Enrolment key"
        AGENT = "agent", "Agent token"
        INVITE = "invite", "Invite"
        LOGIN = "login", "Login link"

    kind = models.CharField(max_length=16, choices=Kind)
    digest = models.CharField(max_length=64, unique=True)
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, blank=True, related_name="credentials")
    created_at = models.DateTimeField(default=timezone.now)
    revoked_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.digest[:8]}"
