"""Capture screens/variants/ again: python -m tests.vendors.capture_variants [VENDOR-NAME ...]

It never calls `look()` to wait, because `look()` is tested against the result.
"""

import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from agents.vendors.base import Moment
from tests.lab.lab import NEWEST_TMUX, select_tmux
from tests.vendors.capture_screens import Camera
from tests.vendors.screens import SUBAGENT_CALL, WAKE_UP_LINE, get_variant_path, serialize
from tests.vendors.variants import LARGE, SMALL, VARIANTS_BY_ID, VariantBench

DRAW_SECONDS = 0.5
# Each variant is captured in both sizes and on both tmux versions.
TERMINALS = [[(SMALL, "system"), (LARGE, "newest")], [(SMALL, "newest"), (LARGE, "system")]]


def capture_states(bench):
    """Put the CLI of `bench` into each state in turn, and yield the state's name."""

    def paste_text(text):
        bench.tmux.paste(bench.pane.id, text)
        time.sleep(DRAW_SECONDS)

    def submit_prompt(text):
        call_count = len(bench.lab.model_calls())
        paste_text(text)
        bench.tmux.press(bench.pane.id, bench.look().submit_key)
        bench.until(lambda: len(bench.lab.model_calls()) > call_count)

    def wait_for_turns(count):
        bench.until(lambda: len(bench.sink.at(Moment.TURN_END)) >= count)

    bench.launch()
    bench.until(lambda: any(marker in bench.screen() for marker in ("Ask Codex", " mode on", "$")))
    time.sleep(4)
    yield "started"
    submit_prompt("hello")
    wait_for_turns(1)
    time.sleep(DRAW_SECONDS)
    if bench.variant.mode_key:
        bench.press(bench.variant.mode_key)
    yield "after-turn"
    paste_text(WAKE_UP_LINE)
    yield "wake-up-line"
    bench.press("C-c")
    time.sleep(DRAW_SECONDS)
    paste_text("one\n\ntwo")
    yield "paragraphs"
    bench.press("C-c")
    time.sleep(DRAW_SECONDS)
    paste_text("half a thought")
    bench.press("Home")
    yield "draft-cursor-at-start"
    bench.press("C-c")
    time.sleep(DRAW_SECONDS)
    if bench.vendor.name == "claude":
        bench.lab.on("^subtask", "[[sleep 600]]")
        submit_prompt(f"go {SUBAGENT_CALL}")
        wait_for_turns(2)
        yield "background-subagent"
    submit_prompt("go [[sleep 3]] [[run touch x]]")
    yield "working"
    bench.until(lambda: bench.sink.at(Moment.PROMPT))
    yield "permission"


def capture_variant(variant, terminals):
    records = []
    for size, tmux_version in terminals:
        with (
            select_tmux(tmux_version),
            tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
            closing(VariantBench(variant, size, Path(directory).resolve())) as bench,
        ):
            for state in capture_states(bench):
                time.sleep(DRAW_SECONDS)
                capture, status = Camera(bench, size).capture_anonymized()
                terminal = f"{size[0]}x{size[1]}-{tmux_version}-tmux"
                records.append(
                    {"state": state, "terminal": terminal, **serialize(capture, status), "rows": capture.rows}
                )
    path = get_variant_path(variant)
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


if __name__ == "__main__":
    assert NEWEST_TMUX.exists(), f"{NEWEST_TMUX} is missing: install micromamba, then run tests/lab/install"
    for index, (variant_id, variant) in enumerate(VARIANTS_BY_ID.items()):
        if variant_id in (sys.argv[1:] or VARIANTS_BY_ID):
            capture_variant(variant, TERMINALS[index % 2])
