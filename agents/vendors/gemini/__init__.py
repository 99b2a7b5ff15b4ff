"""Gemini CLI."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from agents.tmux import Capture
from agents.vendors.base import Command, Hook, Launch, Moment, Sight
from agents.vendors.gemini.launch import build_command
from agents.vendors.gemini.screen import read_screen
from agents.vendors.hooks import HookedVendor, text_at
from agents.vendors.process import program_of

SUBAGENT_TOOL = "invoke_agent"
# Gemini truncates a result and its context together, at 40,000 UTF-16 units or 64 KiB.
MAX_TOOL_RESULT_BYTES = 30_000
# A page of `coral-board` may fill a limit that the user has lowered, and must not be pushed over it.
MAX_BOARD_RESULT_BYTES = 500


class Gemini(HookedVendor):
    name = "gemini"
    label = "Gemini CLI"
    program = "gemini"
    settle_seconds = 0.15
    line_limit = 500
    events = {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.SUBMIT,
        "BeforeTool": Moment.TOOL_START,
        "AfterTool": Moment.TOOL_END,
        "Notification": Moment.PROMPT,
        "AfterAgent": Moment.TURN_END,
        "PreCompress": Moment.COMPACTED,
    }
    last_words_field = "prompt_response"
    background_parameter = "is_background"

    def recognises(self, argv: Sequence[str]) -> bool:
        return program_of(argv).stem == "gemini"

    def prepare(self, launch: Launch) -> Command:
        return build_command(launch, self.label, self.program, self.events)

    def look(self, capture: Capture, pid: int) -> Sight:
        return read_screen(capture, pid)

    def parse_hook(self, payload: Mapping[str, Any]) -> Hook | None:
        hook = super().parse_hook(payload)
        if not hook:
            return None
        if hook.moment is Moment.PROMPT and text_at(payload, "notification_type") != "ToolPermission":
            return None
        if hook.moment is Moment.START and hook.source != "startup":
            # After a resume or /clear, Gemini drops what this hook replies.
            return replace(hook, moment=Moment.COMPACTED)
        if hook.moment is Moment.TURN_END and hook.text == "[no response text]":
            # A failed request ends like this. The turn cannot take mail, and the screen says why.
            return replace(hook, moment=Moment.INTERRUPT, text="")
        if hook.moment is Moment.TOOL_START and hook.tool == SUBAGENT_TOOL:
            return replace(hook, subagent_count_change=1)
        if hook.moment is Moment.TOOL_END:
            transcript_path = text_at(payload, "transcript_path")
            return replace(
                hook,
                subagent_count_change=-1 if hook.tool == SUBAGENT_TOOL else 0,
                accepts_context=bool(transcript_path) and _can_append_to(hook, payload.get("tool_response")),
                transcript_path=transcript_path,
            )
        return hook

    def alters_context(self, hook: Hook, context: str) -> bool:
        # `additionalContext` is HTML-escaped. The `reason` that continues a turn is not.
        return hook.moment is not Moment.TURN_END and ("<" in context or ">" in context)


def _can_append_to(hook: Hook, tool_response: object) -> bool:
    """Return whether context survives after this tool result: Gemini drops it after an error."""
    if not isinstance(tool_response, Mapping) or tool_response.get("error"):
        return False
    result = json.dumps(tool_response.get("llmContent"), ensure_ascii=False)
    is_board_output = "coral" in hook.text or "coral" in hook.tool
    max_bytes = MAX_BOARD_RESULT_BYTES if is_board_output else MAX_TOOL_RESULT_BYTES
    return len(result.encode(errors="replace")) <= max_bytes
