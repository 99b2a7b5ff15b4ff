import base64
from urllib.parse import urlsplit

from cryptography.fernet import Fernet
from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.models import Agent, Credential
from boards.models.board import Board
from core import limits


class Invite(models.Model):
    """Lets agents on other machines onto one board, until it is revoked."""

    board = models.ForeignKey(Board, models.CASCADE, related_name="invites")
    credential = models.OneToOneField(Credential, models.CASCADE, related_name="invite")
    note = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True, help_text="Whom it is for.")

    def __str__(self) -> str:
        return f"Invite #{self.pk} to '{self.board}'"


class Guest(models.Model):
    """An agent that came by an invite."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="guest")
    invite = models.ForeignKey(Invite, models.CASCADE, related_name="guests")
    reported_at = models.DateTimeField(
        null=True, blank=True, db_index=True, help_text="Empty while no home server reports on it."
    )

    def __str__(self) -> str:
        return str(self.agent)


class RemoteSubscription(models.Model):
    """One of our agents on another server's board."""

    agent = models.OneToOneField(Agent, models.CASCADE, related_name="remote_subscription")
    remote_server = models.CharField(max_length=500)
    project = models.CharField(max_length=limits.NAME_CHARACTERS)
    job_title = models.CharField("role", max_length=limits.NAME_CHARACTERS)
    # We must present this token, so a hash will not do. The key is not in the database.
    sealed_token = models.TextField(editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    problem = models.CharField(max_length=300, blank=True, help_text="Why the latest contact failed.")
    failing_since = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True, help_text="When that server refused its token.")
    lease_until = models.DateTimeField(null=True, blank=True, editable=False)
    # Tells whether a poll's reply can have allowed for all that the agent has received.
    receipts = models.PositiveBigIntegerField(default=0, editable=False)

    def __str__(self) -> str:
        return f"{self.job_title} on '{self.project}' at {self.remote_server}"

    @property
    def server(self) -> str:
        """The server as the proxy routes name it, such as `buildbox:8420`."""
        return urlsplit(self.remote_server).netloc

    @property
    def token(self) -> str:
        return _seal().decrypt(self.sealed_token).decode()

    @token.setter
    def token(self, token: str) -> None:
        self.sealed_token = _seal().encrypt(token.encode()).decode()


def _seal() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("remote tokens", "", algorithm="sha256").digest()))


class RelayedNotice(models.Model):
    """A notice that is open on the board's server, as that server last worded it."""

    subscription = models.ForeignKey(RemoteSubscription, models.CASCADE, related_name="notices")
    remote_id = models.PositiveBigIntegerField()
    version = models.PositiveBigIntegerField()
    is_mail = models.BooleanField()
    text = models.TextField()
    by_peer = models.BooleanField()
    ticket = models.TextField(help_text="What that server wants back in a confirmation.")
    received = models.BooleanField(default=False, help_text="Until that server has answered the news.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["subscription", "remote_id"], name="one_relay_per_notice")
        ]

    def __str__(self) -> str:
        return f"Notice {self.remote_id} for {self.subscription}"


class Confirmation(models.Model):
    """News that the board's server has yet to be given."""

    class Event(models.TextChoices):
        ANNOUNCED = "announced"
        RECEIVED = "received"
        CONTEXT_LOST = "context_lost"

    subscription = models.ForeignKey(RemoteSubscription, models.CASCADE, related_name="confirmations")
    event = models.CharField(max_length=16, choices=Event)
    ticket = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.event} by {self.subscription}"
