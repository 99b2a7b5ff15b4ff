from datetime import timedelta

from django.utils import timezone

from core.queues import every, for_each
from health.actions import tending
from health.actions.reminders import send_reminder
from health.models import Ack, Intervention, Reminder
from tasks.models import OPEN

KEPT_FOR = timedelta(days=30)


@every(2)
def sweep() -> None:
    due = Reminder.objects.filter(next_at__lte=timezone.now())
    for_each(due.select_related("member__agent"), send_reminder)
    tending.tend_teams()


@every(3600)
def forget_old_history() -> None:
    long_ago = timezone.now() - KEPT_FOR
    Ack.objects.filter(at__lt=long_ago).delete()
    Intervention.objects.filter(at__lt=long_ago).exclude(task__status__in=OPEN).delete()
