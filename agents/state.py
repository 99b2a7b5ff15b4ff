"""An agent's state, as a pure function of what is known about it."""

from dataclasses import dataclass
from datetime import timedelta

from agents.models import Agent, State
from agents.vendors.base import Activity, Failure, Moment, Sight

# How long a new process may show nothing readable, or an empty box while its first prompt is on the way.
START_UP = timedelta(seconds=15)
PROCESS_ENDED = "its process has ended"
TMUX_UNRESPONSIVE = Sight(Activity.UNKNOWN, "its tmux server does not respond")
TOKEN_REVOKED = Sight(Activity.UNKNOWN, "its token was revoked, so it needs a restart")

HOOK_SIGHTS = {
    Moment.SUBMIT: Sight(Activity.WORKING, "a hook says that a turn began"),
    Moment.TOOL_START: Sight(Activity.WORKING, "a hook says that a tool is running"),
    Moment.TOOL_END: Sight(Activity.WORKING, "a hook says that the turn goes on"),
    Moment.PROMPT: Sight(Activity.AT_PROMPT, "a hook says that a dialog is open"),
    Moment.TURN_END: Sight(Activity.IDLE, "a hook says that its turn ended"),
    Moment.FAILURE: Sight(Activity.IDLE, "a hook says that its turn failed"),
    Moment.INTERRUPT: Sight(Activity.IDLE, "a hook says that it was interrupted"),
}


@dataclass(frozen=True)
class Facts:
    # The latest word on the CLI, from a hook or from its screen. None if there is no CLI to look at.
    sight: Sight | None
    alive: bool = True
    waiting: str = ""
    failure: str = ""
    # Since its launch, for as long as it has done nothing else.
    starting_for: timedelta | None = None
    first_prompt_due: bool = False


def derive(facts: Facts) -> tuple[State, str]:
    """The state, and the evidence for it."""
    sight = facts.sight
    if not facts.alive:
        return State.OFFLINE, PROCESS_ENDED
    if sight is None:
        if facts.waiting:
            return State.WAITING, "it is in coral-board wait"
        return State.UNKNOWN, "Coral sees no agent CLI in a tmux pane"
    if facts.failure == Failure.USAGE_LIMIT and sight.activity is not Activity.WORKING:
        return State.LIMITED, "its last turn ended on a usage limit"
    if sight.activity is Activity.AT_PROMPT:
        return State.AT_PROMPT, sight.evidence
    if sight.activity is Activity.WORKING:
        if facts.waiting == Agent.Waiting.BLOCKING:
            return State.WAITING, "it is in coral-board wait"
        return State.WORKING, sight.evidence
    just_started = facts.starting_for is not None and facts.starting_for < START_UP
    if just_started and (sight.activity is Activity.UNKNOWN or facts.first_prompt_due):
        return State.STARTING, "its process has just started"
    if sight.activity is Activity.UNKNOWN:
        return State.UNKNOWN, sight.evidence
    if facts.failure:
        return State.IDLE, "its last turn ended on an API error"
    if facts.waiting:
        return State.WAITING, "it is parked by coral-board wait"
    return State.IDLE, sight.evidence
