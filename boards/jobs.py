from django.utils import timezone

from agents.clock import TOLERANCE
from boards.actions import waits
from boards.models import Wait
from core.queues import every, for_each


@every(2)
def expire_waits() -> None:
    now = timezone.now()
    for_each(Wait.objects.open().filter(expires_at__lte=now), waits.expire)
    for_each(Wait.objects.open().filter(started_at__gt=now + TOLERANCE), _restart_timeout)


def _restart_timeout(wait: Wait) -> None:
    """`started_at` lies in the future, so the clock was set back."""
    now = timezone.now()
    timeout = wait.expires_at - wait.started_at
    Wait.objects.filter(pk=wait.pk).update(started_at=now, expires_at=now + timeout)
