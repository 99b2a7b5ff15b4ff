"""What boards and threads have in common: a log of messages, and each reader's place in it."""

from typing import TYPE_CHECKING, Any

from django.db import models
from django.utils import timezone

from agents.models import Agent
from core import limits


class Log(models.Model):
    last_seq = models.PositiveBigIntegerField(default=0, editable=False)
    message_count = models.PositiveBigIntegerField(default=0, editable=False)
    # No message of this log is larger, so most pages are known to fit their size limit without a query.
    max_message_bytes = models.PositiveIntegerField(default=0, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    last_posted_at = models.DateTimeField(default=timezone.now, editable=False)

    if TYPE_CHECKING:
        # Each kind of log has its own kind of Reader, under this name.
        @property
        def readers(self) -> models.Manager[Any]: ...

    def __str__(self) -> str:
        return f"Log {self.pk}"

    @property
    def topic(self) -> str:
        return f"log.{self.pk}"


class MessageQuerySet(models.QuerySet["Message"]):
    def standing(self) -> MessageQuerySet:
        return self.filter(retracted_at=None)

    def open_questions(self) -> MessageQuerySet:
        return self.filter(ask=True, answered_at=None, retracted_at=None)


class Message(models.Model):
    """Within a log, ids and `seq` both rise in the order of commit."""

    log = models.ForeignKey(Log, models.CASCADE, related_name="messages", db_index=False)
    seq = models.PositiveBigIntegerField()
    # Empty for the operator and for Coral. The next two fields are the sender's as they were then.
    sender = models.ForeignKey(Agent, models.PROTECT, null=True, blank=True, related_name="+", db_index=False)
    session_id = models.CharField(max_length=limits.NAME_CHARACTERS)
    job_title = models.CharField(max_length=limits.NAME_CHARACTERS)
    subject = models.CharField(max_length=limits.TITLE_CHARACTERS, blank=True)
    content = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    # No constraint: a reply keeps its number when its parent is deleted.
    reply_to = models.ForeignKey(
        "self",
        models.DO_NOTHING,
        null=True,
        blank=True,
        related_name="replies",
        db_constraint=False,
        db_index=False,
    )
    quiet = models.BooleanField(default=False)
    to_operator = models.BooleanField(default=False)
    ask = models.BooleanField(default=False)
    answered_at = models.DateTimeField(null=True, blank=True)
    retracted_at = models.DateTimeField(null=True, blank=True)

    objects = MessageQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["log", "id"]),
            models.Index(fields=["reply_to"], condition=models.Q(reply_to__isnull=False), name="replies"),
            models.Index(
                fields=["log"],
                condition=models.Q(ask=True, answered_at=None, retracted_at=None),
                name="open_questions",
            ),
        ]
        constraints = [models.UniqueConstraint(fields=["log", "seq"], name="one_message_per_position")]

    def __str__(self) -> str:
        return f"#{self.pk} from {self.job_title}"

    @property
    def is_from_operator(self) -> bool:
        return self.sender_id is None and self.session_id == "operator"


class Reader(models.Model):
    """An agent's place in a log: a cursor, and a ReadMark on each message that it has read above that."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="%(class)ss")
    # The row stays when the agent leaves, so that it finds its place again.
    active = models.BooleanField(default=True)
    last_read_id = models.PositiveBigIntegerField(default=0)
    # Kept up by every write, so that no count has to walk the log.
    unread = models.PositiveBigIntegerField(default=0)
    notified_id = models.PositiveBigIntegerField(
        default=0, help_text="The newest message that it was told of."
    )

    class Meta:
        abstract = True

    @property
    def log(self) -> Log:
        raise NotImplementedError


class ReadMark(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    message = models.ForeignKey(Message, models.CASCADE, related_name="marks")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "message"], name="one_mark_per_reader")]

    def __str__(self) -> str:
        return f"{self.agent} has read #{self.message_id}"
