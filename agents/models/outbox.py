from datetime import datetime

from django.db import models
from django.utils import timezone

from agents.models.agent import Agent


class NoticeQuerySet(models.QuerySet["Notice"]):
    def open(self) -> NoticeQuerySet:
        return self.filter(status__in=["pending", "typed", "ignored"])

    def due(self, now: datetime | None = None) -> NoticeQuerySet:
        """Those to type now: new ones, and typed ones that are up for another try."""
        return self.filter(status__in=["pending", "typed"], due_at__lte=now or timezone.now())


class Notice(models.Model):
    """Something that Coral has to tell an agent. Its words are made at delivery, by its kind."""

    class Status(models.TextChoices):
        PENDING = "pending"
        TYPED = "typed"
        IGNORED = "ignored"
        DONE = "done"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="notices", db_index=False)
    kind = models.CharField(max_length=40)
    key = models.CharField(max_length=100, blank=True)
    version = models.PositiveBigIntegerField(default=1)
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    raised_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, blank=True, help_text="Empty for a notice that is never typed.")
    # An `OutputCheck` with text that is delivered unless the transcript has it.
    transcript_check = models.JSONField(null=True, blank=True)

    objects = NoticeQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "kind", "key"], name="one_notice_per_key")]
        indexes = [models.Index(fields=["status", "due_at"]), models.Index(fields=["agent", "status"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.key} for {self.agent}"


class Delivery(models.Model):
    """One time that Coral told an agent something, by keyboard or by hook."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="deliveries", db_index=False)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    hook = models.CharField(max_length=16, blank=True, help_text="The hook that carried it. Empty if typed.")
    cause = models.TextField()
    # A hand-over lists [notice id, version, receipt] until it is settled. It needs both flags to count.
    unsettled = models.JSONField(null=True, blank=True)
    sent = models.BooleanField(default=False)
    turn_went_on = models.BooleanField(default=False)
    # Until it is settled: a `TranscriptCheck` that must pass too, where the CLI may discard the context.
    transcript_check = models.JSONField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [
            models.Index(fields=["agent", "at"]),
            models.Index(
                fields=["agent"], condition=models.Q(unsettled__isnull=False), name="unsettled_deliveries"
            ),
        ]

    def __str__(self) -> str:
        return self.cause

    @property
    def receipt(self) -> str:
        """Identifies its hook reply to the hook client. An id alone may be reused after a restore."""
        return f"{self.pk}.{self.at.microsecond}"
