from django.db.models import Q, QuerySet
from django.utils import timezone

from boards.models import WebhookDelivery


def due_deliveries() -> QuerySet[WebhookDelivery]:
    """A pause holds webhooks, as it holds every other way to an agent."""
    # A first attempt has no delay, even if the clock was set back after it was queued.
    is_due = Q(attempts=0) | Q(due_at__lte=timezone.now())
    return WebhookDelivery.objects.filter(
        is_due, status=WebhookDelivery.Status.PENDING, subscription__board__paused=False
    )
