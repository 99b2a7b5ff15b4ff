"""Reading the state of Gemini CLI from its screen, and from its title unless the user has disabled that."""

import re
import time
from dataclasses import replace
from itertools import takewhile

from agents.tmux import Capture
from agents.vendors.base import Activity, Sight
from agents.vendors.gemini.configuration import get_config_directory
from agents.vendors.gemini.input_box import BORDER, find_screen_reader_box, find_standard_box
from agents.vendors.gemini.key_bindings import get_submit_key
from agents.vendors.limits import failure_in
from agents.vendors.process import age_seconds, get_process_environ
from agents.vendors.screen import NO_BOX, STARTING, Box, Screen, closing_error

READY_SYMBOL, PROMPT_SYMBOL, WORKING_SYMBOLS = "◇", "✋", ("✦", "⏲")
FRAME_ROW = re.compile(r" ?│")
FRAME_BOTTOM = re.compile(r" ?╰─+╯$")
SELECTED_OPTION = re.compile(r"[│ ]*+● +\d+\. ")
# The screen reader layout has no frames: a dialog is known by its selected option, key hint or heading.
SCREEN_READER_DIALOG = re.compile(r"\(checked\) |\(Press Esc to close\)|Question \d+ of \d+:")
USAGE_LIMIT_HEADING = "Usage limit reached"
# A tip is shown only during a turn, and can overwrite the rest of the status.
BUSY_STATUS = re.compile(r"^[⠁-⣿] |^Tip: |\(esc to cancel,|! Shell awaiting input")
SCREEN_READER_BUSY_STATUS = re.compile(r"^responding\s.*\(esc\sto\scancel,", re.MULTILINE | re.DOTALL)
# The most rows that the status and the mode indicators take above the box. A narrow pane stacks them.
STATUS_ROW_COUNT = 10
START_SECONDS = 60
# tmux counts whole seconds, so this is at least one.
QUIET_SECONDS = 2
ENTRY = re.compile(r" > |[✦✕] |User: |Model: ")
ERROR = re.compile(r"✕ \[API Error")
# In the screen reader layout, a resize clears the screen until its content changes.
BLANK_SCREEN = Sight(Activity.UNKNOWN, "its screen is blank, and may hide a draft until it is redrawn")
NO_SUBMIT_KEY = Sight(
    Activity.UNKNOWN, "its keybindings.json binds input.submit to no key that Coral can press"
)


def read_screen(capture: Capture, pid: int) -> Sight:
    screen, symbol = Screen(capture), capture.pane.title[:1]
    box = find_standard_box(screen)
    dialog, is_screen_reader = "", box is None
    if is_screen_reader:
        box = find_screen_reader_box(screen)
        # An empty box under a title that says ready outweighs a reply that resembles a dialog.
        if not (box and not box.text and symbol == READY_SYMBOL):
            dialog = _find_framed_dialog(screen.lines) or _find_screen_reader_dialog(screen.lines)
    if symbol != PROMPT_SYMBOL and dialog.startswith(USAGE_LIMIT_HEADING):
        failure = failure_in(dialog, pid, capture.pane.last_output)
        return Sight(Activity.AT_PROMPT, "a usage-limit dialog is open", None, *failure)
    if symbol == PROMPT_SYMBOL:
        return Sight(Activity.AT_PROMPT, "its title asks for an answer")
    if dialog:
        return Sight(Activity.AT_PROMPT, "a dialog is open")
    if symbol in WORKING_SYMBOLS:
        return Sight(Activity.WORKING, "its title says working", box.text if box else None)
    if box:
        return _classify_box(box, is_screen_reader, capture, pid)
    return NO_BOX if any(screen.lines) else BLANK_SCREEN


