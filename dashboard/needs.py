"""What only the operator can move on, across all teams, the most pressing first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from agents.models import Agent, Alert, State
from boards.actions.messages import OPERATOR_ALERT
from boards.models import Board, Message, Wait
from boards.notices import PAUSED
from core.previews import load_previews
from health.actions.tending import ALERTS as HEALTH_ALERTS
from health.graph import graph_of
from health.items import Item, items_of
from health.snapshot import Snapshot
from tasks.actions.changes import ABANDONED

MOST_ALERTS = 100
# In the order in which they are listed.
LABELS = {
    "prompt": "Prompt",
    "question": "Question",
    "wait": "Waiting",
    "escalation": "Escalation",
    "held": "Held mail",
    "offline": "Offline",
    "mention": "Mention",
    "alert": "Alert",
}
KIND_OF_ALERT = {
    **dict.fromkeys(("held", "wake_budget", "ignored"), "held"),
    **dict.fromkeys(HEALTH_ALERTS, "escalation"),
}
# Their key is the task's number.
ABOUT_A_TASK = (ABANDONED, "task_reminder")
ESCALATED = ("escalated", "deadlock")


@dataclass(frozen=True)
class Need:
    # The same for as long as it lasts, so that it is announced once.
    key: str
    kind: str
    text: str
    since: datetime | None
    agent: Agent | None = None
    board: Board | None = None
    alert: Alert | None = None
    message: Message | None = None
    item: Item | None = None
    task_id: int | None = None

    @property
    def label(self) -> str:
        return LABELS[self.kind]


def needs(
    board_of: Mapping[Agent, Board | None], boards: Sequence[Board], teams: Sequence[Snapshot]
) -> list[Need]:
    alerted = _of_alerts(_alerts(teams), board_of, boards)
    found = [*_of_agents(board_of), *_of_pauses(board_of), *_of_teams(teams), *alerted]
    return sorted(found, key=lambda need: list(LABELS).index(need.kind))


def _of_agents(board_of: Mapping[Agent, Board | None]) -> Iterator[Need]:
    for agent, board in board_of.items():
        if agent.state == State.AT_PROMPT:
            kind, text = "prompt", f"{agent} waits for your answer: {agent.evidence}."
            if agent.held_reason:
                text += " Its mail is held meanwhile."
        elif agent.state == State.OFFLINE and agent.origin == Agent.Origin.LAUNCHED:
            kind, text = "offline", f"{agent} is offline: {agent.evidence}."
        else:
            continue
        key = f"{kind}-{agent.pk}-{agent.state_since.timestamp():.0f}"
        yield Need(key, kind, text, agent.state_since, agent, board)


def _of_pauses(board_of: Mapping[Agent, Board | None]) -> Iterator[Need]:
    for board in dict.fromkeys(board for board in board_of.values() if board and board.paused):
        held = [a for a, place in board_of.items() if place == board and a.held_reason == PAUSED.reason]
        if since := min((agent.held_since for agent in held if agent.held_since), default=None):
            text = f"Reads are paused, and mail is waiting for {', '.join(map(str, held))}."
            yield Need(f"paused-{board.pk}", "held", text, since, board=board)


def _of_teams(teams: Sequence[Snapshot]) -> Iterator[Need]:
    for team in teams:
        for wait in team.open_waits:
            if wait.key == Wait.OPERATOR and not wait.question_id:
                text = f"{wait.subscription} waits for a message from you."
                yield Need(
                    f"wait-{wait.pk}", "wait", text, wait.started_at, wait.subscription.agent, team.board
                )
        for item in items_of(team, graph_of(team)) if team.is_running else ():
            if item.kind in ESCALATED and item.id not in team.acked:
                agent = item.member.agent if item.member else None
                yield Need(
                    f"item-{item.id}",
                    "escalation",
                    item.problem,
                    None,
                    agent,
                    team.board,
                    item=item,
                    task_id=item.task_id,
                )


def _alerts(teams: Sequence[Snapshot]) -> list[Alert]:
    """Oldest first. Of too many, mere mentions are the first to be left out."""
    questions = [str(question.id) for team in teams for question in team.questions if question.to_operator]
    is_mention = Q(kind=OPERATOR_ALERT) & ~Q(key__in=questions)
    showing = Alert.objects.showing().select_related("agent").alias(is_mention=is_mention)
    return sorted(showing.order_by("is_mention", "-pk")[:MOST_ALERTS], key=lambda alert: alert.pk)


def _of_alerts(
    alerts: Sequence[Alert], board_of: Mapping[Agent, Board | None], boards: Sequence[Board]
) -> Iterator[Need]:
    message_ids = [alert.key for alert in alerts if alert.kind == OPERATOR_ALERT]
    messages = load_previews(Message.objects.all()).in_bulk(message_ids)
    in_scope = {board.topic: board for board in boards}
    for alert in alerts:
        agent = alert.agent
        if alert.kind == "held" and agent and agent.state == State.AT_PROMPT:
            continue
        board = in_scope.get(alert.scope) or (board_of.get(agent) if agent else None)
        message = messages.get(int(alert.key)) if alert.kind == OPERATOR_ALERT else None
        if message:
            kind = "question" if message.ask else "mention"
        else:
            kind = KIND_OF_ALERT.get(alert.kind, "alert")
        task_id = int(alert.key) if alert.kind in ABOUT_A_TASK and board else None
        yield Need(
            f"alert-{alert.pk}",
            kind,
            alert.text,
            alert.raised_at,
            agent,
            board,
            alert,
            message,
            task_id=task_id,
        )
