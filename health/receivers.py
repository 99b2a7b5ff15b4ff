from django.dispatch import receiver

from boards import signals
from boards.models import Subscription
from health import actions
from health.models import HealthSettings


@receiver(signals.left)
def forget_member(subscription: Subscription, **_: object) -> None:
    actions.remove_reminder(subscription)
    if HealthSettings.objects.filter(recipient=subscription).exists():
        actions.change_settings(subscription.board, recipient=None)
