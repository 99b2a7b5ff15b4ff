"""Reading the state of Claude Code from its status file and screen."""

import json
import re
from dataclasses import replace
from itertools import takewhile

from agents.tmux import Capture
from agents.vendors.base import Activity, Sight
from agents.vendors.claude.keybindings import get_erase_key, get_submit_key, load_bindings
from agents.vendors.claude.launch import config_folder, find_transcript
from agents.vendors.hooks import text_at
from agents.vendors.process import get_process_environ
from agents.vendors.screen import NO_BOX, SUBAGENT_BOX, Box, Screen, closing_error
from agents.vendors.transcripts import read_transcript_tail

# A no-break space follows the box's marker. In the transcript and in dialogs it is a plain one.
MARKERS = ("❯\xa0", ">\xa0")
SCREEN_READER_MARKER = "$\xa0"
DIALOG = re.compile(r"^ +❯ \S|(?i:enter to \w+|esc to (cancel|close|exit|go back))", re.MULTILINE)
DIALOGS = {"permission prompt": "a permission dialog is open", "input needed": "a question is open"}
ERROR = re.compile(r"(∷| *⎿|error:)\s+(API Error|You've hit your)")
SCREEN_READER_ENTRY = re.compile(r"(you|claude|tool|error): ")
ENTRY = re.compile(rf"[❯>●⏺] (?!main$)|{SCREEN_READER_ENTRY.pattern}|{ERROR.pattern}")
# The footer has these hints only while the box is empty.
EMPTY_BOX_HINT = re.compile(r"\? for shortcuts|← for agents|↓ to manage")
EXAMPLE_PROMPT = re.compile(r'Try "[^"]+("|…)')
# A narrow terminal truncates the hint.
INTERRUPT_HINT = re.compile(r"(^|·) +\S+ to (interrupt( +·|$)|i\w*…)", re.MULTILINE)
# With reduced motion, the spinner is the dot that also marks a reply.
SPINNER = re.compile(r"([·✢✳✶✻✽*] (?!Waiting for ).*|● \S+)…( \(|$)")
BACKGROUND_WAIT = re.compile(r"(\S )?Waiting for \d+ ")
# The first row of the footer's list of subagents. Its dot is filled if the box belongs to that conversation.
MAIN_SELECTED = re.compile(r"^ *[●⏺] main\b", re.MULTILINE)
MAIN_NOT_SELECTED = re.compile(r"^ *◯ main\b", re.MULTILINE)
SUBAGENT_PLACEHOLDER = re.compile(r".\xa0Message @")
# A transcript record that continues a turn, or one that ends it. The group is set if subagents still run.
TURN_RECORD = re.compile(
    rb'"type":"(?:user|assistant)"|"turn_duration"|"(pendingBackgroundAgentCount)":[1-9]'
)
TRANSCRIPT_TAIL_BYTES = 64 * 1024
VIM_VISUAL_MODE = re.compile(r"^ *-- VISUAL", re.MULTILINE)


def read_screen(capture: Capture, pid: int) -> Sight:
    screen, status = Screen(capture), read_status_file(pid)
    state = text_at(status, "status")
    if state == "waiting":
        return Sight(Activity.AT_PROMPT, DIALOGS.get(text_at(status, "waitingFor"), "a dialog is open"))
    box = _find_ruled_box(screen, capture) or _find_screen_reader_box(screen)
    footer = "\n".join(box.below) if box else ""
    if box and (
        MAIN_NOT_SELECTED.search(footer) or SUBAGENT_PLACEHOLDER.match(screen.lines[capture.pane.cursor_y])
    ):
        return SUBAGENT_BOX
    if state == "busy" and not (box and _is_only_background_work_running(box, footer, pid, status)):
        return Sight(Activity.WORKING, "its status file says busy", box.text if box else None)
    if not box and DIALOG.search(screen.text):
        return Sight(Activity.AT_PROMPT, "a dialog is open")
    if state not in ("idle", "shell", "busy"):
        return Sight(Activity.UNKNOWN, "it has published no status")
    # In vim's visual mode, Enter does not submit.
    if not box or VIM_VISUAL_MODE.search(footer):
        return NO_BOX
    if INTERRUPT_HINT.search(footer):
        return Sight(Activity.WORKING, "its screen offers to interrupt", box.text)
    evidence = (
        "its turn has ended, and a subagent is running" if state == "busy" else "its status file says idle"
    )
    observation = box.idle(evidence, closing_error(box.above, ENTRY, ERROR), pid, capture.pane.last_output)
    if not box.text:
        return observation
    bindings = load_bindings(config_folder(get_process_environ(pid)))
    # Ctrl+U erases whole rows, and those above a clipped box may hold a draft.
    erase_key = observation.erase_key if box.clipped else get_erase_key(bindings)
    return replace(observation, submit_key=get_submit_key(bindings), erase_key=erase_key)


def read_status_file(pid: int) -> object:
    """Return what process `pid` publishes about itself. Unlike hooks, it follows Esc and dialogs."""
    try:
        path = config_folder(get_process_environ(pid)) / "sessions" / f"{pid}.json"
        return json.loads(path.read_bytes())
    except OSError, ValueError:
        return None


def _find_ruled_box(screen: Screen, capture: Capture) -> Box | None:
    box = next(filter(None, map(screen.ruled_box, MARKERS)), None)
    pane = capture.pane
    if (
        not box
        or "\n" in box.text
        or pane.cursor_x != len(MARKERS[0])
        or "\x1b" in capture.rows[pane.cursor_y]
    ):
        return box
    # Without colour, a placeholder is not dim, and looks like a draft with the cursor at its start.
    is_placeholder = EXAMPLE_PROMPT.fullmatch(box.text) or any(map(EMPTY_BOX_HINT.search, box.below))
    return box._replace(text="") if is_placeholder else box


def _find_screen_reader_box(screen: Screen) -> Box | None:
    """Return the box of screen reader mode, which is the last rows of the screen, under the footer."""
    pane = screen.pane
    lines = [line for y, line in enumerate(screen.lines) if line or y <= pane.cursor_y]
    top = next((y for y in range(pane.cursor_y, -1, -1) if lines[y].startswith(SCREEN_READER_MARKER)), None)
    if top is not None:
        text = "\n".join(lines[top:]).removeprefix(SCREEN_READER_MARKER).removeprefix(" ") or " "
    elif lines[pane.cursor_y :] == ["$"] and pane.cursor_x == 1:
        top, text = pane.cursor_y, ""
    else:
        return None
    footer = list(takewhile(lambda line: not SCREEN_READER_ENTRY.match(line), reversed(lines[:top])))[::-1]
    return Box(text, lines[:top], footer) if pane.cursor_visible else None


def _is_only_background_work_running(box: Box, footer: str, pid: int, status: object) -> bool:
    """Return whether the main turn has ended. The status file says "busy" until every subagent ends."""
    last_entry = next((line for line in reversed(box.above) if line[:1].strip()), "")
    if INTERRUPT_HINT.search(footer) or SPINNER.match(last_entry):
        return False
    if MAIN_SELECTED.search(footer) or BACKGROUND_WAIT.match(last_entry):
        return True
    # A short pane has no list of subagents, and the setting showTurnDuration can hide the other sign.
    transcript = find_transcript(get_process_environ(pid), text_at(status, "sessionId"))
    records = (
        TURN_RECORD.findall(read_transcript_tail(transcript, TRANSCRIPT_TAIL_BYTES)) if transcript else []
    )
    return bool(records and records[-1])
