"""Codex CLI."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents.tmux import Capture
from agents.vendors.base import Command, Hook, Launch, Moment, Sight
from agents.vendors.codex.launch import build_command
from agents.vendors.codex.screen import read_screen
from agents.vendors.codex.subagents import read_transcript_header
from agents.vendors.hooks import COMMON_EVENTS, HookedVendor, text_at
from agents.vendors.process import program_of

# A `/side` chat is not the agent's conversation, but its hooks look like those after a `/fork`.
SIDE_CHAT_MARKER = b'"thread_source":"tui_side_chat"'


class Codex(HookedVendor):
    name = "codex"
    label = "Codex"
    program = "codex"
    events = {**COMMON_EVENTS, "Interrupt": Moment.INTERRUPT}

    def recognises(self, argv: Sequence[str]) -> bool:
        return program_of(argv).stem == "codex"

    def prepare(self, launch: Launch) -> Command:
        return build_command(launch, self.label, self.program, self.events)

    def look(self, capture: Capture, pid: int) -> Sight:
        return read_screen(capture, pid)

    def parse_hook(self, payload: Mapping[str, Any]) -> Hook | None:
        hook = super().parse_hook(payload)
        is_side_chat = SIDE_CHAT_MARKER in read_transcript_header(text_at(payload, "transcript_path"))
        return replace(hook, from_subagent=True) if hook and is_side_chat else hook

    def measure_context(self, hook: Hook, context: str) -> int:
        # The launch settings lift Codex's limit of 10,000 bytes for every other hook.
        return len(context.encode()) if hook.moment is Moment.TURN_END else len(context)
