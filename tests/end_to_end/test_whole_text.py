"""Text counts as read only if the model's own conversation got all of it, by the mock model's record."""

import json
import re

import pytest

from tests.lab.lab import REAL_CLIS
from tests.support.conversations import count_unread, run_turn
from tests.support.waiting import until

pytestmark = pytest.mark.real_cli
CODE = "List<String> a -> b"
JAPANESE = "語" * 1500
ALL_LINES = {f"line-{number:03}" for number in range(600)}
SUBAGENT_CALLS = {
    "claude": 'Agent {"description": "help", "prompt": "SUBTASK", "subagent_type": "general-purpose"}',
    "gemini": 'invoke_agent {"agent_name": "generalist", "prompt": "SUBTASK"}',
}


def add_blocking_command(coral):
    """Return a directive that runs until `release` is called, and wait_until_started and release for it."""
    started, released = coral.lab.work / "started", coral.lab.work / "released"
    script = coral.lab.bin / "block"
    script.write_text(f"#!/bin/sh\n: >{started}\nuntil [ -e {released} ]; do sleep 0.05; done\n")
    script.chmod(0o755)
    return "[[run block]]", lambda: until(started.exists, 60), released.touch


@pytest.mark.parametrize("name", REAL_CLIS)
def test_long_japanese_messages_reach_the_model_over_several_reads(coral, name):
    [agent] = coral.launch("Dev", agent_type=name)
    messages = [f"short-{number:02} {JAPANESE} end-{number:02}" for number in range(12)]
    for message in messages:
        coral.post(message, quiet=True)
    coral.post("\n".join(f"{line} {'語' * 20}" for line in sorted(ALL_LINES)), quiet=True)
    read_count = {"claude": 4, "gemini": 4, "codex": 19}[name]

    conversation = run_turn(agent, "[[run coral-board read]]" * read_count)

    assert [message[:8] for message in messages if message not in conversation] == []
    assert set(re.findall(r"line-\d{3}(?= 語{20})", conversation)) == ALL_LINES
    assert count_unread(coral) == 0

    if name == "claude":
        # 6,000 characters, and 12,000 UTF-16 units.
        emoji = "😀" * 6000
        coral.lab.on("1 new message", "[[run coral-board read]]")
        coral.post(f"@Dev {emoji}")
        until(lambda: count_unread(coral) == 0 and coral.lab.model_calls(emoji), 60, agent.explain)


@pytest.mark.parametrize(
    ("name", "settings_file", "settings"),
    [
        ("claude", ".claude/settings.json", {"env": {"BASH_MAX_OUTPUT_LENGTH": "4000"}}),
        ("gemini", ".gemini/settings.json", {"tools": {"truncateToolOutputThreshold": 4000}}),
        ("codex", ".codex/config.toml", {"tool_output_token_limit": 1000}),
    ],
)
def test_read_keeps_within_an_output_limit_that_the_user_lowered(coral, name, settings_file, settings):
    coral.lab.configure(settings_file, settings)
    [agent] = coral.launch("Dev", agent_type=name)
    coral.post("\n".join(sorted(ALL_LINES)), quiet=True)

    conversation = run_turn(agent, "[[run coral-board read]]" * 3)

    assert set(re.findall(r"line-\d{3}", conversation)) == ALL_LINES
    assert count_unread(coral) == 0


def test_gemini_gets_code_unaltered_and_mail_after_a_failed_tool_call(coral):
    [agent] = coral.launch("Dev", agent_type="gemini", flags=[*coral.lab.flags("gemini"), "--yolo"])

    coral.post(f"@Dev {CODE}")
    until(lambda: count_unread(coral) == 0, 60, agent.explain)
    assert coral.lab.model_calls(CODE)
    assert not coral.lab.model_calls("List&lt;String")
    agent.wait_for("idle")

    # The mail arrives while the model is asked for the failing call.
    missing_file = json.dumps({"file_path": "missing.txt"})
    coral.lab.on("^fail$", f"[[sleep 2]] [[tool read_file {missing_file}]] [[say over]]")
    agent.prompt("fail")
    until(lambda: coral.lab.model_calls()[-1]["prompt"] == "fail")
    coral.post("@Dev after the error")
    until(lambda: count_unread(coral) == 0, 60, agent.explain)
    assert coral.lab.model_calls("@Dev after the error")


@pytest.mark.parametrize("name", SUBAGENT_CALLS)
def test_a_subagent_neither_gets_nor_consumes_its_parents_mail(coral, name):
    allow_block = {"claude": ["--allowedTools", "Bash(block)"], "gemini": ["--yolo"]}[name]
    [agent] = coral.launch("Dev", agent_type=name, flags=[*coral.lab.flags(name), *allow_block])
    block, wait_until_started, release = add_blocking_command(coral)
    coral.lab.on("^SUBTASK", f"[[run coral-board read]] {block} [[say done]]")
    coral.lab.on("^delegate$", f"[[tool {SUBAGENT_CALLS[name]}]] [[say over]]")
    coral.post("posted before", quiet=True)

    agent.prompt("delegate")
    wait_until_started()
    assert count_unread(coral) == 1
    coral.post("@Dev posted during")
    release()
    until(lambda: count_unread(coral) == 0, 60, agent.explain)

    recipients = coral.lab.model_calls("@Dev posted during")
    assert recipients
    assert [call["prompt"] for call in recipients if "You have just been launched" not in call["text"]] == []
    assert "posted before" in recipients[-1]["text"]


@pytest.mark.parametrize("name", ["claude", "gemini"])
def test_a_read_through_the_models_own_pipe_leaves_mail_unread(coral, name):
    allow_head = {"claude": ["--allowedTools", "Bash(head:*)"], "gemini": ["--yolo"]}[name]
    [agent] = coral.launch("Dev", agent_type=name, flags=[*coral.lab.flags(name), *allow_head])
    for number in range(12):
        coral.post(f"note {number}", quiet=True)

    conversation = run_turn(agent, "[[run coral-board read | head -5]]")

    assert "Nothing was marked as read" in conversation
    assert count_unread(coral) == 12


@pytest.mark.parametrize(
    ("name", "tool", "parameter"),
    [("claude", "Bash", "run_in_background"), ("gemini", "run_shell_command", "is_background")],
)
def test_a_read_in_the_background_leaves_mail_unread(coral, name, tool, parameter):
    allow_all = {"claude": ["--allowedTools", "Bash"], "gemini": ["--yolo"]}[name]
    [agent] = coral.launch("Dev", agent_type=name, flags=[*coral.lab.flags(name), *allow_all])
    coral.post("unique-mail-text", quiet=True)
    arguments = json.dumps({"command": "sleep 1; coral-board read; touch finished", parameter: True})

    run_turn(agent, f"[[tool {tool} {arguments}]]")
    until((coral.lab.work / "finished").exists, 60, agent.explain)
    assert count_unread(coral) == 1

    agent.wait_for("idle", 60)
    assert "unique-mail-text" in run_turn(agent, "[[run coral-board read]]")
    assert count_unread(coral) == 0


def test_a_codex_side_chat_does_not_consume_mail(coral):
    [agent] = coral.launch("Dev", agent_type="codex")
    agent.prompt("/side [[say FIRST ASIDE]]")
    agent.shows("• FIRST ASIDE", 60)
    coral.post("@Dev unique-mail-text")

    agent.prompt("[[say SECOND ASIDE]]")
    agent.shows("• SECOND ASIDE", 60)

    assert not coral.lab.model_calls("unique-mail-text")
    assert count_unread(coral) == 1
