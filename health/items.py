"""What needs the orchestrator's judgment."""

import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from agents.models import Agent, State
from boards.models import Subscription
from coral_board.text import counted
from core.text import span
from health import rules
from health.graph import CAN_BE_HELD_UP, OPERATOR, Graph, state_in_words
from health.models import Rule
from health.snapshot import Snapshot
from tasks.models import Status

# These bring the next check forward.
URGENT = ("offline", "escalated", "deadlock")


@dataclass(frozen=True)
class Item:
    kind: str
    problem: str
    # A command that can be run as it stands.
    suggestion: str
    # What must change for an acknowledged item to come back.
    facts: tuple[object, ...]
    member: Subscription | None = None
    task_id: int | None = None

    @property
    def id(self) -> str:
        facts = (self.kind, self.member and self.member.pk, self.task_id, *self.facts)
        return hashlib.sha256(" ".join(map(str, facts)).encode()).hexdigest()[:6]


def items_of(team: Snapshot, graph: Graph) -> list[Item]:
    """Acknowledged ones included. Those of whoever holds up the most come first."""
    items = [
        *_deadlocks(graph),
        *filter(None, (_condition_of(team, member) for member in team.members.values())),
        *_stalls(team),
        *_dead_dependencies(team),
        *_unanswered(team),
    ]
    items += list(_other_roots(team, graph, items))
    weight = {root.node.member: len(root.held_up) for root in graph.roots if root.node.member}
    return sorted(items, key=lambda item: (item.kind != "deadlock", -weight.get(item.member, 0)))  # type: ignore[arg-type]


def can_peek_at(member: Subscription) -> bool:
    agent = member.agent
    is_here = agent.origin == Agent.Origin.LAUNCHED or bool(agent.pane)
    return is_here and agent.state not in (State.OFFLINE, State.ASLEEP)


def peek_at(member: Subscription) -> str:
    return f"coral-board peek {shlex.quote(member.job_title)}"


def _mention(member: Subscription, words: str) -> str:
    return f"coral-board post {shlex.quote(f'@{member} {words}')}"


def _hand_on(team: Snapshot, task_id: int, away_from: Subscription | None = None) -> str:
    free = (
        member
        for member in team.members.values()
        if member.agent.state in (State.IDLE, State.WAITING)
        and not (member == away_from or member.is_orchestrator or team.work_of(member))
    )
    if member := next(free, None):
        return f"coral-board task reassign {task_id} --to {shlex.quote(member.job_title)}"
    task = team.tasks.get(task_id)
    if task and task.status == Status.PENDING and not task.assignee_id:
        return f"coral-board task edit {task_id} --priority critical"
    return f"coral-board task reassign {task_id} --unassign"


def _deadlocks(graph: Graph) -> Iterator[Item]:
    for deadlock in graph.deadlocks:
        first = deadlock.cycle[0].member
        assert first
        advice = _mention(first, "You are in a deadlock. Stop waiting, and do your part first.")
        yield Item("deadlock", deadlock.text, advice, tuple(edge.since for edge in deadlock.edges), first)


def _condition_of(team: Snapshot, member: Subscription) -> Item | None:
    agent, task = member.agent, team.work_of(member)
    lasting = team.age(agent.state_since)
    with_task = f", with task #{task.pk} {task.status_in_words}" if task else ""
    silence = timedelta(minutes=team.settings.status_nudge_after_min)

    def item(kind: str, problem: str, suggestion: str, *facts: object) -> Item:
        facts = (agent.state_since, task and task.changed_at, *facts)
        return Item(kind, f"{member} {problem}", suggestion, facts, member, task.pk if task else None)

    if agent.state in (State.OFFLINE, State.ASLEEP) and task:
        return item(agent.state, f"has been {agent.state} for {lasting}{with_task}.", _hand_on(team, task.pk))
    if agent.state == State.AT_PROMPT:
        problem = (
            f"has been {state_in_words(member)} for {lasting}{with_task}. Only the operator can answer it."
        )
        return item("at_prompt", problem, peek_at(member))
    if agent.state == State.LIMITED:
        when = f"in {span(agent.resumes_at - team.now)}" if agent.resumes_at else "when that resets"
        problem = f"is at its usage limit{with_task}. Coral has it continue {when}."
        return item("limited", problem, _hand_on(team, task.pk) if task else peek_at(member))
    if agent.state == State.WORKING and agent.last_hook_at:
        quiet_since = max(agent.last_hook_at, agent.state_since)
        if team.now - quiet_since >= silence:
            problem = (
                f"is working{with_task}, and has been in one step for {team.age(quiet_since)}. "
                "That may be a long test run, so Coral leaves it alone."
            )
            return item("long_step", problem, peek_at(member), quiet_since)
    if (
        agent.state == State.UNKNOWN
        and task
        and team.now - max(task.changed_at, agent.state_since) >= silence
    ):
        problem = (
            f"is out of Coral's sight, and task #{task.pk} has not moved for {team.age(task.changed_at)}."
        )
        return item("unseen", problem, _mention(member, f"How is task #{task.pk} going?"))
    return None


