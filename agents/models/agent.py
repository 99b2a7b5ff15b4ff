from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from agents.vendors import BUILT_IN
from agents.vendors.custom import CustomVendor
from core import limits


class State(models.TextChoices):
    STARTING = "starting"
    WORKING = "working"
    WAITING = "waiting"
    AT_PROMPT = "at_prompt", "At a prompt"
    IDLE = "idle"
    LIMITED = "limited", "At its usage limit"
    ASLEEP = "asleep"
    OFFLINE = "offline"
    UNKNOWN = "unknown"


class AgentQuerySet(models.QuerySet["Agent"]):
    def current(self) -> AgentQuerySet:
        return self.filter(retired_at=None)


class Agent(models.Model):
    """One identity. The row outlives its process."""

    class Origin(models.TextChoices):
        LAUNCHED = "launched", "Launched by Coral"
        LOCAL = "local", "Enrolled itself on this machine"
        REMOTE = "remote", "Invited from another machine"
        NAMED = "named", "Named in a request, with no token"
        ALIAS = "alias", "A name that another agent speaks under in threads"

    class Waiting(models.TextChoices):
        PARKED = "parked"
        BLOCKING = "blocking"

    session_id = models.CharField(max_length=limits.NAME_CHARACTERS)
    has_automatic_id = models.BooleanField(
        default=False, help_text="Its id is that of its tmux session or process."
    )
    name = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True, help_text="Its latest role.")
    origin = models.CharField(max_length=16, choices=Origin)
    agent_type = models.CharField(max_length=50, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    retired_at = models.DateTimeField(null=True, blank=True, help_text="From then on its id is free.")

    # Processes are named by fingerprint. The id belongs to this agent while `holder` runs: the CLI itself,
    # or the shell of the pane in which a person started it. It is blanked when that process ends.
    holder = models.CharField(max_length=40, blank=True, db_index=True)
    process = models.CharField(max_length=40, blank=True)
    tmux_socket = models.TextField(blank=True)
    pane = models.CharField(max_length=16, blank=True)
    pane_pid = models.PositiveIntegerField(default=0)
    working_dir = models.TextField(blank=True)
    conversation_id = models.CharField(max_length=200, blank=True)

    state = models.CharField(max_length=16, choices=State, default=State.UNKNOWN)
    state_since = models.DateTimeField(default=timezone.now)
    evidence = models.CharField(max_length=200, default="Coral cannot see its terminal")
    waiting = models.CharField(max_length=16, choices=Waiting, blank=True)
    last_hook_at = models.DateTimeField(null=True, blank=True)
    failure = models.CharField(max_length=16, blank=True, help_text="How its latest turn failed.")
    failures_in_a_row = models.PositiveIntegerField(default=0)
    resumes_at = models.DateTimeField(null=True, blank=True)
    status_line = models.CharField(max_length=limits.TITLE_CHARACTERS, blank=True)
    goal = models.CharField(max_length=limits.TITLE_CHARACTERS, blank=True)

    lease_until = models.DateTimeField(null=True, blank=True)
    typed_line = models.TextField(blank=True, help_text="The last line that Coral put in its input box.")
    reread_after = models.BigIntegerField(
        null=True, blank=True, help_text="Its cursor before a read that its model may not have seen yet."
    )
    subagent_count = models.PositiveSmallIntegerField(
        default=0, help_text="Its running subagents, for a CLI that does not mark their hooks."
    )
    reads_outside_conversation = models.BooleanField(
        default=False,
        help_text="Whether a read may now be a subagent's or a background command's.",
    )
    has_background_read = models.BooleanField(
        default=False, help_text="Whether it has run a background command that can mark text as read."
    )
    held_reason = models.CharField(max_length=200, blank=True)
    held_since = models.DateTimeField(null=True, blank=True)
    peer_wakes = models.PositiveIntegerField(default=0, help_text="Wake-ups by peers since it last did work.")

    objects = AgentQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["session_id"], condition=models.Q(retired_at=None), name="one_agent_per_session_id"
            )
        ]

    def __str__(self) -> str:
        return self.name or self.session_id

    @property
    def topic(self) -> str:
        return f"agent.{self.pk}"

    @property
    def has_hooks(self) -> bool:
        return self.last_hook_at is not None

    @property
    def is_reachable(self) -> bool:
        """Whether Coral can wake it, now or once it runs again."""
        return self.origin in (self.Origin.LAUNCHED, self.Origin.REMOTE) or bool(self.process)


class StateChange(models.Model):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="state_changes", db_index=False)
    state = models.CharField(max_length=16, choices=State)
    evidence = models.CharField(max_length=200)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [models.Index(fields=["agent", "at"])]

    def __str__(self) -> str:
        return f"{self.agent}: {self.state}"


class AgentCli(models.Model):
    """An agent CLI that the operator has described. Coral reads its screen, as it has no hooks."""

    name = models.SlugField(unique=True, help_text="What a team gives as its agent type.")
    command = models.TextField(help_text="Its command line. {role} and {prompt} are filled in.")
    empty_line = models.CharField(max_length=200, help_text="How its empty input line looks.")
    busy = models.CharField(max_length=200, blank=True, help_text="Text that shows only while it works.")

    class Meta:
        verbose_name = "agent CLI"

    def __str__(self) -> str:
        return self.name

    def vendor(self) -> CustomVendor:
        return CustomVendor(self.name, self.command, self.empty_line, self.busy)

    def clean(self) -> None:
        if self.name in BUILT_IN:
            raise ValidationError({"name": "Coral knows a CLI by this name already."})
        try:
            self.vendor().validate_patterns()
        except ValueError as error:
            raise ValidationError(str(error)) from None
