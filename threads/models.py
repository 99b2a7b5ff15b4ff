from django.db import models
from django.utils import timezone

from agents.models import Agent
from boards.models import Log, Message, Reader
from coral_board.processes import find
from core import limits
from core.names import sanitize_name

THREAD_PREFIX = "thr-"
MESSAGE_PREFIX = "msg-"


def message_ref(message: Message | int) -> str:
    return f"{MESSAGE_PREFIX}{message if isinstance(message, int) else message.pk}"


def is_alive(agent: Agent) -> bool:
    """Whether it can ever act again. A launched agent outlives its process; one that enrolled does not."""
    return not agent.retired_at and (agent.origin != Agent.Origin.LOCAL or bool(find(agent.holder)))


class Repository(models.Model):
    """What threads and names belong to: a git repository with all its worktrees, or a plain folder."""

    path = models.TextField(unique=True, editable=False)
    retention_days = models.PositiveSmallIntegerField(
        null=True,
        blank=True,
        help_text="Days to keep an archived thread. Empty keeps it for good.",
    )

    class Meta:
        verbose_name_plural = "repositories"

    def __str__(self) -> str:
        return self.path


class CardQuerySet(models.QuerySet["Card"]):
    def current(self) -> CardQuerySet:
        return self.filter(released_at=None).select_related("agent", "owner")


class Card(models.Model):
    """A name in one repository, and what its bearer says about itself."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="cards")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="cards")
    owner = models.ForeignKey(
        Agent,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="owned_cards",
        help_text="Who speaks under this name. Empty while the name is held.",
    )
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    folded_name = models.TextField(editable=False)
    is_chosen = models.BooleanField(
        default=False,
        help_text="It was taken explicitly. While it is held, no automatic id inherits it.",
    )
    previous_session_id = models.CharField(
        max_length=limits.NAME_CHARACTERS,
        blank=True,
        help_text="The chosen id of its last holder, which also inherits it while it is held.",
    )
    description = models.CharField(max_length=limits.TITLE_CHARACTERS, blank=True)
    version = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True)
    skills = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    released_at = models.DateTimeField(null=True, blank=True, help_text="From then on the name is free.")

    objects = CardQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["repository", field],
                condition=models.Q(released_at=None),
                name=f"one_card_per_{field}",
            )
            for field in ("folded_name", "agent")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def topic(self) -> str:
        return f"inbox.{self.pk}"

    @property
    def is_held(self) -> bool:
        return self.owner_id is None

    @property
    def is_alias(self) -> bool:
        return self.owner_id not in (None, self.agent_id)

    @property
    def typed_name(self) -> str:
        """The value for `--as-agent` in a typed command: the name, or the alias's id if that is unsafe."""
        return self.name if sanitize_name(self.name) == self.name else self.agent.session_id

    @property
    def is_abandoned(self) -> bool:
        return self.owner is not None and not is_alive(self.owner)

    @property
    def state(self) -> str:
        return self.owner.state if self.owner else "held"


class Thread(Log):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="threads", db_index=False)
    subject = models.CharField(max_length=limits.TITLE_CHARACTERS, blank=True)
    # The subject as it is compared.
    key = models.TextField(editable=False, blank=True)
    path = models.CharField("path glob", max_length=limits.TITLE_CHARACTERS, blank=True)
    private = models.BooleanField(default=False, help_text="Only its members can find it.")
    creator = models.ForeignKey(
        Card, models.RESTRICT, null=True, blank=True, related_name="+", help_text="Empty for the operator."
    )
    archived_at = models.DateTimeField(null=True, blank=True)
    reopened_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        indexes = [models.Index(fields=["repository", "archived_at"])]

    def __str__(self) -> str:
        return self.subject or self.path

    @property
    def ref(self) -> str:
        return f"{THREAD_PREFIX}{self.pk}"

    @property
    def active(self) -> bool:
        return self.archived_at is None

    @property
    def members(self) -> models.QuerySet[Membership]:
        return self.readers.filter(active=True).select_related("card__owner").order_by("pk")


class Membership(Reader):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="readers", db_index=False)
    card = models.ForeignKey(Card, models.CASCADE, related_name="memberships", db_index=False)
    founding = models.BooleanField(default=False, help_text="It started the thread, or was named then.")
    removed = models.BooleanField(default=False, help_text="It cannot join again unless it is added.")
    joined_at = models.DateTimeField(default=timezone.now)
    seen_id = models.PositiveBigIntegerField(
        default=0, help_text="No message up to this one wakes it again, acked or not."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["thread", "card"], name="one_membership_per_thread")]
        indexes = [models.Index(fields=["card", "active", "unread"])]

    def __str__(self) -> str:
        return self.card.name

    @property
    def log(self) -> Thread:
        return self.thread
