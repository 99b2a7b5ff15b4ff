from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from boards.models import Board, Subscription
from core import limits
from core.text import validate_body, validate_line

OUT_OF_RANGE = "A reminder repeats from every 30 seconds to every 24 hours."
INTERVAL_RANGE = [MinValueValidator(30, OUT_OF_RANGE), MaxValueValidator(86400, OUT_OF_RANGE)]


class Status(models.TextChoices):
    BLOCKED = "blocked"
    PENDING = "pending"
    IN_PROGRESS = "in_progress", "In progress"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class Priority(models.TextChoices):
    CRITICAL = "critical"
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


OPEN = (Status.BLOCKED, Status.PENDING, Status.IN_PROGRESS)
URGENCY = models.Case(*(models.When(priority=name, then=rank) for rank, name in enumerate(Priority)))


class TaskQuerySet(models.QuerySet["Task"]):
    def open(self) -> TaskQuerySet:
        return self.filter(status__in=OPEN)

    def finished(self) -> TaskQuerySet:
        """The latest to end comes first."""
        return self.filter(finished_at__isnull=False).order_by("-finished_at", "-pk")

    def unclaimed(self) -> TaskQuerySet:
        """Ready, and anyone's to take."""
        return self.filter(status=Status.PENDING, assignee=None)

    def by_urgency(self) -> TaskQuerySet:
        return self.order_by(URGENCY, "pk")

    def in_full(self) -> TaskQuerySet:
        return self.select_related("creator", "assignee__agent").with_blockers()

    def with_blockers(self) -> TaskQuerySet:
        return self.prefetch_related(models.Prefetch("blocked_by", Task.objects.defer("body", "result")))


class Task(models.Model):
    """A piece of a team's work. Its assignee holds it while it is in progress."""

    Status = Status
    Priority = Priority

    board = models.ForeignKey(Board, models.CASCADE, related_name="tasks", db_index=False)
    title = models.CharField(max_length=limits.TITLE_CHARACTERS, validators=[validate_line])
    body = models.TextField(blank=True, validators=[validate_body])
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    priority = models.CharField(max_length=16, choices=Priority, default=Priority.MEDIUM)
    # Empty for the operator.
    creator = models.ForeignKey(Subscription, models.CASCADE, null=True, blank=True, related_name="+")
    assignee = models.ForeignKey(Subscription, models.CASCADE, null=True, blank=True, related_name="tasks")
    blocked_by = models.ManyToManyField("self", symmetrical=False, blank=True, related_name="blocks")
    result = models.TextField(blank=True, help_text="What was said when it ended.")

    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now, help_text="When its status or assignee changed.")
    claimed_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    remind_at = models.DateTimeField(null=True, blank=True, db_index=True)
    interval_seconds = models.PositiveIntegerField(
        "remind every", null=True, blank=True, validators=INTERVAL_RANGE
    )
    next_reminder_at = models.DateTimeField(null=True, blank=True, db_index=True)

    objects = TaskQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["status", "board"]),
            models.Index(fields=["board", "finished_at"]),
            models.Index(fields=["assignee", "status"]),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["assignee"], condition=models.Q(status=Status.IN_PROGRESS), name="one_task_at_a_time"
            ),
            models.CheckConstraint(
                condition=~models.Q(status=Status.IN_PROGRESS, assignee=None), name="work_has_a_holder"
            ),
        ]

    def __str__(self) -> str:
        return f"#{self.pk} {self.title}"

    @property
    def key(self) -> str:
        """What a wait for it is stored under."""
        return f"task:{self.pk}"

    @property
    def is_open(self) -> bool:
        return self.status in OPEN

    @property
    def status_in_words(self) -> str:
        return self.get_status_display().lower()

    @property
    def created_by(self) -> str:
        return self.creator.job_title if self.creator else "Operator"

    @property
    def blockers(self) -> list[Task]:
        """The dependencies that still hold it up."""
        return [task for task in self.blocked_by.all() if task.status != Status.COMPLETED]

    @property
    def blocker_ids(self) -> list[int]:
        return sorted(task.pk for task in self.blockers)


class TaskEvent(models.Model):
    """One line of a task's history."""

    class Kind(models.TextChoices):
        CREATED = "created"
        EDITED = "edited"
        BLOCKED = "blocked"
        UNBLOCKED = "unblocked"
        CLAIMED = "claimed"
        GAVE_BACK = "gave_back", "Gave back"
        REASSIGNED = "reassigned"
        REMINDED = "reminded"
        COMPLETED = "completed"
        FAILED = "failed"
        CANCELLED = "cancelled"

    task = models.ForeignKey(Task, models.CASCADE, related_name="history")
    at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=16, choices=Kind)
    # Empty for the operator and for Coral. `by` is the name as it was then.
    member = models.ForeignKey(Subscription, models.CASCADE, null=True, blank=True, related_name="+")
    by = models.CharField(max_length=limits.NAME_CHARACTERS)
    note = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} by {self.by}"


class Offer(models.Model):
    """The latest time that a member was woken for unassigned work. Its next claim deletes this."""

    member = models.OneToOneField(Subscription, models.CASCADE, related_name="offer")
    task = models.ForeignKey(Task, models.CASCADE, related_name="offers")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Task #{self.task_id} to {self.member}"
