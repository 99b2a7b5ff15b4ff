"""The scripted agent, which is one more CLI as far as the server can tell."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from agents.tmux import Capture
from agents.vendors.base import Activity, Command, Launch, Moment, Sight
from agents.vendors.flags import OWN_CONVERSATION, Flags
from agents.vendors.hooks import COMMON_EVENTS, HookedVendor, hook_command
from agents.vendors.process import program_of
from agents.vendors.screen import NO_BOX, Screen, closing_error
from agents.vendors.scripted_program.options import parse_options
from agents.vendors.scripted_program.script import Rules
from coral_board.home import write_private

PROGRAM = Path(__file__).with_name("scripted_program")
STATUS = re.compile(r"scripted agent · (\w+)")
DIALOGS = {"permission": "a permission dialog is open", "question": "a question is open"}
ENTRY = re.compile(r"\S ")
ERROR = re.compile("✕ ")


class Scripted(HookedVendor):
    name = "scripted"
    label = "Scripted agent"
    program = sys.executable
    events = {
        **COMMON_EVENTS,
        "StopFailure": Moment.FAILURE,
        "Interrupt": Moment.INTERRUPT,
    }

    def recognises(self, argv: Sequence[str]) -> bool:
        return program_of(argv).name.endswith(PROGRAM.name)

    def prepare(self, launch: Launch) -> Command:
        flags = Flags(self.label, launch.flags, {OWN_CONVERSATION: ["--resume"]})
        # Better an error now than a pane that dies.
        parse_options(flags.rest)
        Rules(launch.role_prompt)
        argv = [self.program, "-IS", str(PROGRAM), *flags.rest]
        argv += ["--role-file", str(write_private(launch.folder / "role.md", launch.role_prompt))]
        argv += ["--hook", hook_command(launch)]
        if launch.conversation_id:
            return Command([*argv, "--resume", launch.conversation_id])
        return Command([*argv, "--", launch.first_prompt])

    def look(self, capture: Capture, pid: int) -> Sight:
        screen = Screen(capture)
        status = STATUS.match(screen.lines[-1])
        if status and status[1] in DIALOGS:
            return Sight(Activity.AT_PROMPT, DIALOGS[status[1]])
        if not status or not (box := screen.ruled_box("> ")):
            return NO_BOX
        if status[1] != "idle":
            return Sight(Activity.WORKING, "its status line says working", box.text)
        return box.idle("its status line says idle", closing_error(box.above, ENTRY, ERROR))
