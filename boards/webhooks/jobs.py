from datetime import timedelta
from functools import partial

from django.utils import timezone

from boards.errands import Errand
from boards.models import Webhook, WebhookDelivery
from boards.webhooks import actions
from boards.webhooks.queries import due_deliveries
from core.queues import every, for_each

DELIVERIES_KEPT_FOR = timedelta(days=14)


@every(5)
def send_webhooks() -> None:
    """Each post triggers this too. A subscriber has one sender, so a slow receiver delays only itself."""
    for_each(set(due_deliveries().values_list("subscription", flat=True)), _start_sender)


def _start_sender(subscription_id: int) -> None:
    Webhook.objects.get_or_create(subscription_id=subscription_id)
    Errand(Webhook.objects.filter(pk=subscription_id), partial(actions.send_next, subscription_id)).start()


@every(3600)
def forget_old_deliveries() -> None:
    ended = [WebhookDelivery.Status.SENT, WebhookDelivery.Status.FAILED]
    WebhookDelivery.objects.filter(status__in=ended, due_at__lt=timezone.now() - DELIVERIES_KEPT_FOR).delete()
