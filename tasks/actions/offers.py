"""Unassigned work wakes one idle member a task, and a member is not woken twice for the same work."""

from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.models import State
from agents.outbox import raise_notice
from boards import log
from boards.models import Board, Subscription
from tasks.models import Offer, Status, Task, TaskEvent
from tasks.queries import tasks_on

# How long a member has to take a task before the next one is woken for it.
OFFER_STANDS = timedelta(minutes=5)
ABLE_TO_ANSWER = (State.IDLE, State.WORKING)


def offer_work(board: Board) -> None:
    # A look with no lock first, as the sweep nearly always finds nothing to do.
    if not any(_matches(board)):
        return
    with transaction.atomic():
        log.lock(board)
        for task, member in list(_matches(board)):
            Offer.objects.update_or_create(member=member, defaults={"task": task, "at": timezone.now()})
            raise_notice(member.agent, "task_offer")


def _matches(board: Board) -> Iterator[tuple[Task, Subscription]]:
    unclaimed = tasks_on(board).unclaimed()
    if board.paused or not unclaimed.exists() or not (idle := _idle_workers(board)):
        return
    offers = {offer.member_id: offer for offer in Offer.objects.filter(member__in=idle)}
    standing = dict(
        Offer.objects.filter(
            task__in=unclaimed,
            at__gt=timezone.now() - OFFER_STANDS,
            member__active=True,
            member__agent__state__in=ABLE_TO_ANSWER,
        ).values_list("member", "task")
    )
    given_back = set(
        TaskEvent.objects.filter(task__in=unclaimed, kind=TaskEvent.Kind.GAVE_BACK).values_list(
            "task", "member"
        )
    )

    def is_news(task: Task, member: Subscription) -> bool:
        was_told = member.pk in offers and offers[member.pk].at >= task.changed_at
        return not was_told and member.pk != task.creator_id and (task.pk, member.pk) not in given_back

    idle = [member for member in idle if member.pk not in standing]
    for task in unclaimed.exclude(pk__in=standing.values()).by_urgency().defer("body") if idle else ():
        if member := next((member for member in idle if is_news(task, member)), None):
            idle.remove(member)
            yield task, member


def _idle_workers(board: Board) -> list[Subscription]:
    """The longest idle comes first. An orchestrator hands work out, unless it is alone."""
    members = list(board.members.order_by("agent__state_since", "pk"))
    own_work = tasks_on(board).filter(status__in=[Status.PENDING, Status.IN_PROGRESS], assignee__isnull=False)
    busy = set(own_work.values_list("assignee", flat=True))
    return [
        member
        for member in members
        if member.agent.state == State.IDLE
        and member.agent.is_reachable
        and not (member.agent.waiting or member.agent.failure)
        and member.pk not in busy
        and member.receive_mode != Subscription.Mode.NONE
        and (not member.is_orchestrator or len(members) == 1)
    ]
