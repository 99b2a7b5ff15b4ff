"""The sweep's work: the rules, the check, and what only the operator can help with."""

from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction

from agents import alerts
from agents.models import Alert, State
from agents.outbox import raise_notice
from boards import log
from boards.actions import post_as_coral
from boards.models import Board
from core import live
from core.names import quote_name
from core.queues import for_each
from health import rules
from health.actions.checks import TOPIC, owe_check
from health.graph import graph_of, state_in_words
from health.items import URGENT, Item, items_of
from health.models import Intervention, Rule
from health.report import report_of
from health.rules import Step
from health.snapshot import Snapshot, running_teams

RECIPIENT_STUCK, PAUSED = ALERTS = ("health_recipient", "health_paused")
CANNOT_READ = (State.AT_PROMPT, State.LIMITED, State.ASLEEP, State.OFFLINE, State.UNKNOWN)


def tend_teams() -> None:
    """Nearly every sweep finds nothing to do, and then takes no lock and writes nothing."""
    standing: dict[str, dict[str, str]] = defaultdict(dict)
    for alert in Alert.objects.filter(kind__in=ALERTS, cleared_at=None):
        standing[alert.key][alert.kind] = alert.text
    busy: list[Board] = []

    def look_at(team: Snapshot) -> None:
        urgent = _urgent_items(team)
        if _check_is_due(team) or any(rules.is_allowed(team, step) for step in _steps(team, urgent)):
            busy.append(team.board)
        _tell_operator(team, dict(_troubles(team, urgent)), standing.pop(str(team.board.pk), {}))

    for_each(running_teams(), look_at)
    if standing:
        alerts.clear(kind__in=ALERTS, key__in=standing)
    if busy:
        with transaction.atomic():
            for_each(busy, log.lock)
            # Read again under the locks, so that no two sweeps take the same step.
            for_each(running_teams(board__in=busy), transaction.atomic(_act))


def _urgent_items(team: Snapshot) -> list[Item]:
    return [
        item for item in items_of(team, graph_of(team)) if item.kind in URGENT and item.id not in team.acked
    ]


def _check_is_due(team: Snapshot) -> bool:
    return not team.settings.next_check_at or team.settings.next_check_at <= team.now


def _steps(team: Snapshot, urgent: list[Item]) -> list[Step]:
    steps, recipient = rules.due_steps(team), team.recipient
    has_news = any(item.id not in team.settings.reported for item in urgent)
    if has_news and recipient and recipient.agent.state not in CANNOT_READ and not _check_is_due(team):
        steps.append(Step(Rule.EARLY_CHECK, recipient, team.now, team.now))
    return steps


def _act(team: Snapshot) -> None:
    urgent = _urgent_items(team)
    for step in _steps(team, urgent):
        if rules.is_allowed(team, step):
            _take(team, step, urgent)
    if not _check_is_due(team):
        return
    is_awake = any(
        member.agent.state not in (State.ASLEEP, State.OFFLINE) for member in team.members.values()
    )
    if is_awake and (team.settings.all_clear or not report_of(team).all_is_well):
        _send_check(team, urgent)
    else:
        team.settings.next_check_at = team.now + team.settings.interval
        team.settings.save(update_fields=["next_check_at"])


def _take(team: Snapshot, step: Step, urgent: list[Item]) -> None:
    team.interventions.append(
        Intervention.objects.create(
            member=step.member, rule=step.rule, task=step.task, at=team.now, board_seq=team.board.last_seq
        )
    )
    if step.rule in (Rule.CLAIM, Rule.STATUS) and step.task:
        raise_notice(step.member.agent, step.rule, step.task.pk)
    elif step.rule == Rule.WAIT:
        words = f"A teammate has waited {rules.minutes(team.now - step.since)} for a message from you."
        text = f"@{quote_name(step.member.job_title)} {words} `coral-board status` says who."
        post_as_coral(team.board, text, [step.member])
    elif step.rule == Rule.EARLY_CHECK:
        _send_check(team, urgent)
    live.publish(TOPIC)


def _send_check(team: Snapshot, urgent: list[Item]) -> None:
    team.settings.reported = [item.id for item in urgent]
    owe_check(team.settings, team.recipient)


def _troubles(team: Snapshot, urgent: list[Item]) -> Iterator[tuple[str, str]]:
    if why := _why_nobody_helps(team, urgent):
        yield RECIPIENT_STUCK, f"The health check of '{team.board}' needs you: {why}."
    if not all(rules.is_allowed(team, step) for step in _steps(team, urgent)):
        limits = f"{rules.PER_AGENT_AN_HOUR} for an agent or {rules.PER_TEAM_AN_HOUR} for the team"
        yield PAUSED, f"Automatic actions on '{team.board}' are paused, having reached {limits} in an hour."


def _why_nobody_helps(team: Snapshot, urgent: list[Item]) -> str:
    recipient, owed_since = team.recipient, team.settings.owed_since
    if not (owed_since or urgent):
        return ""
    if not recipient:
        return "it has no recipient. Choose one, or make a member the orchestrator"
    if recipient.agent.state in CANNOT_READ:
        return f"its recipient, {recipient}, is {state_in_words(recipient)}"
    if any(item.kind == "escalated" and item.member == recipient for item in urgent):
        return f"its recipient, {recipient}, has stalled on a task of its own"
    if owed_since and team.now - owed_since >= team.settings.interval:
        return f"its recipient, {recipient}, has not taken a check for a whole interval"
    return ""


def _tell_operator(team: Snapshot, troubles: dict[str, str], standing: dict[str, str]) -> None:
    for kind in standing.keys() - troubles.keys():
        alerts.clear(kind=kind, key=team.board.pk)
    for kind, text in troubles.items() - standing.items():
        alerts.raise_alert(kind, team.board.pk, text, scope=team.board.topic)
