import base64

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from boards.models.board import Subscription
from boards.models.log import Message


class Webhook(models.Model):
    """What sending needs, beside the subscription's `webhook_url`."""

    subscription = models.OneToOneField(
        Subscription, models.CASCADE, primary_key=True, related_name="webhook"
    )
    local_url = models.TextField(blank=True, help_text="As a local caller set it: it may be on loopback.")
    lease_until = models.DateTimeField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return f"Webhook of {self.subscription}"

    @property
    def url(self) -> str:
        return self.subscription.webhook_url

    @property
    def key(self) -> bytes:
        """Derived, so that it is not in the database, and differs for each address."""
        return salted_hmac("webhooks", f"{self.pk} {self.url}", algorithm="sha256").digest()

    @property
    def secret(self) -> str:
        return f"whsec_{base64.b64encode(self.key).decode()}"


class WebhookDelivery(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        FAILED = "failed"

    subscription = models.ForeignKey(
        Subscription, models.CASCADE, related_name="webhook_deliveries", db_index=False
    )
    message = models.ForeignKey(Message, models.CASCADE, related_name="+")
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now, help_text="Its next try, or its last.")
    problem = models.CharField(max_length=300, blank=True, help_text="Why the latest try failed.")

    class Meta:
        verbose_name_plural = "webhook deliveries"
        indexes = [models.Index(fields=["status", "due_at"]), models.Index(fields=["subscription", "status"])]

    def __str__(self) -> str:
        return f"#{self.message_id} to {self.subscription}"
