"""Captured panes on disk: a line of JSON with the pane's facts, then its rows with their colour codes."""

import json
from dataclasses import asdict
from pathlib import Path

from agents.tmux import Capture, Pane

FOLDER = Path(__file__).with_name("screens")
SIZES = ((80, 24), (160, 45))
LONG_LINE = ("[coral] " + " ".join(f"word{number}" for number in range(100)))[:696] + " end"
WAKE_UP_LINE = LONG_LINE[:296] + " end"
SUBAGENT_CALL = '[[tool Agent {"description": "Survey", "prompt": "subtask", "run_in_background": true}]]'


def path_of(vendor, state, size):
    return FOLDER / vendor / f"{state}.{size[0]}x{size[1]}.txt"


def get_variant_path(variant):
    """Return the file with one JSON line for each captured screen of `variant`."""
    return FOLDER / "variants" / f"{variant}.jsonl"


def serialize(capture, status):
    machine_independent = {"id": "%0", "pid": 0, "last_output": 0, "tty": ""}
    return {"pane": asdict(capture.pane) | machine_independent, "status": status}


def save(path, capture, status):
    facts = serialize(capture, status)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([json.dumps(facts, ensure_ascii=False), *capture.rows]) + "\n")


def load(path):
    """The capture, and what Claude Code's status file held."""
    head, *rows = path.read_text().removesuffix("\n").split("\n")
    facts = json.loads(head)
    return Capture(Pane(**facts["pane"]), rows), facts["status"]