def _stalls(team: Snapshot) -> Iterator[Item]:
    """While a rule is still at work on a stall, its next step is not due, and there is no item."""
    for step in rules.stalls(team):
        member, task = step.member, step.task
        if not task or not (step.done or step.due_at <= team.now):
            continue
        is_ready = task.status == Status.PENDING
        problem = (
            f"{member} is idle and has not claimed task #{task.pk}, ready for {team.age(step.since)}"
            if is_ready
            else f"{member} holds task #{task.pk} and has done no work for {team.age(step.since)}"
        )
        advice = f"coral-board task nudge {task.pk}"
        if step.rule == Rule.ESCALATION:
            problem = f"Escalated: {problem}, after {counted(step.tries, 'nudge')}."
            advice = _hand_on(team, task.pk, member) if is_ready else peek_at(member)
            last_try = [
                done.pk for done in team.interventions if done.task_id == task.pk and done != step.done
            ]
            yield Item("escalated", problem, advice, (task.changed_at, max(last_try)), member, task.pk)
        else:
            kind = "not_claimed" if is_ready else "silent"
            yield Item(kind, f"{problem}.", advice, (task.changed_at, step.since), member, task.pk)


def _dead_dependencies(team: Snapshot) -> Iterator[Item]:
    """Yield an item for each failed blocker of a task, and one for all its cancelled blockers."""
    for task_id, blockers in team.blockers.items():
        if task_id not in team.tasks:
            continue
        for blocker, status in blockers:
            if status == Status.FAILED:
                yield _build_dependency_item(team, task_id, [blocker], status, _hand_on(team, blocker))
        if cancelled := [blocker for blocker, status in blockers if status == Status.CANCELLED]:
            remaining = ",".join(str(blocker) for blocker, status in blockers if status != Status.CANCELLED)
            command = f"coral-board task edit {task_id} --blocked-by {remaining or 'none'}"
            yield _build_dependency_item(team, task_id, cancelled, Status.CANCELLED, command)


def _build_dependency_item(
    team: Snapshot, task_id: int, blocker_ids: list[int], status: str, suggestion: str
) -> Item:
    blockers = ", ".join(f"#{blocker}" for blocker in blocker_ids)
    return Item(
        "dead_dependency",
        f"Task #{task_id} stays blocked, as the status of {blockers} is {status}.",
        suggestion,
        (*blocker_ids, status),
        team.members.get(team.tasks[task_id].assignee_id or 0),
        task_id,
    )


def _unanswered(team: Snapshot) -> Iterator[Item]:
    long_ago = team.now - timedelta(minutes=team.settings.wait_mention_after_min)
    for question in team.questions:
        if question.asked_at <= long_ago and not question.to_operator:
            whom = ", ".join(map(str, question.asked)) or "the team"
            yield Item(
                "unanswered",
                f"{question.asker} asked {whom} {team.age(question.asked_at)} ago: {question.text}",
                _mention(question.asked[0], f"Please answer with: post --reply-to {question.id}")
                if question.asked
                else f"coral-board post --reply-to {question.id} 'YOUR ANSWER'",
                (question.id,),
                question.asker,
            )


def _other_roots(team: Snapshot, graph: Graph, known: list[Item]) -> Iterator[Item]:
    """Root blockers that no item speaks of yet. One that is only between turns is given some time."""
    long_ago = team.now - timedelta(minutes=team.settings.wait_mention_after_min)
    reported_members = {item.member for item in known}
    for root in graph.roots:
        member, task_id = root.node.member, root.node.task_id
        facts = (root.node.condition, *(edge.since for edge in root.edges))
        since = min(edge.since for edge in root.edges)
        if member and root.node.state in CAN_BE_HELD_UP and max(since, member.agent.state_since) > long_ago:
            continue
        if root.is_working or root.node == OPERATOR:
            continue
        if task_id in team.tasks:
            yield Item("root_blocker", root.text, _hand_on(team, task_id), facts, None, task_id)
        elif member and member not in reported_members:
            advice = (
                peek_at(member) if can_peek_at(member) else _mention(member, "Teammates are waiting for you.")
            )
            yield Item("root_blocker", root.text, advice, facts, member)
