"""The health check as data. `health.text` puts it into words."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, Min

from agents.models import State
from boards import log
from boards.models import Board, Subscription, Wait
from boards.queries import unread_mentions
from health import rules, text
from health.graph import Graph, graph_of, state_in_words
from health.items import Item, items_of
from health.models import Intervention, Rule
from health.snapshot import Question, Snapshot, snapshot_of
from tasks.models import Status, Task
from tasks.queries import tasks_on

MOST_NUDGES = 10


@dataclass(frozen=True)
class AgentRow:
    member: Subscription
    # Such as "at a prompt".
    doing: str
    # The task that it holds, or else should claim next.
    task: Task | None


@dataclass(frozen=True)
class Waiter:
    member: Subscription
    since: datetime
    # What it waits for has come, and it has not woken.
    stale: bool


@dataclass(frozen=True)
class WaitGroup:
    on: str
    waiters: list[Waiter]


@dataclass(frozen=True)
class Sleeper:
    member: Subscription
    mentions: int
    oldest_at: datetime


@dataclass(frozen=True)
class Pulse:
    since: datetime
    completed: int
    posts: int


@dataclass(frozen=True)
class Report:
    team: Snapshot
    agents: list[AgentRow]
    waits: list[WaitGroup]
    sleepers: list[Sleeper]
    unclaimed: int
    items: list[Item]
    # Those that wait for the operator.
    questions: list[Question]
    graph: Graph
    pulse: Pulse
    # What the rules have done since the last check, oldest first.
    nudges: list[Intervention]
    # Why automatic actions are paused.
    paused: list[str]

    @property
    def needs_attention(self) -> bool:
        stale = any(waiter.stale for group in self.waits for waiter in group.waiters)
        found = self.items or self.questions or self.sleepers or self.unclaimed or self.paused
        return bool(found or stale or self.team.board.paused)

    @property
    def resting(self) -> list[Subscription]:
        """Who is awake and not working. The check's reader is left out if it has nothing else to do."""
        return [
            row.member
            for row in self.agents
            if (state := row.member.agent.state) not in (State.WORKING, State.ASLEEP)
            and not (
                row.member == self.team.recipient and state in (State.IDLE, State.WAITING) and not row.task
            )
        ]

    @property
    def all_clear(self) -> bool:
        is_moving = any(row.member.agent.state == State.WORKING for row in self.agents)
        return is_moving and not self.resting and not self.needs_attention

    @property
    def all_is_well(self) -> bool:
        """All clear, or at rest with nothing left to do."""
        return self.all_clear or not (self.needs_attention or self.team.tasks or self.graph.edges)

    @property
    def headline(self) -> str:
        return text.headline(self)

    @property
    def text(self) -> str:
        return text.in_full(self)


def report_on(board: Board) -> Report:
    return report_of(snapshot_of(board))


def report_of(team: Snapshot) -> Report:
    graph, pulse = graph_of(team), _pulse(team)
    nudges = Intervention.objects.filter(member__board=team.board, at__gt=pulse.since)
    nudges = nudges.exclude(rule=Rule.EARLY_CHECK).select_related("member", "task").order_by("-pk")
    return Report(
        team,
        agents=[
            AgentRow(member, state_in_words(member), team.work_of(member)) for member in team.members.values()
        ],
        waits=_wait_groups(team),
        sleepers=list(_sleepers(team)),
        unclaimed=len(team.unclaimed),
        items=[item for item in items_of(team, graph) if item.id not in team.acked],
        questions=[question for question in team.questions if question.to_operator],
        graph=graph,
        pulse=pulse,
        nudges=list(nudges[:MOST_NUDGES])[::-1],
        paused=rules.pauses(team),
    )


def _wait_groups(team: Snapshot) -> list[WaitGroup]:
    groups: dict[str, WaitGroup] = {}
    for wait in team.waits:
        if (stale := _is_stale(wait)) or not wait.outcome:
            group = groups.setdefault(wait.target, WaitGroup(wait.target, []))
            group.waiters.append(Waiter(wait.subscription, wait.started_at, stale))
    return list(groups.values())


def _is_stale(wait: Wait) -> bool:
    if wait.outcome:
        return not (wait.ended_by and log.has_read(wait.subscription, wait.ended_by))
    # A mention ends no wait while the board is paused, or if it was quiet.
    if not wait.teammate or not wait.subscription.unread:
        return False
    return unread_mentions(wait.subscription).filter(message__sender=wait.teammate.agent_id).exists()


def _sleepers(team: Snapshot) -> Iterator[Sleeper]:
    for member in team.members.values():
        if member.agent.state == State.ASLEEP and member.unread:
            mentions = unread_mentions(member).filter(named=True)
            found = mentions.aggregate(mentions=Count("pk"), oldest_at=Min("message__created_at"))
            if found["mentions"]:
                yield Sleeper(member, **found)


def _pulse(team: Snapshot) -> Pulse:
    """With no check to count from, it covers one interval."""
    settings, posts = team.settings, team.board.messages.exclude(session_id="coral")
    if settings.last_check_at:
        since, last_seq = settings.last_check_at, settings.last_check_seq
    else:
        since = team.now - settings.interval
        earlier = team.board.messages.filter(created_at__lte=since).order_by("-seq")
        last_seq = earlier.values_list("seq", flat=True).first() or 0
    completed = tasks_on(team.board).filter(finished_at__gt=since).values_list("status", flat=True)
    return Pulse(since, list(completed).count(Status.COMPLETED), posts.filter(seq__gt=last_seq).count())
