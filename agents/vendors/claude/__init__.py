"""Claude Code."""

from collections.abc import Sequence
from typing import Any

from agents.tmux import Capture
from agents.vendors.base import Command, Hook, Launch, Moment, Sight
from agents.vendors.claude.launch import build_command
from agents.vendors.claude.screen import read_screen
from agents.vendors.hooks import COMMON_EVENTS, HookedVendor, added_context
from agents.vendors.process import program_of


class Claude(HookedVendor):
    name = "claude"
    label = "Claude Code"
    program = "claude"
    events = {**COMMON_EVENTS, "PostToolUseFailure": Moment.TOOL_END, "StopFailure": Moment.FAILURE}

    def recognises(self, argv: Sequence[str]) -> bool:
        program = program_of(argv)
        return (
            program.stem == "claude"
            or program.match("claude-code/cli.js")
            or program.match("claude/versions/*")
        )

    def prepare(self, launch: Launch) -> Command:
        return build_command(launch, self.label, self.program, self.events)

    def hook_reply(self, hook: Hook, context: str) -> dict[str, Any]:
        # This continues a turn at its end too, and unlike a block it is not shown as an error.
        return added_context(hook, context)

    def look(self, capture: Capture, pid: int) -> Sight:
        return read_screen(capture, pid)
