"""One suite for all four vendors: a real server, real tmux and the real CLI, against the mock model."""

import os
import signal
import sqlite3
import time
from contextlib import closing

import psutil
import pytest

from tests.lab.lab import REAL_CLIS
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize(
    "cli", [*(pytest.param(name, marks=pytest.mark.real_cli) for name in REAL_CLIS), "scripted"]
)


def has_read_everything(coral, agent):
    until(
        lambda: coral.api.get("board/team/messages/check", session_id=agent.session_id)["total"] == 0,
        30,
        agent.explain,
    )
    agent.wait_for("idle")


def hurry(coral):
    """Bring forward every notice that waits for its time."""
    with closing(sqlite3.connect(coral.data / "coral.sqlite3", timeout=30)) as database, database:
        database.execute("UPDATE agents_notice SET due_at = '2000-01-01' WHERE due_at > datetime()")


def dismiss_dialog(agent, key):
    """A dialog ignores keys for a moment, in case they were meant for the box."""
    for _ in range(10):
        agent.press(key)
        deadline = time.monotonic() + 4
        while time.monotonic() < deadline:
            if agent.live()["state"] != "at_prompt":
                return
            time.sleep(0.1)
    raise AssertionError(agent.explain())


def test_a_mention_reaches_a_teammate_in_one_model_call(coral, cli):
    # As on a busy machine, where Codex has no snapshot yet.
    coral.lab.configure(".codex/config.toml", {"features": {"shell_snapshot": False}})
    dev, qa = coral.launch({"name": "Dev", "prompt": "You keep the lighthouse."}, "QA", agent_type=cli)
    first_calls = coral.lab.model_calls("You keep the lighthouse.")
    assert 'You are "Dev"' in first_calls[-1]["text"]

    dev.prompt("go [[run coral-board post '@QA the lamp is lit']] [[say ||PULSE:STATUS Lamp lit||]]")
    until(coral.messages, 30, dev.explain)
    has_read_everything(coral, qa)

    woken = [call for call in coral.lab.model_calls('You are "QA"') if "new message from Dev" in call["text"]]
    assert len(woken) == 1
    assert "#1 Dev: @QA the lamp is lit" in woken[0]["text"]
    until(lambda: dev.live()["status_line"] == "Lamp lit", explain=dev.explain)
    assert dev.cli("receipts", 1).stdout == "  QA: notified, read\n"


def test_a_working_agent_is_handed_its_mail_with_nothing_typed(coral, cli):
    (dev,) = coral.launch("Dev", agent_type=cli)
    dev.prompt("go [[run coral-board wait --block]] [[say over]]")
    dev.wait_for("waiting")
    coral.post("@Dev after the tool")
    has_read_everything(coral, dev)

    dev.prompt("go on [[sleep 5]] [[say over]]")
    dev.wait_for("working")
    coral.post("@Dev as the turn ends")
    has_read_everything(coral, dev)

    sent = coral.lab.model_calls()[-1]["text"]
    assert (sent.count("@Dev after the tool"), "@Dev as the turn ends" in sent) == (1, True)
    assert "If no details came" not in sent

    # Straight after it read the last one, and just before a restart.
    coral.post("@Dev once more")
    has_read_everything(coral, dev)
    coral.api.post("board/team/pause")
    coral.post("@Dev across a restart")
    coral.api.post("board/team/resume")
    pid = dev.pid
    coral.restart(signal.SIGKILL)
    until(lambda: coral.lab.model_calls("@Dev across a restart"), 60, dev.explain)
    assert dev.pid == pid


def test_mail_never_answers_a_dialog_and_arrives_afterwards(coral, cli):
    (dev,) = coral.launch("Dev", agent_type=cli)
    touched = coral.lab.work / "touched"
    for script, key in (
        ("[[run touch touched]]", "Escape"),
        ("[[ask]]", "Escape"),
        ("[[run touch touched]]", "Enter"),
    ):
        dev.prompt(f"go {script}")
        dev.wait_for("at_prompt")
        text = f"@Dev 1 y during {script.strip('[]')} {key}"
        coral.post(text)
        until(lambda: dev.live()["held_reason"] not in ("", "it is in a turn"), explain=dev.explain)
        assert dev.live()["state"] == "at_prompt"
        assert not touched.exists()
        assert "new message" not in dev.screen().rpartition(f"go {script}")[2]
        dismiss_dialog(dev, key)
        until(lambda text=text: coral.lab.model_calls(text), 30, dev.explain)
        has_read_everything(coral, dev)
    # Codex runs even an approved command in the read-only sandbox that the tests give it.
    assert touched.exists() or cli == "codex"


