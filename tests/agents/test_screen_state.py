import pytest

from agents.screen_state import ScreenState
from agents.tmux import Pane
from agents.vendors.base import Activity

DIALOG = "● Running rm a\n  agent (12s · 1.2k tokens)\n rm a\n ❯ 1. Yes\n   2. No"


def build_state(text, activity=Activity.AT_PROMPT, box=None, pid=1):
    return ScreenState(Pane("%0", pid), text.split("\n"), activity, box)


@pytest.mark.parametrize(
    ("old", "new", "is_match"),
    [
        ("● Running", "  Running", True),
        ("12s · 1.2k", "1m 3s · 980", True),
        ("\n rm a", "\n rm b", False),
        ("● Running", "Deleted x\n● Running", False),
        ("❯ 1. Yes\n   2.", "  1. Yes\n ❯ 2.", False),
        ("2. No", "\x1b[7m2. No", False),
    ],
)
def test_digest_ignores_animation_only(old, new, is_match):
    assert build_state(DIALOG.replace(old, new)).matches(build_state(DIALOG).digest) is is_match


def test_digest_does_not_match_a_restarted_agent_or_a_missing_digest():
    assert not build_state(DIALOG, pid=2).matches(build_state(DIALOG).digest)
    assert not build_state(DIALOG).matches("")


def test_output_may_change_while_working_but_not_while_idle():
    working, idle = (build_state("a", activity, "") for activity in (Activity.WORKING, Activity.IDLE))
    assert build_state("b", Activity.WORKING, "").matches(working.digest)
    assert not build_state("b", Activity.WORKING, "draft").matches(working.digest)
    assert not build_state(DIALOG).matches(working.digest)
    assert not build_state("b", Activity.IDLE, "").matches(idle.digest)


def test_queued_key_follows_a_moved_selection_but_not_a_new_dialog():
    moved = build_state(DIALOG.replace("❯ 1. Yes\n   2.", "  1. Yes\n ❯ 2."))
    assert moved.matches(moved.get_successor_digest(build_state(DIALOG)))
    assert build_state(DIALOG.replace("rm a", "rm b")).get_successor_digest(build_state(DIALOG)) == ""
    assert build_state(DIALOG).get_successor_digest(build_state("a", Activity.IDLE, "")) == ""


@pytest.mark.parametrize(
    ("text", "screen", "expected"),
    [
        ("No", DIALOG, False),
        ("no", f"{DIALOG}\n  ──────\n  › no", False),
        ("no", DIALOG.replace("rm a", "rm notes"), False),
        ("green", DIALOG.replace("❯", " ") + "\n ❯ 3. green", True),
        ("dark green", DIALOG.replace("❯", " ") + "\n│ ● 3.  dark │\n│       green │", True),
    ],
    ids=["ignored", "note on the selected option", "another dialog", "free answer", "wrapped free answer"],
)
def test_enter_follows_text_only_if_the_dialog_took_it_as_the_answer(text, screen, expected):
    assert build_state(screen).is_ready_to_submit(text, build_state(DIALOG)) is expected


def test_enter_does_not_follow_text_when_a_dialog_replaces_the_input_box():
    assert not build_state("Run? Yes / No").is_ready_to_submit("No", build_state("", Activity.WORKING, ""))
