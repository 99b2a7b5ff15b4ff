from django.db import models
from django.utils import timezone

from agents.models import Agent
from boards.models.log import Log, Message, Reader
from core import limits
from core.routing import reverse


class Board(Log):
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    folded_name = models.TextField(unique=True, editable=False)
    paused = models.BooleanField(default=False)
    creator = models.ForeignKey(Agent, models.SET_NULL, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("board", self.name)

    @property
    def members(self) -> models.QuerySet[Subscription]:
        return self.readers.filter(active=True).select_related("agent").order_by("pk")


class Subscription(Reader):
    class Mode(models.TextChoices):
        ALL = "all"
        MENTIONS = "mentions"
        NONE = "none"

    board = models.ForeignKey(Board, models.CASCADE, related_name="readers")
    job_title = models.CharField("role", max_length=limits.NAME_CHARACTERS)
    receive_mode = models.CharField(max_length=16, choices=Mode, default=Mode.ALL)
    is_orchestrator = models.BooleanField(default=False)
    webhook_url = models.TextField(blank=True)
    subscribed_at = models.DateTimeField(default=timezone.now)
    # What was posted before it joined is there to read, but is no reason to wake it.
    joined_after_id = models.PositiveBigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["board", "agent"], name="one_subscription_per_board"),
            models.UniqueConstraint(
                fields=["agent"], condition=models.Q(active=True), name="one_board_at_a_time"
            ),
        ]

    def __str__(self) -> str:
        return self.job_title

    @property
    def log(self) -> Board:
        return self.board


class Mention(models.Model):
    """A message that is meant for one subscriber, as resolved when it was posted."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="mentions", db_index=False)
    message = models.ForeignKey(Message, models.CASCADE, related_name="mentions")
    wakes = models.BooleanField(default=True)
    named = models.BooleanField(default=True, help_text="Off if it only ended the subscriber's wait.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subscription", "message"], name="one_mention_per_reader")
        ]

    def __str__(self) -> str:
        return f"{self.subscription} in #{self.message_id}"


class WaitQuerySet(models.QuerySet["Wait"]):
    def open(self) -> WaitQuerySet:
        return self.filter(outcome="")


class Wait(models.Model):
    """A subscriber's latest `coral-board wait`."""

    class Outcome(models.TextChoices):
        EVENT = "event"
        MENTION = "mention"
        EXPIRED = "expired"
        CANCELLED = "cancelled"

    ANY_MESSAGE = "message"
    TEAMMATE = "teammate"
    OPERATOR = "operator"

    subscription = models.OneToOneField(Subscription, models.CASCADE, related_name="wait")
    # One of the three above, or a key that another app owns, such as task:7.
    key = models.CharField(max_length=60)
    teammate = models.ForeignKey(
        Subscription, models.CASCADE, null=True, blank=True, related_name="awaited_by"
    )
    question = models.ForeignKey(Message, models.SET_NULL, null=True, blank=True, related_name="+")
    started_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    # Typed into the waiter's terminal, so it holds only fixed words, numbers and filtered names.
    summary = models.CharField(max_length=200, blank=True)
    ended_by = models.ForeignKey(Message, models.SET_NULL, null=True, blank=True, related_name="+")
    ended_at = models.DateTimeField(null=True, blank=True)
    told = models.BooleanField(default=False, help_text="Whether the waiter knows that it has ended.")

    objects = WaitQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["outcome", "expires_at"])]

    def __str__(self) -> str:
        return f"{self.subscription} waits for {self.target}"

    @property
    def target(self) -> str:
        if self.teammate:
            return self.teammate.job_title
        fixed = {self.ANY_MESSAGE: "any message", self.OPERATOR: "the operator"}
        return fixed.get(self.key) or self.key.replace(":", " #")
