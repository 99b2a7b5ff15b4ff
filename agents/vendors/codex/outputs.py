"""Checking in Codex's transcript that a command's output reached the model.

Codex truncates an output at several limits, and its current models see only what their own script prints.
"""

import json
import math
import re

from agents.vendors.hooks import text_at
from agents.vendors.transcripts import MAX_SEARCH_BYTES, TranscriptCheck, read_transcript
from coral_board.destination import CODEX

OUTPUT_RECORD = re.compile(rb'"type":"(?:custom_tool|function)_call_output"')


class OutputCheck(TranscriptCheck):
    # The model's tool call, whose record starts at `offset`.
    call_id: str


def is_output_recorded(check: OutputCheck) -> bool | None:
    """Return whether the model got the whole context of `check`, or None if the call has not returned."""
    lines = read_transcript(check["path"], check["offset"], MAX_SEARCH_BYTES).split(b"\n")[:-1]
    records = [line for line in lines if OUTPUT_RECORD.search(line)]
    # A terminal changes the line endings, and a script may print the JSON of the result.
    forms = {check["context"], check["context"].replace("\n", "\r\n")}
    forms |= {json.dumps(form, ensure_ascii=False)[1:-1] for form in forms}
    if any(form in text for text in map(_parse_output, records) for form in forms):
        return True
    return False if any(f'"call_id":"{check["call_id"]}"'.encode() in line for line in records) else None


def _parse_output(line: bytes) -> str:
    """Return the text of an output record, or "" if Codex truncates it further before the model gets it."""
    try:
        record = json.loads(line)
        output = record["payload"]["output"]
        text = output if isinstance(output, str) else "\n".join(text_at(item, "text") for item in output)
        max_tokens = (record.get("metadata") or {}).get("fallback_token_limit_override") or math.inf
    except ValueError, KeyError, TypeError:
        return ""
    return text if len(text.encode(errors="replace")) <= max_tokens * CODEX.bytes_per_unit else ""
