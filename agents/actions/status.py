"""Recording what an agent is doing."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents import alerts, signals
from agents.models import Agent, State
from agents.outbox import raise_notice, renew_wake_budget
from agents.state import Facts, derive
from agents.vendors.base import Activity, Failure, Sight
from core import live

TOPIC = "agents"
FIRST_RETRY = {Failure.API_ERROR: timedelta(seconds=20), Failure.USAGE_LIMIT: timedelta(minutes=5)}
LONGEST_RETRY = timedelta(hours=1)
# CLIs round the time at which a limit resets.
RESET_MARGIN = timedelta(seconds=30)
FAILURES_BEFORE_ALERT = 3
# With no hooks to show its tool calls, a turn of this length is taken for real work.
LONG_TURN = timedelta(seconds=45)


def update(agent: Agent, **fields: object) -> None:
    """Write the fields that differ, and no others: hooks, sweeps and requests all share this row."""
    changed = {name: value for name, value in fields.items() if getattr(agent, name) != value}
    if changed:
        vars(agent).update(changed)
        Agent.objects.filter(pk=agent.pk).update(**changed)


def set_state(agent: Agent, state: State, evidence: str) -> None:
    previous = agent.state
    if state == previous:
        update(agent, evidence=evidence)
        return
    with transaction.atomic():
        signals.locking.send(Agent, agent=agent)
        update(agent, state=state, evidence=evidence, state_since=timezone.now())
        agent.state_changes.create(state=state, evidence=evidence, at=agent.state_since)
        signals.state_changed.send(Agent, agent=agent, previous=previous)
        live.publish(TOPIC, agent.topic)


def facts_about(agent: Agent, sight: Sight | None, alive: bool = True) -> Facts:
    return Facts(
        sight,
        alive,
        agent.waiting,
        agent.failure,
        starting_for=timezone.now() - agent.state_since if agent.state == State.STARTING else None,
        first_prompt_due=not agent.conversation_id and not (sight and sight.failure),
    )


def observe(agent: Agent, sight: Sight | None, alive: bool = True) -> None:
    """Take in what a hook or the screen shows. The caller holds the agent's row."""
    if sight and sight.activity is Activity.WORKING:
        update(agent, failure="", resumes_at=None)
    elif sight and sight.failure:
        _note_failure(agent, sight)
    elif sight and sight.activity is Activity.IDLE and agent.state == State.WORKING and not agent.has_hooks:
        _note_finished_turn(agent)
    if sight and sight.activity is Activity.IDLE:
        note_not_blocked(agent)
    set_state(agent, *derive(facts_about(agent, sight, alive)))


def note_not_blocked(agent: Agent) -> None:
    """A blocking wait's command was cut short or sent to the background. What is left is a parked agent."""
    if agent.waiting == Agent.Waiting.BLOCKING:
        update(agent, waiting=Agent.Waiting.PARKED)


def _note_failure(agent: Agent, sight: Sight) -> None:
    if sight.failure is None or agent.failure in (sight.failure, Failure.USAGE_LIMIT):
        return
    now = timezone.now()
    back_off = min(FIRST_RETRY[sight.failure] * 2 ** min(agent.failures_in_a_row, 10), LONGEST_RETRY)
    resumes_at = (
        sight.resets_at + RESET_MARGIN if sight.resets_at and sight.resets_at > now else now + back_off
    )
    update(agent, failure=sight.failure, resumes_at=resumes_at, failures_in_a_row=agent.failures_in_a_row + 1)
    raise_notice(agent, "continue", "failure", due_at=resumes_at)
    if agent.failures_in_a_row >= FAILURES_BEFORE_ALERT:
        text = f"The last {agent.failures_in_a_row} turns of {agent} failed. Its terminal shows why."
        alerts.raise_alert("failing", agent.pk, text, agent)


def forget_failures(agent: Agent) -> None:
    if agent.failures_in_a_row:
        update(agent, failures_in_a_row=0)
        alerts.clear(kind="failing", key=agent.pk)


def _note_finished_turn(agent: Agent) -> None:
    forget_failures(agent)
    if timezone.now() - agent.state_since > LONG_TURN:
        renew_wake_budget(agent)


def set_waiting(agent: Agent, waiting: str) -> None:
    """A wait began or ended. Where Coral has a screen to read, the next look settles what this cannot."""
    agent.refresh_from_db(fields=["waiting", "state"])
    was_parked = agent.waiting == Agent.Waiting.PARKED
    update(agent, waiting=waiting)
    if agent.state in (State.UNKNOWN, State.WAITING) and not agent.is_reachable:
        observe(agent, None)
    elif agent.state == State.WAITING and not waiting:
        set_state(agent, State.IDLE if was_parked else State.WORKING, "its wait has ended")
