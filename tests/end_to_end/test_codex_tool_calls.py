"""Mail reaches Codex's model whole, whatever limits that model gives a call and however it scripts it."""

import json
import re

import pytest

from tests.lab.lab import CODEX_SCRIPT_MODEL
from tests.support.conversations import count_unread, run_turn
from tests.support.server import BIN
from tests.support.waiting import until

pytestmark = pytest.mark.real_cli
APPROVE_TOOLS = {"default_tools_approval_mode": "approve"}
READ = 'tools.exec_command({cmd: "coral-board read"})'


def launch_codex(coral, model, *flags):
    coral.lab.configure(".codex/config.toml", {"model": model})
    return coral.launch("Dev", agent_type="codex", flags=[*coral.lab.flags("codex"), *flags])[0]


def post_lines(coral, label, line_count):
    """Post one message that wakes nobody, and return its lines."""
    lines = {f"{label}-{number:03}" for number in range(line_count)}
    coral.post("\n".join(sorted(lines)), quiet=True)
    return lines


def find_lines(label, conversation):
    return set(re.findall(rf"{label}-\d{{3}}", conversation))


def format_read_call(**arguments):
    return f"[[tool exec_command {json.dumps({'cmd': 'coral-board read', **arguments})}]]"


def format_script_call(script):
    return f"[[tool exec {json.dumps(script)}]]"


@pytest.mark.parametrize("model", ["mock-model", CODEX_SCRIPT_MODEL])
def test_each_page_keeps_within_the_limit_of_its_call(coral, model):
    agent = launch_codex(coral, model)
    expected_lines = post_lines(coral, "line", 900)

    assert "Nothing was marked as read" in run_turn(agent, format_read_call(max_output_tokens=60))
    calls = [format_read_call(max_output_tokens=token_count) for token_count in (1000, 300, 1000, 5000)]
    conversation = run_turn(agent, "".join(calls))

    assert find_lines("line", conversation) == expected_lines
    assert count_unread(coral) == 0


def test_output_cut_by_a_limit_from_a_launch_flag_is_repeated(coral):
    agent = launch_codex(coral, "mock-model", "-c", "tool_output_token_limit=1000")
    expected_lines = post_lines(coral, "line", 600)

    assert find_lines("line", run_turn(agent, format_read_call() * 2)) == expected_lines
    assert count_unread(coral) == 0


@pytest.mark.parametrize("model", ["mock-model", CODEX_SCRIPT_MODEL])
def test_output_of_chained_commands_is_repeated_if_it_is_cut_or_late(coral, model):
    agent = launch_codex(coral, model)
    expected_lines = post_lines(coral, "first", 100) | post_lines(coral, "second", 100)
    run_turn(agent, format_read_call(cmd="coral-board read; coral-board read", max_output_tokens=600))
    expected_lines |= post_lines(coral, "late", 1)
    # Codex returns to its model after 10 s.
    run_turn(agent, format_read_call(cmd="coral-board agents wait --timeout-secs 11; coral-board read"))

    until(lambda: coral.lab.model_calls("late-000"), 60, agent.explain)
    assert find_lines("(?:first|second|late)", coral.lab.model_calls()[-1]["text"]) == expected_lines


def test_mcp_result_that_a_script_discards_is_repeated(coral):
    server = {
        "command": str(BIN / "coral-board"),
        "args": ["mcp"],
        "required": True,
        "startup_timeout_sec": 60,
    }
    coral.lab.configure(".codex/config.toml", {"mcp_servers": {"coral": server | APPROVE_TOOLS}})
    agent = launch_codex(coral, CODEX_SCRIPT_MODEL)
    for label, script in {"discarded": "{};", "printed": "text({});"}.items():
        post_lines(coral, label, 2)
        script = script.format('await tools.mcp__coral__board({mode: "read"})')

        assert run_turn(agent, format_script_call(script)).count(f"{label}-000") == 1
        assert count_unread(coral) == 0


def test_output_that_a_script_withholds_is_delivered_by_hook(coral):
    agent = launch_codex(coral, CODEX_SCRIPT_MODEL)
    filler = 'text("filler ".repeat(10000));'
    scripts = {
        "discarded": f"await {READ};",
        "truncated": f"{filler} text(await {READ}); {filler}",
        "uncapped": f'// @exec: {{"max_output_tokens": 90000}}\n{filler} text(await {READ}); {filler}',
        "shortened": f"text((await {READ}).output.slice(0, 100));",
    }
    for label, script in scripts.items():
        # Just under the size of a page.
        expected_lines = post_lines(coral, label, 8300 // len(f"    {label}-000\n"))

        conversation = run_turn(agent, format_script_call(script))

        assert find_lines(label, conversation) == expected_lines
        assert count_unread(coral) == 0


def test_output_that_a_script_prints_is_not_delivered_again(coral):
    agent = launch_codex(coral, CODEX_SCRIPT_MODEL)
    scripts = [f"text(await {READ});", f"text((await {READ}).output.trim()); text(await {READ});"]
    for index, script in enumerate(scripts):
        coral.post(f'marker-{index} says "語" in C:\\temp\n\tand more', quiet=True)

        conversation = run_turn(agent, format_script_call(script))

        assert conversation.count(f"marker-{index}") == 1
    assert agent.live()["held"] == []


def test_script_model_gets_mail_when_idle_and_in_the_middle_of_a_script(coral):
    agent = launch_codex(coral, CODEX_SCRIPT_MODEL)
    coral.post("@Dev sent while idle")
    until(lambda: coral.lab.model_calls("sent while idle") and count_unread(coral) == 0, 60, agent.explain)
    agent.wait_for("idle", 60)

    # The script polls until the mail has been posted, and then makes one more tool call.
    script = (
        'await tools.exec_command({cmd: "coral-board post started"});'
        'while ((await tools.exec_command({cmd: "test -e posted"})).exit_code) {}'
        'await tools.exec_command({cmd: "true"});'
    )
    agent.prompt(f"go {format_script_call(script)}")
    until(lambda: coral.api.get("board/team/messages/all", q="started")["messages"], 60, agent.explain)
    coral.post("@Dev sent while working")
    (coral.lab.work / "posted").touch()
    until(lambda: coral.lab.model_calls("sent while working"), 60, agent.explain)
    agent.wait_for("idle", 60)

    [call] = coral.lab.model_calls("sent while working")
    assert call["prompt"].startswith("go ")
    assert call["text"].count("sent while working") == 1
    assert count_unread(coral) == 0


def test_subagent_of_the_script_model_neither_gets_nor_consumes_its_parents_mail(coral):
    agent = launch_codex(coral, CODEX_SCRIPT_MODEL)
    coral.post("posted before", quiet=True)
    coral.lab.on("SUBTASK", "[[run coral-board read]] [[say SUBAGENT ENDED]]")
    arguments = json.dumps({"task_name": "helper", "message": "SUBTASK", "fork_turns": "none"})

    run_turn(agent, f"[[tool collaboration.spawn_agent {arguments}]]")
    until(lambda: coral.lab.model_calls("a subagent or a background command"), 60, agent.explain)
    assert count_unread(coral) == 1

    agent.press("M-Left")  # The previous thread is the newest one.
    agent.shows("Viewing sub-agent")
    coral.post("@Dev posted during")
    agent.wait_until_held("belongs to a subagent")

    agent.press("M-Right")
    until(lambda: count_unread(coral) == 0, 60, agent.explain)
    assert all(
        "You have just been launched" in call["text"] for call in coral.lab.model_calls("posted during")
    )
