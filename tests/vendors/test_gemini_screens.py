"""Gemini CLI's state under each setting that changes its input box, title or submit key."""

import json
import os
from dataclasses import replace

import pytest

from agents.tmux import Capture, Pane
from agents.vendors import BUILT_IN
from agents.vendors.base import Activity, Failure
from agents.vendors.gemini import screen
from agents.vendors.gemini.key_bindings import get_submit_key
from tests.vendors.gemini_matrix import CONFIGURATIONS, DRAFT, LONG_PASTE, SIZES, load_captures
from tests.vendors.screens import FOLDER, load

EXPECTED_STATES = {
    "empty": (Activity.IDLE, ""),
    "after-turn": (Activity.IDLE, ""),
    "draft": (Activity.IDLE, DRAFT),
    "working": (Activity.WORKING, ""),
    "question": (Activity.AT_PROMPT, None),
    "permission": (Activity.AT_PROMPT, None),
    "menu": (Activity.AT_PROMPT, None),
    "usage-limit": (Activity.AT_PROMPT, None),
}
LARGE_WIDTH = SIZES[-1][0]


@pytest.fixture(autouse=True)
def _isolate_home(monkeypatch, tmp_path):
    monkeypatch.setattr(screen, "get_process_environ", lambda pid: {"HOME": str(tmp_path)})


def read_screen(capture):
    return BUILT_IN["gemini"].look(capture, os.getpid())


def get_capture(name, state):
    return next(item[2] for item in load_captures(name) if item[:2] == (state, LARGE_WIDTH))


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_captured_screens_are_read_as_their_states(name):
    actual, expected = {}, {}
    for state, width, capture in load_captures(name):
        if state in EXPECTED_STATES:
            observation = read_screen(capture)
            actual[state, width] = (
                observation.activity,
                observation.box and " ".join(observation.box.split()),
            )
            expected[state, width] = EXPECTED_STATES[state]
    if name == "project-no-title-no-spinner":
        # In the small pane, the unfocused box pushes these dialogs off the screen.
        for state in ("question", "permission"):
            expected[state, SIZES[0][0]] = (Activity.UNKNOWN, None)
    assert actual == expected


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_long_paste_is_read_whole_or_marked_as_clipped(name):
    observations = {
        width: read_screen(item) for state, width, item in load_captures(name) if state == "long-paste"
    }
    assert {width: observation.clipped for width, observation in observations.items()} == {
        SIZES[0][0]: True,
        LARGE_WIDTH: False,
    }
    assert observations[LARGE_WIDTH].box.split() == LONG_PASTE.split()
    visible_text = "".join(observations[SIZES[0][0]].box.split())
    assert visible_text
    assert "".join(LONG_PASTE.split()).endswith(visible_text)


@pytest.mark.parametrize("name", CONFIGURATIONS)
def test_usage_limit_dialog_has_a_reset_time(name):
    observation = read_screen(get_capture(name, "usage-limit"))
    assert observation.failure is Failure.USAGE_LIMIT
    assert observation.resets_at


@pytest.mark.parametrize("path", sorted(FOLDER.glob("gemini/*.txt")), ids=lambda path: path.stem)
def test_default_screens_are_read_the_same_without_a_title(path):
    capture, _ = load(path)
    with_title = read_screen(capture)
    without_title = read_screen(replace(capture, pane=replace(capture.pane, title="host")))
    assert replace(without_title, evidence="") == replace(with_title, evidence="")


def test_busy_status_row_overrides_a_stale_ready_title():
    capture = get_capture("vim-insert", "working")
    assert (
        read_screen(replace(capture, pane=replace(capture.pane, title="◇  Ready"))).activity
        is Activity.WORKING
    )


@pytest.mark.parametrize(
    "row",
    [
        "Shell mode   Type your shell command",
        "Shell mode   Press 'Esc' for NORMAL mode.",
        "(r:)     Type your message or @path/to/file",
    ],
)
def test_shell_mode_and_history_search_have_no_box_in_the_screen_reader_layout(row):
    pane = Pane("%0", 0, cursor_x=len(row), cursor_y=1, title="◇  Ready")
    assert read_screen(Capture(pane, ["? for shortcuts", row])).box is None


@pytest.mark.parametrize(
    ("row", "expected_box"),
    [(" !   Press 'i' for INSERT mode.", None), (" > Press 'i' for INSERT mode.", "Press")],
)
def test_vim_placeholder_in_shell_mode_or_as_a_draft_is_not_an_empty_box(row, expected_box):
    box = read_screen(Capture(Pane("%0", 0, cursor_x=3, cursor_y=1, title="◇  Ready"), ["▄" * 40, row])).box
    assert (box and box.split()[0]) == expected_box


def test_blank_screen_has_no_box_and_names_the_cause():
    observation = read_screen(Capture(Pane("%0", 0, title="◇  Ready"), []))
    assert (observation.activity, observation.box) == (Activity.UNKNOWN, None)
    assert "blank" in observation.evidence


def test_tall_unclosed_frame_has_no_box():
    capture = Capture(Pane("%0", 0, title="◇  Ready"), ["│ x"] * 100_000)
    assert read_screen(capture).box is None


@pytest.mark.parametrize(
    ("bindings", "expected_sequence"),
    [
        ([("input.submit", "ctrl+s")], "Enter"),
        ([("-input.submit", "enter"), ("input.submit", "ctrl+s")], "\x1b[115;5u"),
        ([("input.newline", "enter"), ("input.submit", "Ctrl+S")], "\x1b[115;6u"),
        ([("input.newline", "enter"), ("input.submit", "f5")], "\x1b[15;1~"),
        (
            [("input.newline", "enter"), ("-input.newline", "alt+enter"), ("input.submit", "opt+enter")],
            "\x1b[13;3u",
        ),
        ([("input.newline", "enter"), ("input.submit", "alt+enter")], None),
        ([("-input.submit", "enter"), ("input.submit", "; kill-server")], None),
    ],
)
def test_submit_key_follows_the_users_key_bindings(bindings, expected_sequence, tmp_path):
    entries = [{"command": command, "key": key} for command, key in bindings]
    (tmp_path / "keybindings.json").write_text(f"\ufeff// a comment\n{json.dumps(entries)[:-1]},\n]")
    key = get_submit_key(tmp_path)
    assert (bytes.fromhex(key[3:]).decode() if key and key.startswith("-H ") else key) == expected_sequence


@pytest.mark.parametrize("text", ["[", "{}", "[1]", '[{"command": "-input.submit"}]'])
def test_malformed_key_bindings_are_ignored(text, tmp_path):
    (tmp_path / "keybindings.json").write_text(text)
    assert get_submit_key(tmp_path) == "Enter"


def test_agent_without_a_submit_key_has_no_box_and_names_the_cause(tmp_path):
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini" / "keybindings.json").write_text('[{"command": "-input.submit", "key": "enter"}]')
    observation = read_screen(get_capture("vim-insert", "empty"))
    assert (observation.activity, observation.box) == (Activity.UNKNOWN, None)
    assert "input.submit" in observation.evidence