def test_mail_leaves_a_draft_and_copy_mode_alone(coral, cli):
    (dev,) = coral.launch("Dev", agent_type=cli)
    draft = "half a thought"
    dev.type(draft)
    coral.post("@Dev during a draft")
    dev.wait_until_held("draft")
    assert draft in dev.screen()
    assert "new message" not in dev.screen()

    coral.tmux("copy-mode", "-t", dev.target)
    dev.wait_until_held("copy mode")
    coral.tmux("send-keys", "-X", "-t", dev.target, "cancel")
    dev.wait_until_held("draft")
    dev.press("-N", len(draft), "BSpace")
    has_read_everything(coral, dev)
    assert not coral.lab.model_calls(draft)


def test_state_follows_escape_failures_and_a_kill(coral, cli):
    (dev,) = coral.launch("Dev", agent_type=cli)
    dev.prompt("go [[run coral-board check]] [[sleep 60]]")
    until(lambda: coral.lab.model_calls("No unread messages"), explain=dev.explain)
    dev.wait_for("working")
    dev.press("Escape")
    dev.wait_for("idle")

    dev.prompt("go [[error 400]]")
    until(lambda: "API error" in dev.live()["evidence"], explain=dev.explain)
    assert [held["kind"] for held in dev.live()["held"]] == ["continue"]
    hurry(coral)
    until(lambda: coral.lab.model_calls("Continue where you left off"), explain=dev.explain)
    until(lambda: dev.live()["state"] == "idle" and not dev.live()["held"], explain=dev.explain)

    dev.prompt("go [[error 429]]")
    dev.wait_for("limited")
    coral.post("@Dev during a limit")
    dev.wait_until_held("usage limit")

    os.kill(dev.pid, signal.SIGKILL)
    dev.wait_for("offline")
    dev.wait_until_held("process has ended")
    assert coral.tmux("list-sessions", "-F", "#S").split() == [dev.session_id]


def test_a_cleared_context_is_briefed_and_a_reboot_resumes_the_conversation(coral, cli):
    dev, qa = coral.launch("Dev", {"name": "QA", "agent_type": "scripted"}, agent_type=cli)
    dev.prompt("remember the dodo")
    until(lambda: coral.lab.model_calls("remember the dodo"))
    dev.wait_for("idle")
    dev.prompt("/clear")
    until(lambda: "dodo" not in dev.screen(), explain=dev.explain)
    coral.post("@Dev remember the albatross", ask=True)
    has_read_everything(coral, dev)
    sent = [call for call in coral.lab.model_calls("albatross") if 'You are "Dev"' in call["text"]][-1][
        "text"
    ]
    assert "dodo" not in sent
    assert "Teammates: QA" in sent
    assert "Operator asks" in sent

    # QA is woken by every message, and would get another turn if the reboot interrupted this one.
    has_read_everything(coral, qa)
    # The CLIs save a turn a moment after it ends.
    until(lambda: is_saved(coral, b"albatross"))
    coral.stop(signal.SIGKILL)
    coral.kill_tmux()
    call_count = len(coral.lab.model_calls())
    coral.start()
    dev.wait_for("idle", 60)
    assert [call["prompt"] for call in coral.lab.model_calls()[call_count:]] == []
    coral.post("@Dev after the reboot")
    has_read_everything(coral, dev)
    sent = [call for call in coral.lab.model_calls("after the reboot") if 'You are "Dev"' in call["text"]][
        -1
    ]["text"]
    assert "albatross" in sent


def is_saved(coral, text):
    patterns = (
        "lab/home/.claude/projects/*/*.jsonl",
        "lab/home/.codex/sessions/**/*.jsonl",
        "data/agents/**/*-*.json*",
    )
    return any(text in path.read_bytes() for pattern in patterns for path in coral.folder.glob(pattern))


def test_a_cli_started_by_hand_is_woken_without_hooks_and_a_shell_never(coral, cli):
    shell = coral.shell("mine")
    assert shell.run("coral-board join team --as Dev") == "Joined 'team' as 'Dev' (session: mine)"
    coral.post("@Dev for when you start")
    assert shell.live()["state"] == "unknown"

    shell.press(" ".join([cli, *coral.lab.flags(cli)]), "Enter")
    until(
        lambda: coral.lab.model_calls("1 new message from Operator. Run coral-board read now"),
        60,
        shell.explain,
    )
    # It takes every nudge, and never reads.
    until(lambda: hurry(coral) or coral.api.get("alerts"), 60, shell.explain)
    assert [alert["kind"] for alert in coral.api.get("alerts")] == ["ignored"]
    until(lambda: sum(call["prompt"].endswith("read now") for call in coral.lab.model_calls()) >= 4)
    assert coral.api.get("board/team/messages/check", session_id="mine")["total"] == 1
    shell.wait_for("idle")
    shell.prompt("go [[run touch x]]")
    shell.wait_for("at_prompt")

    for process in psutil.Process(shell.pid).children(recursive=True):
        process.kill()
    shell.wait_for("offline")
    coral.post("@Dev is anybody there")
    shell.wait_until_held("process has ended")
    assert "2 new messages" not in shell.screen()
