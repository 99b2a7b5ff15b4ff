from django.db import models
from django.utils import timezone

from agents.models.agent import Agent


class AlertQuerySet(models.QuerySet["Alert"]):
    def showing(self) -> AlertQuerySet:
        return self.filter(cleared_at=None, dismissed_at=None)


class Alert(models.Model):
    """Something that the operator should know. There is one for a (kind, key) until its reason is gone."""

    kind = models.CharField(max_length=40)
    key = models.CharField(max_length=200)
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, blank=True, related_name="alerts")
    scope = models.CharField(max_length=40, blank=True, help_text="What it belongs to, such as log.7.")
    text = models.TextField()
    raised_at = models.DateTimeField(default=timezone.now)
    dismissed_at = models.DateTimeField(null=True, blank=True)
    cleared_at = models.DateTimeField(null=True, blank=True, db_index=True)

    objects = AlertQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["kind", "key"], condition=models.Q(cleared_at=None), name="one_open_alert_per_key"
            )
        ]

    def __str__(self) -> str:
        return self.text
