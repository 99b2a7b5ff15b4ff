"""An agent's terminal, for the operator and the orchestrator."""

import time
from collections.abc import Callable
from typing import TypedDict

from agents.models import Agent
from agents.queries import vendor_of
from agents.screen_state import ScreenState
from agents.tmux import Capture, Tmux
from agents.vendors.base import Activity
from coral_board.processes import find
from coral_board.text import printable
from core.errors import Conflict, Invalid
from core.terminal import terminal_call

KEYS = ("Enter", "Escape", "Tab", "BTab", "Space", "BSpace", "Up", "Down", "Left", "Right", "C-c", "C-u")
ANSWER_KEYS = tuple("123456789yn")
INTERRUPT_KEYS = ("Escape", "C-c")
SCROLLBACK_ROWS = 200
POLL_SECONDS = 0.03
PASTE_ECHO_SECONDS = 3.0
KEY_ECHO_SECONDS = 1.0
MAX_PRESS_ATTEMPTS = 5


class DisplayedScreen(TypedDict):
    rows: list[str]
    digest: str
    # The context digest of an open dialog, otherwise "".
    dialog: str


@terminal_call(timeout=10)
def read_terminal(agent_id: int, history: int = 0) -> list[str]:
    """The rows of its pane, with their colour codes."""
    return _capture(Agent.objects.get(pk=agent_id), history).rows


@terminal_call(timeout=10)
def read_screen(agent_id: int) -> DisplayedScreen:
    """Return the rows to show to the operator, and the digest that `send_to_terminal` requires."""
    state = _read_state(Agent.objects.get(pk=agent_id))
    dialog = state.context_digest if state.activity is Activity.AT_PROMPT else ""
    return {"rows": state.rows, "digest": state.digest, "dialog": dialog}


@terminal_call(timeout=20)
def send_to_terminal(agent_id: int, screen_digest: str, text: str = "", key: str = "") -> str:
    """Paste the operator's `text`, then press `key`, if the screen still matches `screen_digest`.

    Return the digest for the operator's next key, or "" if the operator must see the new screen first.
    """
    if key and key not in (*KEYS, *ANSWER_KEYS):
        raise Invalid("unknown_key", f"key: Use one of {', '.join((*KEYS, *ANSWER_KEYS))}.")
    agent, text = Agent.objects.get(pk=agent_id), printable(text)
    state, tmux = _read_state(agent), Tmux(agent.tmux_socket)
    if state.pane.dead or state.pane.in_mode or state.pane.synchronized:
        raise _build_pane_error(agent)
    if not text and key in INTERRUPT_KEYS and state.activity in (Activity.WORKING, Activity.UNKNOWN):
        # The output of a running program never stands still, and stopping it approves nothing.
        if not tmux.press(state.pane.id, key):
            raise _build_pane_error(agent)
        return ""
    if not state.matches(screen_digest):
        raise _build_screen_changed_error(agent)
    if text and not tmux.paste(state.pane.id, text):
        raise _build_pane_error(agent)
    if text and key:
        _press_after_paste(agent, state, text, key)
        return ""
    if key and not _press_if(agent, state, key, lambda current: current.matches(screen_digest)):
        raise _build_screen_changed_error(agent)
    changed_state = _wait_until(agent, lambda current: current.digest != state.digest, KEY_ECHO_SECONDS)
    return changed_state.get_successor_digest(state)


def _press_after_paste(agent: Agent, previous: ScreenState, text: str, key: str) -> None:
    def is_ready(state: ScreenState) -> bool:
        return state.is_ready_to_submit(text, previous)

    _wait_until(agent, is_ready, PASTE_ECHO_SECONDS)
    if vendor := vendor_of(agent):
        time.sleep(vendor.settle_seconds)
    if not _press_if(agent, _read_state(agent), key, is_ready):
        raise Conflict(
            "text_not_accepted",
            f"{key} was not pressed: the screen of {agent} did not take the pasted text as its input, "
            f"so {key} might confirm something else. Check the screen, and answer with the keys.",
        )


def _press_if(agent: Agent, state: ScreenState, key: str, condition: Callable[[ScreenState], bool]) -> bool:
    """Press `key` while `condition` holds. Retry if the cursor moved, as it does under streaming output."""
    for _ in range(MAX_PRESS_ATTEMPTS):
        if not condition(state):
            break
        if Tmux(agent.tmux_socket).press_if_unmoved(state.pane, key):
            return True
        state = _read_state(agent)
    return False


def _wait_until(
    agent: Agent, condition: Callable[[ScreenState], bool], timeout_seconds: float
) -> ScreenState:
    """Return the first state that satisfies `condition`, or the last one read before the timeout."""
    deadline = time.monotonic() + timeout_seconds
    while not condition(state := _read_state(agent)) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    return state


def _read_state(agent: Agent) -> ScreenState:
    # A vendor reads a capture without scrollback. That one is taken first, so that the cursor position
    # given to `press_if_unmoved` is never newer than the rows that were compared.
    capture = _capture(agent)
    vendor, process = vendor_of(agent), find(agent.process)
    observation = vendor.look(capture, process.pid) if vendor and process else None
    activity, box = (observation.activity, observation.box) if observation else (Activity.UNKNOWN, None)
    return ScreenState(capture.pane, _capture(agent, SCROLLBACK_ROWS).rows, activity, box)


def _build_pane_error(agent: Agent) -> Conflict:
    return Conflict("terminal_refused", f"The pane of {agent} has ended, is in copy mode or is synchronised.")


def _build_screen_changed_error(agent: Agent) -> Conflict:
    return Conflict(
        "screen_changed", f"Nothing was sent: the screen of {agent} has changed. Check it, and try again."
    )


def _capture(agent: Agent, history: int = 0) -> Capture:
    capture = Tmux(agent.tmux_socket).capture(agent.pane, history) if agent.pane else None
    # A new tmux server gives the same pane ids to other programs.
    if not capture or capture.pane.pid != agent.pane_pid:
        why = (
            f"it is {agent.get_state_display().lower()}"
            if agent.pane
            else "it is not in tmux on this machine"
        )
        raise Conflict("no_terminal", f"{agent} has no terminal here: {why}.")
    return capture
