from django.db.models import Q
from django.utils import timezone

from boards.models import Board
from core.queues import GENERAL, every, for_each, job
from tasks.actions import offer_work
from tasks.actions.reminders import send_due_reminder
from tasks.models import Task


@every(2)
def send_task_reminders() -> None:
    now = timezone.now()
    for_each(Task.objects.filter(Q(remind_at__lte=now) | Q(next_reminder_at__lte=now)), send_due_reminder)


@job(GENERAL)
def offer_work_on(board_id: int) -> None:
    for_each(Board.objects.filter(pk=board_id), offer_work)


@every(30)
def offer_unclaimed_work() -> None:
    """Passes on the offers that have lapsed, and stands in for any trigger that was lost."""
    for_each(Board.objects.filter(pk__in=Task.objects.unclaimed().values("board")), offer_work)
