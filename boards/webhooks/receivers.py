from collections.abc import Sequence

from django.dispatch import receiver

from boards import signals
from boards.models import Message, Subscription
from boards.webhooks import actions


@receiver(signals.posted)
def queue_deliveries(message: Message, members: Sequence[Subscription], **_: object) -> None:
    actions.queue(message, members)


@receiver(signals.left)
def drop_deliveries(subscription: Subscription, **_: object) -> None:
    actions.drop_pending(subscription)
