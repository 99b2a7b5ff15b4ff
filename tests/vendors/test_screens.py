"""`look()` over panes captured from the pinned CLIs."""

import os
from dataclasses import replace

import pytest

from agents.tmux import Capture
from agents.vendors import BUILT_IN
from agents.vendors.base import Activity, Failure
from agents.vendors.claude import screen as claude_screen
from agents.vendors.screen import Screen
from tests.lab.lab import REAL_CLIS
from tests.vendors.screens import FOLDER, LONG_LINE, SIZES, load, path_of

IDLE, WORKING, AT_PROMPT, UNKNOWN = Activity.IDLE, Activity.WORKING, Activity.AT_PROMPT, Activity.UNKNOWN
EXPECTED = {
    "empty": (IDLE, "", None),
    "after-turn": (IDLE, "", None),
    "denied": (IDLE, "", None),
    "interrupted": (IDLE, "", None),
    "cleared": (IDLE, "", None),
    "recovered": (IDLE, "", None),
    "suggestion": (IDLE, "", None),
    "draft": (IDLE, "half a thought", None),
    "draft-cursor-at-start": (IDLE, "half a thought", None),
    "space": (IDLE, " ", None),
    "two-lines": (IDLE, "one\ntwo", None),
    "working": (WORKING, "", None),
    "approved": (WORKING, "", None),
    "permission": (AT_PROMPT, None, None),
    "question": (AT_PROMPT, None, None),
    "menu": (AT_PROMPT, None, None),
    "rewind": (AT_PROMPT, None, None),
    "trust": (AT_PROMPT, None, None),
    "shell-mode": (UNKNOWN, None, None),
    "history-search": (UNKNOWN, None, None),
    "history-search-no-color": (UNKNOWN, None, None),
    "rename": (AT_PROMPT, None, None),
    "rename-empty": (AT_PROMPT, None, None),
    "side-conversation": (UNKNOWN, None, None),
    "beside-side-conversation": (IDLE, "", None),
    "subagent-conversation": (UNKNOWN, None, None),
    "loading": (UNKNOWN, None, None),
    "api-error": (IDLE, "", Failure.API_ERROR),
    "usage-limit": (IDLE, "", Failure.USAGE_LIMIT),
    "subscription-limit": (IDLE, "", Failure.USAGE_LIMIT),
    ("claude", "history-search"): (AT_PROMPT, None, None),
    ("gemini", "usage-limit"): (AT_PROMPT, None, Failure.USAGE_LIMIT),
}
CAPTURED = [path for path in sorted(FOLDER.glob("*/*.txt")) if not path.name.startswith("long-line")]
every_size = pytest.mark.parametrize("size", SIZES, ids=str)
every_cli = pytest.mark.parametrize("name", REAL_CLIS)


@pytest.fixture
def look(monkeypatch):
    def look(path, edit=lambda capture: capture):
        capture, status = load(path)
        monkeypatch.setattr(claude_screen, "read_status_file", lambda pid: status)
        return BUILT_IN[path.parent.name].look(edit(capture), os.getpid())

    return look


@pytest.mark.parametrize("path", CAPTURED, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_captured_screen_is_read_as_its_state(look, path):
    state = path.name.partition(".")[0]
    sight = look(path)
    assert (sight.activity, sight.box, sight.failure) == EXPECTED.get(
        (path.parent.name, state), EXPECTED[state]
    )


@every_cli
@every_size
def test_the_longest_line_is_read_back_or_marked_as_clipped(look, name, size):
    pasted = LONG_LINE[-BUILT_IN[name].line_limit :].split()
    sight = look(path_of(name, "long-line", size))
    shown = sight.box.split()
    assert sight.activity is IDLE
    assert sight.clipped == ((name, size) == ("claude", (80, 24)))
    assert shown == (pasted[-len(shown) :] if sight.clipped else pasted)


@every_size
@pytest.mark.parametrize(
    ("name", "state"), [("claude", "subscription-limit"), ("gemini", "usage-limit"), ("codex", "usage-limit")]
)
def test_a_limit_gives_the_time_that_the_screen_names(look, name, state, size):
    path = path_of(name, state, size)
    resets_at = look(path).resets_at
    assert f"{resets_at:%-I:%M%p}".lower() in path.read_text().lower().replace(" ", "")


@every_cli
@pytest.mark.parametrize(
    "rows",
    [
        ["Install the update now?", "", "  (Y)es   (N)o"],
        ["─" * 80, " Pick a plan", " ❯ Basic", "   Plus", "─" * 80],
        ["╭────────╮", "│ > name │", "╰────────╯"],
        ["user@host:~$ "],
        [],
    ],
)
def test_a_screen_never_seen_has_no_box_though_all_else_says_idle(look, name, rows):
    def redrawn(capture):
        return Capture(replace(capture.pane, cursor_y=max(len(rows) - 2, 0)), rows)

    sight = look(path_of(name, "empty", SIZES[0]), redrawn)
    assert sight.box is None
    assert sight.activity is not IDLE


@every_cli
def test_a_box_without_the_cursor_takes_no_keys(look, name):
    def moved(capture):
        return replace(capture, pane=replace(capture.pane, cursor_x=0, cursor_y=0))

    assert look(path_of(name, "empty", SIZES[0]), moved).box is None


def test_only_its_dimness_tells_claudes_suggestion_from_a_draft(look):
    def undimmed(capture):
        return replace(capture, rows=[row.replace(";2m", "m") for row in capture.rows])

    path = path_of("claude", "suggestion", (120, 40))
    assert (look(path).box, look(path, undimmed).box) == ("", "run the tests")


def test_claudes_footer_tells_a_suggestion_from_a_draft_without_color(look):
    def remove_styles(capture):
        return replace(capture, rows=Screen(capture).lines)

    assert look(path_of("claude", "suggestion", (120, 40)), remove_styles).box == ""
    assert look(path_of("claude", "draft-cursor-at-start", SIZES[0]), remove_styles).box == "half a thought"


def test_codexs_animation_dots_are_not_a_draft(look):
    def add_dots(capture):
        rows, y = list(capture.rows), capture.pane.cursor_y
        rows[y - 1 : y + 2] = ["⠁   ⠄", f"{rows[y]}\x1b[0m   ⠂", " ⢀"]
        return replace(capture, rows=rows)

    assert look(path_of("codex", "empty", SIZES[0]), add_dots).box == ""


def test_codexs_error_in_raw_output_mode_ends_with_the_next_turn(look):
    def show_transcript(*lines):
        return lambda capture: replace(capture, rows=[*lines, *capture.rows[len(lines) :]])

    path, error = path_of("codex", "empty", SIZES[0]), "■ You've hit your usage limit."
    assert look(path, show_transcript(error)).failure is Failure.USAGE_LIMIT
    assert look(path, show_transcript(error, "go on", "done", "Worked for 1s • 16:43")).failure is None


def test_claude_without_its_status_file_is_unknown():
    capture, _ = load(path_of("claude", "empty", SIZES[0]))
    sight = BUILT_IN["claude"].look(capture, os.getpid())
    assert (sight.activity, sight.box) == (UNKNOWN, None)