def _classify_box(box: Box, is_screen_reader: bool, capture: Capture, pid: int) -> Sight:
    has_ready_title = capture.pane.title.startswith(READY_SYMBOL)
    # The title keeps its last value when the user disables it during a session.
    if _has_busy_status(box, is_screen_reader) or (not has_ready_title and _has_truncated_status(box)):
        return Sight(Activity.WORKING, "its status row says working", box.text)
    if may_be_first_frame(box, capture, pid):
        return STARTING
    if not (submit_key := get_submit_key(get_config_directory(get_process_environ(pid)))):
        return NO_SUBMIT_KEY
    evidence = "its title says ready" if has_ready_title else "its status row shows no activity"
    error = closing_error(box.above, ENTRY, ERROR)
    return replace(box.idle(evidence, error, pid, capture.pane.last_output), submit_key=submit_key)


def may_be_first_frame(box: Box, capture: Capture, pid: int) -> bool:
    """Gemini draws an ordinary empty box just before its trust dialog. Only time tells the two apart."""
    is_blank = not box.text and not any(map(ENTRY.match, box.above))
    is_fresh = time.time() - capture.pane.last_output < QUIET_SECONDS
    return is_blank and is_fresh and age_seconds(pid) < START_SECONDS


def _find_framed_dialog(lines: list[str]) -> str:
    """Return the text of the last frame if it ends the screen or offers options, unlike tool output."""
    end = max((y + 1 for y, line in enumerate(lines) if FRAME_ROW.match(line)), default=0)
    rows = list(takewhile(FRAME_ROW.match, reversed(lines[:end])))[::-1]
    # The bottom border is missing when the pane is shorter than the dialog.
    is_last = all(not line or FRAME_BOTTOM.match(line) for line in lines[end:])
    if not is_last and not any(map(SELECTED_OPTION.match, rows)):
        return ""
    return " ".join(" ".join(rows).replace("│", " ").split())


def _find_screen_reader_dialog(lines: list[str]) -> str:
    """Return the text after the transcript's last entry if it holds a dialog, from its heading if known."""
    start = max((y for y, line in enumerate(lines) if ENTRY.match(line)), default=0)
    if not any(map(SCREEN_READER_DIALOG.match, lines[start:])):
        return ""
    start = next((y for y in range(start, len(lines)) if lines[y].startswith(USAGE_LIMIT_HEADING)), start)
    return " ".join(lines[start:])


def _list_status_blocks(box: Box) -> list[list[str]]:
    """Return the paragraphs that can be the status: the one above the rule, and the one above the box."""
    rows = box.above[-STATUS_ROW_COUNT:]
    if rows and BORDER.match(rows[-1]):
        rows.pop()
    while rows and not rows[-1]:
        rows.pop()
    blocks = [_get_last_paragraph(rows[:y]) for y, row in enumerate(rows) if BORDER.match(row)][-1:]
    # The minimal layout has no rule. When idle it may have no status either, and this is then a reply.
    if (paragraph := _get_last_paragraph(rows)) and not paragraph[0].startswith("  "):
        blocks.append(paragraph)
    return [block for block in blocks if block and not ENTRY.match(block[0])]


def _get_last_paragraph(rows: list[str]) -> list[str]:
    return list(takewhile(lambda row: row and not BORDER.match(row), reversed(rows)))[::-1]


def _has_busy_status(box: Box, is_screen_reader: bool) -> bool:
    if is_screen_reader:
        return bool(SCREEN_READER_BUSY_STATUS.search("\n".join(box.above[-STATUS_ROW_COUNT:])))
    return any(BUSY_STATUS.search(" ".join(" ".join(rows).split())) for rows in _list_status_blocks(box))


def _has_truncated_status(box: Box) -> bool:
    """Return whether the status text reaches the right edge, which can hide its "esc to cancel"."""
    width = max((len(row) for row in box.above[-STATUS_ROW_COUNT:] if BORDER.match(row)), default=0)
    rows = [block[-1] for block in _list_status_blocks(box)]
    return any(0 < width - 1 <= len(row) and row.startswith("  ") and "  " not in row[2:] for row in rows)
