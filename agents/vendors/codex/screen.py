"""Reading the state of Codex from its title and screen."""

import re
from dataclasses import replace

from agents.tmux import Capture
from agents.vendors.base import Activity, Sight
from agents.vendors.codex.input_box import find_input_box
from agents.vendors.codex.keymap import get_submit_key
from agents.vendors.codex.subagents import is_subagent_shown
from agents.vendors.screen import NO_BOX, STARTING, SUBAGENT_BOX, Screen, closing_error

SPINNER = re.compile(r"[⠀-⣿]")
RUNNING_TITLE = re.compile(r"(Working|Thinking|Waiting) \| ")
ACTION_REQUIRED = re.compile(r"\[ . \] Action Required")
DIALOG = re.compile(
    r"^ *› \d+\. |(?i:\benter (to )?(select|confirm|continue)|\besc (to )?(back|close|quit))", re.M
)
# The last row of a dialog with a text field, which is drawn like the input box.
TEXT_FIELD_HINT = re.compile(r"  (Press )?\S+ (to )?(submit|confirm|save)\b.*\besc\b")
BUSY = re.compile(r"\S.*\(\d[\dhms ]* • [^()]+ to interrupt\)")
# While it loads it shows an input box, which a trust dialog may replace. No status line is under that one.
LOADING_FOOTER = re.compile(r"(\S+ for shortcuts)?")
SIDE_CHAT_HINT = re.compile(r"(^  |· )Side from ")
SIDE_CHAT = Sight(Activity.UNKNOWN, "its input box belongs to a side conversation")
VIM_NORMAL_MODE = re.compile(r"(  |· )NORMAL( ·|$)")
# In raw output mode, the duration is the only mark of a later turn.
ENTRY = re.compile(r"[›»•■] |Worked for ")
ERROR = re.compile(r"■ (?!Conversation interrupted)")


def read_screen(capture: Capture, pid: int) -> Sight:
    screen, title = Screen(capture), capture.pane.title
    if ACTION_REQUIRED.match(title):
        return Sight(Activity.AT_PROMPT, "its title asks for an answer")
    box = find_input_box(screen)
    footer = "\n".join(box.below).rstrip() if box else ""
    if TEXT_FIELD_HINT.match(footer.rpartition("\n")[2]) or (not box and DIALOG.search(screen.text)):
        return Sight(Activity.AT_PROMPT, "a dialog is open")
    if SIDE_CHAT_HINT.search(footer.rpartition("\n")[2]):
        return SIDE_CHAT
    if SPINNER.match(title) or RUNNING_TITLE.match(title):
        return Sight(Activity.WORKING, "its title says that a turn is running", box.text if box else None)
    if not box:
        return NO_BOX
    if is_subagent_shown(footer, pid):
        return SUBAGENT_BOX
    if not box.clipped and LOADING_FOOTER.fullmatch(footer.strip()) and not any(map(ENTRY.match, box.above)):
        return STARTING
    if any(map(BUSY.match, box.above)):
        return Sight(Activity.WORKING, "its screen offers to interrupt", box.text)
    error = closing_error(box.above, ENTRY, ERROR)
    observation = box.idle("its title shows no spinner", error, pid, capture.pane.last_output)
    if not box.text:
        return observation
    erase_key = "X" if VIM_NORMAL_MODE.search(footer) else observation.erase_key
    return replace(observation, submit_key=get_submit_key(pid), erase_key=erase_key)
