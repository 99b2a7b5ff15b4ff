"""The typing gate, and the only code that presses Enter unasked. Unknown means no."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from agents.models import Agent
from agents.outbox.kinds import Held
from agents.processes import has_keyboard, has_unread_input
from agents.state import TMUX_UNRESPONSIVE
from agents.tmux import Tmux, TmuxTimeoutError, TmuxUnresponsiveError
from agents.vendors.base import Activity, Sight, Vendor
from coral_board.processes import find

WORKING = Held("it is in a turn")
GONE = Held("its process has ended", alarming=True)
DRAFT = Held("someone has a draft in its input box", alarming=True)
NOT_SHOWN = Held("the line that Coral pasted did not show in its input box", alarming=True)
CHANGED = Held("its screen changed just before Enter", alarming=True)
NOT_READING = Held("its CLI is not reading its terminal input", alarming=True)
NO_RESPONSE = Held(TMUX_UNRESPONSIVE.evidence)
POLL_SECONDS = 0.01
ECHO_SECONDS = 2.0
MOST_ENTERS = 2
# Ctrl+U erases a row, and other keys one character. Claude Code ignores 64 or more Ctrl+U at once.
ERASE_PRESS_COUNTS = {"C-u": 60}
# A paste that a CLI has read but not shown for this long counts as discarded.
REPASTE_AFTER_SECONDS = 15
# A clipped box that shows fewer characters, or only blank rows, could be the end of any draft.
MIN_CLIPPED_LENGTH = 20


@dataclass
class UnconfirmedPastes:
    """Lines that were pasted into one CLI and have not appeared in its input box."""

    lines: set[str] = field(default_factory=set)
    # The `time.monotonic()` before which nothing more is pasted.
    retry_at: float = 0


# By process fingerprint.
_unconfirmed_pastes: dict[str, UnconfirmedPastes] = {}


@dataclass
class Gate:
    agent: Agent
    vendor: Vendor
    # What the latest look showed, if it got as far as the screen.
    sight: Sight | None = None

    def __post_init__(self) -> None:
        self.tmux = Tmux(self.agent.tmux_socket)

    def look(self) -> Held | str:
        """The text in the box of an idle agent that would get our keys, or why there is none."""
        agent, self.sight = self.agent, None
        process = find(agent.process)
        try:
            capture = process and self.tmux.capture(agent.pane)
        except TmuxUnresponsiveError:
            return NO_RESPONSE
        if not process or not capture or capture.pane.dead or capture.pane.pid != agent.pane_pid:
            return GONE
        if not has_keyboard(process, agent.pane_pid):
            return Held("another program has the keyboard of its pane", alarming=True)
        if capture.pane.in_mode:
            return Held("its pane is in copy mode", alarming=True)
        if capture.pane.synchronized:
            return Held("its window has synchronize-panes on", alarming=True)
        self.pane = capture.pane
        self.sight = sight = self.vendor.look(capture, process.pid)
        is_responding = sight.box or sight.activity in (Activity.WORKING, Activity.AT_PROMPT)
        if is_responding and (unconfirmed := _unconfirmed_pastes.get(agent.process)):
            unconfirmed.retry_at = 0
        if sight.activity is Activity.WORKING:
            return WORKING
        if sight.activity is not Activity.IDLE:
            return Held(sight.evidence, alarming=True)
        return Held("its input box is not showing", alarming=True) if sight.box is None else sight.box

    def open(self, timeout_seconds: float = 0) -> Held | None:
        """Refuse unless the box is empty, or holds only lines that Coral pasted, which are then erased."""
        box = self._look_until(lambda box: box is not WORKING, timeout_seconds)
        if isinstance(box, Held):
            return box
        unconfirmed = _unconfirmed_pastes.get(self.agent.process, UnconfirmedPastes())
        # The screen of a frozen CLI does not show the keys and pastes that are queued for it.
        if has_unread_input(self.pane.tty):
            unconfirmed.retry_at = time.monotonic() + REPASTE_AFTER_SECONDS
            return NOT_READING
        if time.monotonic() < unconfirmed.retry_at:
            return NOT_SHOWN
        if box and self.sight and (length := self._measure_pasted_text(box, unconfirmed.lines)):
            key = self.sight.erase_key
            with suppress(TmuxUnresponsiveError):
                self.tmux.press_if_unmoved(self.pane, key, ERASE_PRESS_COUNTS.get(key, length + MOST_ENTERS))
            box = self._look_until(lambda box: box == "", ECHO_SECONDS)
        return box if isinstance(box, Held) else DRAFT if box else None

    def _measure_pasted_text(self, box: str, unconfirmed_lines: set[str]) -> int:
        """Return the total length of the lines in `box` if Coral pasted all of them, and otherwise 0."""
        if self._shows(box, self.agent.typed_line):
            return len(self.agent.typed_line)
        remainder, length = _strip_whitespace(box), 0
        for line in filter(None, {self.agent.typed_line, *unconfirmed_lines}):
            parts = remainder.split(_strip_whitespace(line))
            remainder, length = "".join(parts), length + (len(parts) - 1) * len(line)
        return 0 if remainder else length

    def paste(self, line: str) -> Held | None:
        unconfirmed = _unconfirmed_pastes.setdefault(self.agent.process, UnconfirmedPastes())
        unconfirmed.lines.add(line)
        unconfirmed.retry_at = time.monotonic() + REPASTE_AFTER_SECONDS
        try:
            if not self.tmux.paste(self.agent.pane, line):
                unconfirmed.retry_at = 0
                return GONE
        except TmuxUnresponsiveError:
            return NO_RESPONSE
        # A screen can be caught half drawn, so only the deadline makes a refusal final.
        box = self._look_until(lambda box: self._shows(box, line), ECHO_SECONDS)
        if not self._shows(box, line):
            return box if isinstance(box, Held) else NOT_SHOWN
        _unconfirmed_pastes.pop(self.agent.process, None)
        time.sleep(self.vendor.settle_seconds)
        return None

    def submit(self, line: str) -> Held | None:
        """Enter, once. Only a CLI that is seen to have taken it for part of the paste gets a second."""
        refusal = self._look_and_enter(line)
        if not refusal and self.vendor.settle_seconds and self._has_new_row(line):
            time.sleep(self.vendor.settle_seconds)
            self._look_and_enter(line)
        return refusal

    def _look_and_enter(self, line: str) -> Held | None:
        box = self.look()
        if not self.sight or not self._shows(box, line):
            return box if isinstance(box, Held) else DRAFT
        try:
            return None if self.tmux.press_if_unmoved(self.pane, self.sight.submit_key) else CHANGED
        except TmuxTimeoutError:
            # Enter may have been pressed, so this is an attempt. If it was not, the notices are retried.
            return None
        except TmuxUnresponsiveError:
            return NO_RESPONSE

    def _has_new_row(self, line: str) -> bool:
        column = self.pane.cursor_x
        box = self._look_until(
            lambda box: not self._shows(box, line) or self.pane.cursor_x < column, ECHO_SECONDS
        )
        return self._shows(box, line) and self.pane.cursor_x < column

    def was_taken(self, line: str) -> bool:
        """Return whether the screen shows that `line` has left the input box."""
        box = self._look_until(lambda box: not self._shows(box, line), ECHO_SECONDS)
        return self.sight is not None and not self._shows(box, line)

    def _look_until(self, is_final: Callable[[Held | str], bool], seconds: float) -> Held | str:
        deadline, pause = time.monotonic() + seconds, POLL_SECONDS
        while (
            not is_final(box := self.look())
            and box not in (GONE, NO_RESPONSE)
            and time.monotonic() < deadline
        ):
            time.sleep(pause)
            pause = min(pause * 1.3, 0.1)
        return box

    def _shows(self, box: Held | str, line: str) -> bool:
        """Whether the box holds exactly this line, however the CLI has wrapped it."""
        if isinstance(box, Held) or not box or not line:
            return False
        shown, expected = _strip_whitespace(box), _strip_whitespace(line)
        if self.sight and self.sight.clipped:
            return len(shown) >= MIN_CLIPPED_LENGTH and expected.endswith(shown)
        return shown == expected


def _strip_whitespace(text: str) -> str:
    return "".join(text.split())
