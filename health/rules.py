"""The three automatic rules: what each would do next, and when. Nothing here changes anything."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.models import State
from boards.models import Subscription
from coral_board.text import counted
from health.graph import CAN_BE_HELD_UP
from health.models import Intervention, Rule
from health.snapshot import HOUR, Snapshot
from tasks.models import Status, Task

PER_AGENT_AN_HOUR = 3
PER_TEAM_AN_HOUR = 20
# A nudge starts a turn by itself. One that is over within this time was only a reply, and no work.
BRIEF_REPLY = timedelta(minutes=2)
NOT_TO_INTERRUPT = (State.WORKING, State.AT_PROMPT, State.STARTING)


@dataclass(frozen=True)
class Step:
    rule: Rule
    member: Subscription
    due_at: datetime
    # Since when nothing has happened.
    since: datetime
    task: Task | None = None
    tries: int = 0
    # Set once an escalation has been carried out.
    done: Intervention | None = None


def stalls(team: Snapshot) -> Iterator[Step]:
    """The next step for each idle member that has a task to get on with, whether or not its rule is on."""
    for member in team.members.values():
        agent = member.agent
        # After a failed turn, Coral has it continue by itself.
        if (
            agent.state == State.IDLE
            and not agent.waiting
            and not agent.failure
            and (task := team.work_of(member))
        ):
            so_far = [
                done for done in team.interventions if done.task_id == task.pk and done.at >= task.changed_at
            ]
            step = _claim_step if task.status == Status.PENDING else _status_step
            yield step(team, member, task, so_far)


def _claim_step(team: Snapshot, member: Subscription, task: Task, so_far: list[Intervention]) -> Step:
    nudges = [done.at for done in so_far if done.rule == Rule.CLAIM]
    patience = timedelta(minutes=team.settings.claim_nudge_after_min)
    due_at = max(member.agent.state_since, task.changed_at, *nudges) + patience
    if len(nudges) < team.settings.claim_nudge_nudges:
        return Step(Rule.CLAIM, member, due_at, task.changed_at, task, len(nudges))
    return Step(Rule.ESCALATION, member, due_at, task.changed_at, task, len(nudges), _escalation(so_far))


def _status_step(team: Snapshot, member: Subscription, task: Task, so_far: list[Intervention]) -> Step:
    silent_since = max(member.agent.state_since, task.changed_at)
    patience = timedelta(minutes=team.settings.status_nudge_after_min)
    asked = next((done for done in reversed(so_far) if done.rule == Rule.STATUS), None)
    if not asked or silent_since > asked.at + BRIEF_REPLY:
        return Step(Rule.STATUS, member, silent_since + patience, silent_since, task)
    due_at = asked.at + timedelta(minutes=team.settings.status_nudge_escalate_after_min)
    escalation = _escalation(so_far)
    # A status with no work behind it buys one more spell of patience. It is not asked for twice.
    if not escalation and due_at <= team.now and _has_posted_since(member, asked):
        due_at += patience
    return Step(Rule.ESCALATION, member, due_at, asked.at - patience, task, 1, escalation)


def _escalation(so_far: list[Intervention]) -> Intervention | None:
    return so_far[-1] if so_far[-1].rule == Rule.ESCALATION else None


def _has_posted_since(member: Subscription, asked: Intervention) -> bool:
    return member.board.messages.filter(seq__gt=asked.board_seq, sender=member.agent_id).exists()


def _wait_steps(team: Snapshot) -> Iterator[Step]:
    """One mention serves all who were waiting for that teammate when it was made."""
    mentioned = {done.member_id: done.at for done in team.interventions if done.rule == Rule.WAIT}
    patience = timedelta(minutes=team.settings.wait_mention_after_min)
    for wait in team.open_waits:
        teammate = team.members.get(wait.teammate_id or 0)
        is_held_up = wait.subscription.agent.state in CAN_BE_HELD_UP
        if not teammate or not is_held_up or teammate.agent.state in NOT_TO_INTERRUPT:
            continue
        if teammate.pk not in mentioned or mentioned[teammate.pk] < wait.started_at:
            mentioned[teammate.pk] = team.now
            yield Step(Rule.WAIT, teammate, wait.started_at + patience, wait.started_at)


def due_steps(team: Snapshot) -> list[Step]:
    """Those of the rules that are on, the longest overdue first. The hourly limits may still hold them."""
    settings = team.settings
    is_on = {Status.PENDING: settings.claim_nudge_on, Status.IN_PROGRESS: settings.status_nudge_on}
    steps = [step for step in stalls(team) if step.task and is_on[Status(step.task.status)] and not step.done]
    steps += _wait_steps(team) if settings.wait_mention_on else ()
    return sorted((step for step in steps if step.due_at <= team.now), key=lambda step: step.due_at)


def _actions_this_hour(team: Snapshot, member: Subscription | None = None) -> list[datetime]:
    """An escalation tells no agent anything, so it is neither counted nor ever held back."""
    return [
        done.at
        for done in team.interventions
        if done.at > team.now - HOUR and done.rule != Rule.ESCALATION and member in (None, done.member)
    ]


def is_allowed(team: Snapshot, step: Step) -> bool:
    return step.rule == Rule.ESCALATION or (
        len(_actions_this_hour(team)) < PER_TEAM_AN_HOUR
        and len(_actions_this_hour(team, step.member)) < PER_AGENT_AN_HOUR
    )


def pauses(team: Snapshot) -> list[str]:
    """A note for each hourly limit that has been reached."""
    limits = [(None, PER_TEAM_AN_HOUR), *((member, PER_AGENT_AN_HOUR) for member in team.members.values())]
    return [
        f"Automatic actions for {member or 'the team'} are paused for "
        f"{minutes(times[-most] + HOUR - team.now)}: the limit is {most} an hour."
        for member, most in limits
        if len(times := _actions_this_hour(team, member)) >= most
    ]


def minutes(elapsed: timedelta) -> str:
    whole = int(elapsed.total_seconds() // 60)
    return counted(whole, "minute") if whole else "under a minute"
