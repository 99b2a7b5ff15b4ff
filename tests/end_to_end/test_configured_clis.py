"""The server wakes real CLIs whose screens or status differ from the default."""

import pytest

from tests.lab.lab import select_tmux
from tests.support.waiting import until
from tests.vendors.screens import SUBAGENT_CALL
from tests.vendors.variants import NO_COLOR

pytestmark = pytest.mark.real_cli


def test_codex_without_color_is_woken_only_in_its_main_conversation(make_coral):
    with select_tmux("newest"):
        coral = make_coral()
        coral.environ |= NO_COLOR
        (dev,) = coral.start().launch("Dev", agent_type="codex")
        coral.tmux("resize-window", "-t", dev.target, "-x", 90, "-y", 24)
        dev.prompt("/side")
        dev.shows("Side from main thread")

        coral.post("@Dev the albatross has landed")
        dev.wait_until_held("belongs to a side conversation")
        assert not coral.lab.model_calls("albatross")

        dev.press("C-_")
        until(lambda: coral.lab.model_calls("the albatross has landed"), 60, dev.explain)

        dev.wait_for("idle")
        dev.prompt('go [[tool multi_agent_v1.spawn_agent {"message": "subtask"}]] [[say SPAWN ENDED]]')
        dev.shows("• SPAWN ENDED")
        dev.wait_for("idle")
        dev.press("M-Left")  # The previous thread is the newest one.
        dev.shows("› subtask")

        coral.post("@Dev the buzzard has landed")
        dev.wait_until_held("belongs to a subagent")

        dev.press("M-Right")
        until(lambda: coral.lab.model_calls("the buzzard has landed"), 60, dev.explain)
        assert all("albatross" in call["text"] for call in coral.lab.model_calls("buzzard"))


def test_claude_gets_its_mail_while_a_background_subagent_runs(coral):
    def get_subagent_calls():
        return [call for call in coral.lab.model_calls() if call["prompt"].startswith("subtask")]

    (dev,) = coral.launch("Dev", agent_type="claude")
    # Each of its tool calls runs hooks, whose replies could carry the mail.
    coral.lab.on("^subtask", "[[run coral-board projects]]" * 500)
    dev.prompt(f"go {SUBAGENT_CALL}")
    dev.shows("Waiting for 1 background agent", seconds=60)
    until(lambda: len(get_subagent_calls()) > 1, 60, dev.explain)

    coral.post("@Dev the albatross has landed")

    until(lambda: coral.lab.model_calls("the albatross has landed"), 60, dev.explain)
    call_count = len(get_subagent_calls())
    until(lambda: len(get_subagent_calls()) > call_count + 1, 60, dev.explain)
    assert not any("albatross" in call["text"] for call in get_subagent_calls())
    dev.wait_for("idle")


def test_claude_gets_its_mail_when_its_screen_has_no_sign_of_the_background_subagent(coral):
    coral.lab.configure(".claude/settings.json", {"showTurnDuration": False})
    (dev,) = coral.launch("Dev", agent_type="claude")
    coral.lab.on("^subtask", "[[sleep 600]]")
    dev.prompt(f"go {SUBAGENT_CALL} [[say SPAWN ENDED]]")
    dev.shows("● SPAWN ENDED", seconds=60)
    coral.tmux("resize-window", "-t", dev.target, "-x", 80, "-y", 12)
    until(lambda: "● main" not in dev.screen(), 20, dev.explain)
    dev.wait_for("idle")

    coral.post("@Dev the albatross has landed")

    until(lambda: coral.lab.model_calls("the albatross has landed"), 60, dev.explain)
