"""All that the rules and the check know of a team at one moment: activity and times, never transcripts.

Any number of teams is read in the same few queries.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import F, Q
from django.db.models.functions import Left
from django.utils import timezone

from boards.models import Board, Mention, Message, Subscription, Wait
from core.text import excerpt, span
from health.models import Ack, HealthSettings, Intervention, Rule
from health.queries import master_is_on, settings_of
from tasks.models import OPEN, Status, Task

HOUR = timedelta(hours=1)


@dataclass
class Question:
    id: int
    asker: Subscription
    text: str
    asked_at: datetime
    to_operator: bool
    asked: list[Subscription] = field(default_factory=list)


@dataclass
class Snapshot:
    settings: HealthSettings
    master_on: bool
    now: datetime
    members: dict[int, Subscription] = field(default_factory=dict)
    # The open ones, the most urgent first.
    tasks: dict[int, Task] = field(default_factory=dict)
    # The same, by assignee and status.
    assigned: dict[tuple[int | None, str], list[Task]] = field(default_factory=lambda: defaultdict(list))
    # For each blocked task, the id and status of each dependency that is not completed.
    blockers: dict[int, list[tuple[int, str]]] = field(default_factory=lambda: defaultdict(list))
    # Open ones, and ended ones that the waiter may not know of.
    waits: list[Wait] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    # Oldest first: those of the last hour, and any that a task or a wait still counts from.
    interventions: list[Intervention] = field(default_factory=list)
    acked: set[str] = field(default_factory=set)

    @property
    def board(self) -> Board:
        return self.settings.board

    @property
    def is_running(self) -> bool:
        """Whether checks are sent and rules act."""
        return self.settings.on and self.master_on and not self.board.paused

    @property
    def recipient(self) -> Subscription | None:
        orchestrators = (member for member in self.members.values() if member.is_orchestrator)
        return self.members.get(self.settings.recipient_id or 0) or next(orchestrators, None)

    @property
    def open_waits(self) -> list[Wait]:
        return [wait for wait in self.waits if not wait.outcome]

    @property
    def unclaimed(self) -> list[Task]:
        return self.assigned.get((None, Status.PENDING), [])

    def tasks_of(self, member: Subscription, status: Status) -> list[Task]:
        return self.assigned.get((member.pk, status), [])

    def work_of(self, member: Subscription) -> Task | None:
        """The task that it holds or else should claim next."""
        return next(
            iter(self.tasks_of(member, Status.IN_PROGRESS) or self.tasks_of(member, Status.PENDING)), None
        )

    def age(self, since: datetime) -> str:
        return span(self.now - since)


def snapshot_of(board: Board) -> Snapshot:
    return snapshots([settings_of(board)], master_is_on())[0]


def running_teams(**matching: object) -> list[Snapshot]:
    running = HealthSettings.objects.filter(on=True, board__paused=False, **matching)
    found = list(running.select_related("board").order_by("board"))
    return snapshots(found, master_on=True) if found and master_is_on() else []


def snapshots(all_settings: Iterable[HealthSettings], master_on: bool) -> list[Snapshot]:
    now = timezone.now()
    teams = {settings.board_id: Snapshot(settings, master_on, now) for settings in all_settings}
    on_boards = Subscription.objects.filter(board__in=teams, active=True)
    members = {member.pk: member for member in on_boards.select_related("agent").order_by("pk")}
    for member in members.values():
        member.board = teams[member.board_id].board
        teams[member.board_id].members[member.pk] = member
    _add_tasks(teams)
    _add_waits(teams, members)
    _add_questions(teams, members)
    _add_interventions(teams, members, now)
    for board_id, item in Ack.objects.filter(board__in=teams).values_list("board", "item"):
        teams[board_id].acked.add(item)
    return list(teams.values())


def _add_tasks(teams: dict[int, Snapshot]) -> None:
    tasks = Task.objects.filter(board__in=teams)
    for task in tasks.open().by_urgency().only("board", "title", "status", "assignee", "changed_at"):
        teams[task.board_id].tasks[task.pk] = task
        teams[task.board_id].assigned[task.assignee_id, task.status].append(task)
    edges = tasks.filter(status=Status.BLOCKED).order_by("pk", "blocked_by")
    for board_id, task_id, blocker, status in edges.values_list(
        "board", "pk", "blocked_by", "blocked_by__status"
    ):
        if status != Status.COMPLETED:
            teams[board_id].blockers[task_id].append((blocker, status))


def _add_waits(teams: dict[int, Snapshot], members: dict[int, Subscription]) -> None:
    for wait in Wait.objects.filter(subscription__board__in=teams, told=False).order_by("pk"):
        if waiter := members.get(wait.subscription_id):
            wait.subscription = waiter
            if wait.teammate_id in members:
                wait.teammate = members[wait.teammate_id]
            teams[waiter.board_id].waits.append(wait)


def _add_questions(teams: dict[int, Snapshot], members: dict[int, Subscription]) -> None:
    askers = {(member.board_id, member.agent_id): member for member in members.values()}
    rows = Message.objects.open_questions().filter(log__in=teams).annotate(start=Left("content", 400))
    questions = {}
    for pk, board_id, sender, start, at, to_operator in sorted(
        rows.values_list("pk", "log", "sender", "start", "created_at", "to_operator")
    ):
        if asker := askers.get((board_id, sender)):
            questions[pk] = Question(pk, asker, excerpt(start.removeprefix("@Operator ")), at, to_operator)
            teams[board_id].questions.append(questions[pk])
    mentions = Mention.objects.filter(message__in=questions, named=True)
    for question_id, member_id in mentions.values_list("message", "subscription"):
        if member_id in members:
            questions[question_id].asked.append(members[member_id])


def _add_interventions(teams: dict[int, Snapshot], members: dict[int, Subscription], now: datetime) -> None:
    waits = [wait.started_at for team in teams.values() for wait in team.open_waits if wait.teammate_id]
    still_count = (
        Q(at__gt=now - HOUR)
        | Q(task__status__in=OPEN, at__gte=F("task__changed_at"))
        | Q(rule=Rule.WAIT, at__gte=min(waits, default=now))
    )
    for done in Intervention.objects.filter(still_count, member__board__in=teams).order_by("pk"):
        member = members.get(done.member_id) or done.member
        done.member = member
        teams[member.board_id].interventions.append(done)
