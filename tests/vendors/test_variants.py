"""Claude Code and Codex under each setting that changes the input box: captured screens, then real runs."""

import json
import os
from contextlib import closing
from dataclasses import replace

import psutil
import pytest

from agents.models import Agent
from agents.outbox.gate import DRAFT, Gate
from agents.tmux import Capture, Pane
from agents.vendors import BUILT_IN
from agents.vendors.base import Activity, Moment
from agents.vendors.claude import screen as claude_screen
from agents.vendors.settings import merged
from coral_board.processes import fingerprint
from tests.lab.lab import select_tmux
from tests.vendors.screens import WAKE_UP_LINE, get_variant_path
from tests.vendors.variants import LARGE, SMALL, VARIANTS, VARIANTS_BY_ID, VariantBench

EXPECTED_BY_STATE = {
    "started": (Activity.IDLE, ""),
    "after-turn": (Activity.IDLE, ""),
    "background-subagent": (Activity.IDLE, ""),
    "paragraphs": (Activity.IDLE, "one\n\ntwo"),
    "draft-cursor-at-start": (Activity.IDLE, "half a thought"),
    "working": (Activity.WORKING, ""),
    "permission": (Activity.AT_PROMPT, None),
}


@pytest.mark.parametrize("variant", VARIANTS, ids=str)
def test_captured_screens_are_read_as_their_states(variant, monkeypatch):
    records = list(map(json.loads, get_variant_path(variant).read_text().splitlines()))
    assert len({record["terminal"] for record in records}) == 2
    for record in records:
        monkeypatch.setattr(claude_screen, "read_status_file", lambda pid, record=record: record["status"])
        capture = Capture(Pane(**record["pane"]), record["rows"])
        observation = BUILT_IN[variant.vendor_name].look(capture, os.getpid())
        label = (record["state"], record["terminal"], observation)
        if record["state"] == "wake-up-line":
            shown, pasted = observation.box.split(), WAKE_UP_LINE.split()
            assert observation.activity is Activity.IDLE, label
            assert shown == (pasted[-len(shown) :] if observation.clipped else pasted), label
        else:
            assert (observation.activity, observation.box) == EXPECTED_BY_STATE[record["state"]], label


def combine_variants(*variant_ids):
    """Return the first variant, with the files and flags of the others added."""
    first, *others = map(VARIANTS_BY_ID.get, variant_ids)
    for other in others:
        files = {
            name: merged(first.files.get(name, {}), other.files.get(name, {}))
            for name in first.files | other.files
        }
        first = replace(
            first, name=f"{first.name}+{other.name}", files=files, flags=first.flags + other.flags
        )
    return first


def create_gate(bench):
    process = fingerprint(psutil.Process(bench.pane.pid))
    agent = Agent(tmux_socket=bench.socket, pane=bench.pane.id, pane_pid=bench.pane.pid, process=process)
    return Gate(agent, bench.vendor)


@pytest.mark.real_cli
@pytest.mark.parametrize(
    ("variant", "size", "tmux_version"),
    [
        (combine_variants("codex-vim-normal", "codex-ultra-effort"), LARGE, "newest"),
        (combine_variants("codex-keymap", "codex-inline", "codex-no-status-line"), SMALL, "system"),
        (combine_variants("codex-dark-window-style"), SMALL, "newest"),
        (combine_variants("claude-vim-normal", "claude-classic-renderer"), SMALL, "newest"),
        (combine_variants("claude-screen-reader", "claude-newline-on-enter"), LARGE, "system"),
        (combine_variants("claude-attached-client", "claude-keybindings"), LARGE, "newest"),
    ],
    ids=str,
)
def test_gate_wakes_an_idle_cli_and_refuses_a_draft_and_a_dialog(variant, size, tmux_version, tmp_path):
    with select_tmux(tmux_version), closing(VariantBench(variant, size, tmp_path)) as bench:
        bench.launch(first_prompt="hello")
        bench.after_turns(1)
        gate = create_gate(bench)
        if variant.mode_key:
            screen = bench.screen()
            bench.press(variant.mode_key)
            bench.until(lambda: "INSERT" in screen and "INSERT" not in bench.screen())

        bench.paste("half a thought")
        assert gate.open() is DRAFT
        assert bench.look().box == "half a thought"

        # The same text, as a line that an interrupted delivery left in the box.
        gate.agent.typed_line = "half a thought"
        bench.until(lambda: gate.open() is None)
        line = f"[coral] [[run touch x]] {WAKE_UP_LINE}"
        gate.paste(line)
        bench.until(lambda: gate.submit(line) is None)
        bench.until(lambda: bench.sink.at(Moment.PROMPT))
        assert bench.lab.model_calls()[-1]["prompt"].strip() == line

        bench.sees(Activity.AT_PROMPT, box=None)
        assert gate.open().alarming
        assert gate.submit(line).alarming
        assert not (bench.lab.work / "x").exists()


@pytest.mark.real_cli
def test_gate_keeps_the_part_of_a_draft_that_is_scrolled_out_of_view(bench_for):
    bench = bench_for("claude")
    bench.launch()
    bench.resize(*SMALL)
    bench.sees(Activity.IDLE, box="")
    gate, draft = create_gate(bench), "What does this mean?"
    gate.agent.typed_line = WAKE_UP_LINE

    # A blank box, like the last word of the line, is a suffix of the line.
    bench.paste(draft)
    for _ in range(SMALL[1]):
        bench.press("C-j")
    bench.until(lambda: (observation := bench.look()).clipped and observation.box.isspace())
    assert gate.open() is DRAFT

    bench.tmux.paste(bench.pane.id, WAKE_UP_LINE)
    bench.until(lambda: "".join(bench.look().box.split()).endswith("".join(WAKE_UP_LINE.split()[-3:])))
    assert gate.open() is DRAFT
    bench.press("Up", 2 * SMALL[1])
    bench.until(lambda: draft in bench.screen())
