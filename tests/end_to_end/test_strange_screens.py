"""Screens that only the real CLIs have."""

import subprocess

import pytest

from tests.lab.lab import REAL_CLIS
from tests.support.waiting import until

pytestmark = pytest.mark.real_cli


@pytest.mark.parametrize("cli", REAL_CLIS)
def test_mail_waits_behind_a_trust_dialog_and_a_menu(coral, cli):
    folder = coral.folder / "untrusted"
    subprocess.run(["git", "init", "--quiet", folder], env=coral.environ, check=True)
    (dev,) = coral.launch("Dev", agent_type=cli, working_dir=folder, settle=False)
    coral.post("@Dev behind the dialog")
    dev.wait_for("at_prompt", 60)
    dev.wait_until_held("dialog")
    assert "trust" in dev.screen().lower()
    assert not coral.lab.model_calls("new message")

    coral.lab.trust(folder)
    coral.coral("restart", "Dev")
    until(lambda: coral.lab.model_calls("behind the dialog"), 60, dev.explain)
    dev.wait_for("idle")

    dev.prompt("/model")
    until(lambda: dev.live()["state"] in ("at_prompt", "unknown"), explain=dev.explain)
    coral.post("@Dev behind the menu")
    until(lambda: dev.live()["held_reason"], explain=dev.explain)
    assert not coral.lab.model_calls("behind the menu")
    dev.press("Escape")
    until(lambda: coral.lab.model_calls("behind the menu"), 30, dev.explain)
