"""Gemini CLI is woken under settings that change its input box, and never at a draft or a dialog."""

import json

import pytest

from tests.lab.lab import select_tmux
from tests.support.waiting import until

pytestmark = pytest.mark.real_cli


def wait_for_model_call(coral, agent, text):
    until(lambda: coral.lab.model_calls(text), 90, agent.explain)


def test_vim_mode_without_a_title_is_woken_in_both_modes_in_a_small_pane(make_coral):
    with select_tmux("newest"):
        coral = make_coral()
    coral.environ["NO_COLOR"] = "1"
    coral.lab.configure(".gemini/settings.json", {"general": {"vimMode": True}})
    coral.lab.configure(coral.lab.work / ".gemini/settings.json", {"ui": {"hideWindowTitle": True}})
    (coral.lab.home / ".gemini" / "trustedFolders.json").unlink()
    (dev,) = coral.start().launch("Dev", agent_type="gemini", settle=False)

    # The first prompt waits for the answer to the trust dialog.
    dev.wait_for("at_prompt", 90)
    assert not coral.lab.model_calls()
    dev.press("Enter")
    wait_for_model_call(coral, dev, "You have just been launched")
    dev.wait_for("idle", 60)
    coral.tmux("resize-window", "-t", dev.target, "-x", 40, "-y", 16)

    dev.type("half a thought")
    coral.post("@Dev in insert mode")
    dev.wait_until_held("draft", 60)
    assert "[coral]" not in dev.screen()
    dev.press("C-u")
    wait_for_model_call(coral, dev, "in insert mode")
    dev.wait_for("idle", 60)

    dev.press("Escape")
    dev.shows("Press 'i' for INSERT mode.")
    coral.post("@Dev in normal mode")
    wait_for_model_call(coral, dev, "in normal mode")
    assert not coral.lab.model_calls("half a thought")
    assert sum("just been launched" in call["prompt"] for call in coral.lab.model_calls()) == 1


def test_screen_reader_mode_with_a_rebound_submit_key_and_no_hooks_is_woken(make_coral):
    coral = make_coral()
    settings = {"ui": {"accessibility": {"screenReader": True}}, "hooksConfig": {"enabled": False}}
    coral.lab.configure(".gemini/settings.json", settings)
    bindings = [
        {"command": "input.newline", "key": "enter"},
        {"command": "-input.newline", "key": "ctrl+enter"},
        {"command": "input.submit", "key": "ctrl+enter"},
    ]
    (coral.lab.home / ".gemini" / "keybindings.json").write_text(json.dumps(bindings))
    coral.lab.on(".", "[[run touch approved]]")
    coral.lab.on("new message", "[[run coral-board read]]")
    (dev,) = coral.start().launch(
        {"name": "Dev", "prompt": "You keep the lighthouse."}, agent_type="gemini", settle=False
    )

    dev.wait_for("at_prompt", 90)
    coral.post("@Dev behind the dialog")
    until(lambda: dev.live()["held_reason"], 60, dev.explain)
    dev.press("Escape")

    wait_for_model_call(coral, dev, "behind the dialog")
    assert "You keep the lighthouse." in coral.lab.model_calls()[-1]["text"]
    assert not (coral.lab.work / "approved").exists()
