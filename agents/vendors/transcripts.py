"""Searching a CLI's JSON transcript for what its hooks do not report."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

MAX_SEARCH_BYTES = 16 * 1024 * 1024


class TranscriptCheck(TypedDict):
    path: str
    # The transcript's size before the reply.
    offset: int
    context: str


def build_transcript_check(path: str, context: str) -> TranscriptCheck:
    try:
        offset = Path(path).stat().st_size
    except OSError:
        offset = 0
    return {"path": path, "offset": offset, "context": context}


def is_context_recorded(check: TranscriptCheck) -> bool:
    """Return whether the whole context has been appended to the transcript."""
    expected = json.dumps(check["context"], ensure_ascii=False)[1:-1].encode()
    return expected in read_transcript(check["path"], check["offset"], MAX_SEARCH_BYTES)


def read_transcript(path: str, offset: int, max_bytes: int) -> bytes:
    """Return up to `max_bytes` from `offset`, or nothing if `path` is not a readable regular file."""
    with suppress(OSError):
        if Path(path).is_file():
            with Path(path).open("rb") as transcript:
                transcript.seek(offset)
                return transcript.read(max_bytes)
    return b""


def read_transcript_tail(path: Path, max_bytes: int) -> bytes:
    """Return the last `max_bytes` of `path`, or nothing if it is not a readable regular file."""
    with suppress(OSError):
        return read_transcript(str(path), max(0, path.stat().st_size - max_bytes), max_bytes)
    return b""
