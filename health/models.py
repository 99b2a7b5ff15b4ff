import math
from collections.abc import Callable
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from boards.models import Board, Subscription
from tasks.models import INTERVAL_RANGE, Task

MINUTES_IN_A_DAY = 1440
# Every vendor's hooks carry this much in one reply.
REMINDER_CHARACTERS = 2000


def validate_number(value: float) -> None:
    if math.isnan(value):
        raise ValidationError("Give a number of minutes.", code="invalid")


RULE_MINUTES: list[Callable[[float], None]] = [
    validate_number,
    MinValueValidator(0.05),
    MaxValueValidator(MINUTES_IN_A_DAY),
]


class MasterSwitch(models.Model):
    """At most one row. With none, the switch is on."""

    on = models.BooleanField(
        "team health checks", default=True, help_text="While this is off, no team gets a check or a nudge."
    )

    class Meta:
        verbose_name_plural = "master switch"

    def __str__(self) -> str:
        return f"Team health checks are {'on' if self.on else 'off'}"


class HealthSettings(models.Model):
    """A team's check and automatic rules, and how far its checks have got."""

    board = models.OneToOneField(Board, models.CASCADE, related_name="health")
    on = models.BooleanField(
        "send health check",
        default=False,
        help_text="Each check costs a turn. The rules run only while it is on.",
    )
    interval_min = models.PositiveSmallIntegerField(
        "minutes between checks",
        default=10,
        validators=[MinValueValidator(5), MaxValueValidator(MINUTES_IN_A_DAY)],
    )
    recipient = models.ForeignKey(Subscription, models.SET_NULL, null=True, blank=True, related_name="+")
    all_clear = models.BooleanField("speak up when all is well", default=True)

    claim_nudge_on = models.BooleanField("tell an idle agent to claim its task", default=True)
    claim_nudge_after_min = models.FloatField("after minutes idle", default=10, validators=RULE_MINUTES)
    claim_nudge_nudges = models.PositiveSmallIntegerField(
        "tries before it is escalated", default=2, validators=[MinValueValidator(1), MaxValueValidator(10)]
    )
    status_nudge_on = models.BooleanField("ask a silent agent for its status", default=True)
    status_nudge_after_min = models.FloatField(
        "after minutes of silence", default=20, validators=RULE_MINUTES
    )
    status_nudge_escalate_after_min = models.FloatField(
        "minutes more before it is escalated", default=10, validators=RULE_MINUTES
    )
    wait_mention_on = models.BooleanField("mention a teammate who is waited for", default=True)
    wait_mention_after_min = models.FloatField(
        "after minutes of waiting", default=10, validators=RULE_MINUTES
    )

    next_check_at = models.DateTimeField(null=True, editable=False)
    # Since when a check has been on its way to the recipient.
    owed_since = models.DateTimeField(null=True, editable=False)
    # The last check that arrived, and the board's newest message then. The pulse counts from here.
    last_check_at = models.DateTimeField(null=True, editable=False)
    last_check_seq = models.PositiveBigIntegerField(default=0, editable=False)
    # The urgent items that a check has been sent for.
    reported = models.JSONField(default=list, editable=False)

    class Meta:
        verbose_name = verbose_name_plural = "health settings"

    def __str__(self) -> str:
        return f"Health check of {self.board}"

    @property
    def interval(self) -> timedelta:
        return timedelta(minutes=self.interval_min)


class Rule(models.TextChoices):
    CLAIM = "claim_nudge"
    STATUS = "status_nudge"
    WAIT = "wait_mention"
    ESCALATION = "escalation"
    EARLY_CHECK = "early_check"


class Intervention(models.Model):
    """One thing that Coral did unasked. The rules count their tries and their hourly limits from these."""

    member = models.ForeignKey(Subscription, models.CASCADE, related_name="interventions")
    rule = models.CharField(max_length=16, choices=Rule)
    task = models.ForeignKey(Task, models.CASCADE, null=True, blank=True, related_name="+")
    at = models.DateTimeField(default=timezone.now, db_index=True)
    board_seq = models.PositiveBigIntegerField(default=0, help_text="The board's newest message then.")

    def __str__(self) -> str:
        return {
            Rule.CLAIM: f"told {self.member} to claim task #{self.task_id}",
            Rule.STATUS: f"asked {self.member} for the status of task #{self.task_id}",
            Rule.WAIT: f"told {self.member} that a teammate is waiting",
            Rule.ESCALATION: f"escalated task #{self.task_id} of {self.member}",
            Rule.EARLY_CHECK: f"sent {self.member} a check ahead of time",
        }[Rule(self.rule)]


class Ack(models.Model):
    """An item that has been dealt with. Its id is made from its facts, so a change brings a new item."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="+", db_index=False)
    item = models.CharField(max_length=16)
    problem = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "acknowledged item"
        constraints = [models.UniqueConstraint(fields=["board", "item"], name="one_ack_per_item")]

    def __str__(self) -> str:
        return self.item


class Reminder(models.Model):
    """A standing instruction from the operator."""

    member = models.OneToOneField(Subscription, models.CASCADE, related_name="reminder")
    message = models.TextField("instruction", max_length=REMINDER_CHARACTERS)
    interval_seconds = models.PositiveIntegerField(validators=INTERVAL_RANGE)
    next_at = models.DateTimeField(db_index=True, editable=False)

    def __str__(self) -> str:
        return f"Reminder for {self.member}"
