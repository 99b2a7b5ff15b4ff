"""What Coral needs to know about an agent CLI. Each vendor module answers these questions for one of them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from agents.tmux import Capture

# A hook gives up after this long, so a server that hangs never holds an agent for more.
HOOK_TIMEOUT_SECONDS = 3


class Activity(StrEnum):
    IDLE = "idle"
    WORKING = "working"
    AT_PROMPT = "at_prompt"
    UNKNOWN = "unknown"


class Failure(StrEnum):
    USAGE_LIMIT = "usage_limit"
    API_ERROR = "api_error"


@dataclass(frozen=True)
class Sight:
    """What a CLI shows to the outside, with no help from hooks."""

    activity: Activity
    # Fixed words that say how we know, such as "a permission dialog is open". Never text from the screen.
    evidence: str
    # The text in the input box: "" when it is empty or holds only a suggestion; None when keys would not
    # go to an ordinary input box.
    box: str | None = None
    # How the latest turn failed, while the CLI is idle or asks what to do about it, and when it can go on.
    failure: Failure | None = None
    resets_at: datetime | None = None
    # The pane is too small for the text in the box, so `box` is only the part that shows.
    clipped: bool = False
    # The arguments of tmux's `send-keys` that submit the box. Users can rebind this key.
    submit_key: str = "Enter"
    # The tmux key that deletes text before the cursor. Backspace deletes nothing in vim's normal mode.
    erase_key: str = "BSpace"


class Moment(StrEnum):
    START = "start"
    SUBMIT = "submit"
    TOOL_START = "tool_start"
    TOOL_END = "tool_end"
    PROMPT = "prompt"
    TURN_END = "turn_end"
    FAILURE = "failure"
    INTERRUPT = "interrupt"
    # The context was compacted, cleared or resumed, and this hook's reply cannot carry text: what START
    # would say must go with the next reply that can.
    COMPACTED = "compacted"


@dataclass(frozen=True)
class Hook:
    """One hook call, in Coral's terms."""

    moment: Moment
    # The CLI's own name for the event, which its reply may have to repeat.
    event: str
    conversation_id: str = ""
    # START: startup, resume, clear or compact.
    source: str = ""
    # SUBMIT: the prompt. TURN_END: the agent's last words. Tool moments: the shell command, if it is one.
    text: str = ""
    tool: str = ""
    # Whether the command runs on after the tool call has returned, so that the result lacks its output.
    is_background: bool = False
    from_subagent: bool = False
    # For a CLI that does not mark its subagents' hooks: 1 when a subagent starts, -1 when it ends.
    subagent_count_change: int = 0
    # False when the CLI is known to discard or truncate the context in this hook's reply.
    accepts_context: bool = True
    # Set when only this transcript can show whether the CLI kept the context.
    transcript_path: str = ""
    failure: Failure | None = None
    resets_at: datetime | None = None


@dataclass(frozen=True)
class Launch:
    """One start of one agent."""

    # The agent's own folder (mode 0700), kept across restarts. Whatever a vendor writes goes here.
    folder: Path
    working_dir: Path
    role_prompt: str
    # With a conversation to resume, the first prompt is not sent.
    first_prompt: str
    conversation_id: str
    flags: Sequence[str]
    # Hooks POST the CLI's payload here with the token as bearer. The token stays off command lines.
    hook_url: str
    token: str
    # What the CLI will start with. `coral-board` is on its PATH.
    environ: Mapping[str, str]


@dataclass(frozen=True)
class Command:
    argv: list[str]
    environ: dict[str, str] = field(default_factory=dict)
    # True when `argv` omits the first prompt, which must then be sent as a notice.
    defers_first_prompt: bool = False


class Vendor(ABC):
    # The `agent_type`, and the name shown to people.
    name: str
    label: str
    # Must be on PATH, or be a path, for a launch to begin.
    program: str
    # The largest context that one hook reply can put before the model whole, by `measure_context`.
    context_limit = 9_000
    # The longest paste that the box shows as text. A longer one may show as a placeholder.
    line_limit = 700
    # How long pasted text must rest in the box before Enter submits it.
    settle_seconds = 0.0
    # False when the command line has no place for the first prompt, so that it must be sent as a notice.
    takes_first_prompt = True

    @abstractmethod
    def recognises(self, argv: Sequence[str]) -> bool:
        """Whether a process with this command line is the CLI."""

    @abstractmethod
    def prepare(self, launch: Launch) -> Command:
        """Write the files that a launch needs, and return what to run."""

    @abstractmethod
    def look(self, capture: Capture, pid: int) -> Sight:
        """Read the state of the CLI with this process id. It may have been started by hand, without hooks."""

    def parse_hook(self, payload: Mapping[str, Any]) -> Hook | None:
        """None for a payload that says nothing to Coral, whatever its shape."""
        return None

    def hook_reply(self, hook: Hook, context: str) -> dict[str, Any]:
        """The reply that puts `context` before the model at START, SUBMIT, TOOL_END or TURN_END."""
        return {}

    def measure_context(self, hook: Hook, context: str) -> int:
        """Return the size of `context` in the unit of the CLI's limit, by default UTF-16 code units."""
        return len(context.encode("utf-16-le")) // 2

    def alters_context(self, hook: Hook, context: str) -> bool:
        """Return whether the CLI would change any character of `context` in the reply to `hook`."""
        return False
