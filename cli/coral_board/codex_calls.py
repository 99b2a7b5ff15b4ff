"""Finding, in Codex's transcript, the model's tool call that runs this command."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

TRANSCRIPT_TAIL_BYTES = 2 * 1024 * 1024
# The start of the id of a call that a script makes. The transcript has the script, but not that id.
SCRIPT_CALL_PREFIX = "exec-"


class CodexCall(NamedTuple):
    transcript_path: Path
    # Of the call's record in the transcript.
    offset: int
    call_id: str
    # Its JSON arguments, or the parts of its script that can apply to this command.
    source: str


def find_call(codex_home: Path, thread_id: str, call_id: str) -> CodexCall | None:
    """Return the call `call_id` or, if a script made that, the thread's latest script."""
    is_in_script = call_id.startswith(SCRIPT_CALL_PREFIX)
    markers = ['"type":"custom_tool_call"'] if is_in_script else ['"type":"function_call"', f'"{call_id}"']
    with suppress(OSError, StopIteration, ValueError, KeyError):
        days = sorted(codex_home.glob("sessions/*/*/*/"), reverse=True)
        path = next(path for day in days for path in day.iterdir() if path.stem.endswith(thread_id))
        offset, line = _find_last_line(path, [marker.encode() for marker in markers])
        payload = json.loads(line)["payload"]
        source = _select_script_parts(payload["input"]) if is_in_script else payload["arguments"]
        return CodexCall(path, offset, payload["call_id"], source)
    return None


def _find_last_line(path: Path, markers: list[bytes]) -> tuple[int, bytes]:
    """Return the offset and content of the last line that has all `markers`. Raise ValueError if none has."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TRANSCRIPT_TAIL_BYTES))
        lines, offset = file.readlines(), file.tell()
    for line in reversed(lines):
        offset -= len(line)
        if all(marker in line for marker in markers):
            return offset, line
    raise ValueError(f"No line of {path} has {markers}.")


def _select_script_parts(script: str) -> str:
    """Return the start of `script` and the tool calls that name this command, or else all of it."""
    command = " ".join(["coral-board", *sys.argv[1:2]])
    preamble, *calls = script.split("tools.")
    board_calls = [call for call in calls if command in call]
    return "\n".join([preamble, *board_calls]) if board_calls else script
