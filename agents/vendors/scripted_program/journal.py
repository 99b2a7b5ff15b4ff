"""The folder through which a test watches and steers the scripted agent and the mock model alike."""

import json
import re
from pathlib import Path
from typing import Any


class Journal:
    def __init__(self, folder: Path) -> None:
        self.calls = folder / "calls.jsonl"
        self.replies = folder / "replies.jsonl"

    def record_call(self, t: float, vendor: str, prompt: str, text: str) -> None:
        append(self.calls, {"t": t, "vendor": vendor, "prompt": prompt, "text": text})

    def plan_reply(self, regex: str, script: str) -> None:
        append(self.replies, {"regex": regex, "script": script})

    def planned_reply(self, prompt: str) -> str:
        """The script planned last for a prompt like this one."""
        plans = reversed(read(self.replies))
        return next((plan["script"] for plan in plans if re.search(plan["regex"], prompt)), "")


def append(path: Path, record: dict[str, Any]) -> None:
    # One unbuffered write, so that records from several processes never interleave.
    with path.open("ab", buffering=0) as file:
        file.write(json.dumps(record).encode() + b"\n")


def read(path: Path) -> list[dict[str, Any]]:
    *whole, _being_written = path.read_bytes().split(b"\n") if path.exists() else [b""]
    return [json.loads(line) for line in whole]
