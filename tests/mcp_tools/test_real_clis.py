"""Each CLI, started by hand with the documented registration, against the mock model."""

import json
import re
import shlex
import subprocess

import pytest

from tests.lab.mock_model import OpenAI
from tests.support.server import BIN
from tests.support.terminal import Shell

REGISTRATION = {
    "claude": "claude mcp add --scope user coral -- coral-board mcp",
    "gemini": "gemini mcp add --scope user coral coral-board mcp",
    "codex": "codex mcp add coral -- coral-board mcp",
}
ONE_PROMPT = {
    "claude": "claude --allowedTools Bash mcp__coral -p",
    "gemini": "gemini --model gemini-2.5-flash --yolo -p",
    "codex": "codex exec --dangerously-bypass-approvals-and-sandbox",
}
TOOL = {"claude": "mcp__coral__agents", "gemini": "mcp_coral_agents", "codex": "agents"}
LISTED = {"claude": "mcp__coral__task", "gemini": "mcp_coral_task", "codex": "Your board's task queue"}


@pytest.fixture(autouse=True)
def _codex_keeps_mcp_tools_in_a_namespace(monkeypatch):
    def events(text, call, plain=OpenAI.events):
        created, done, completed = plain(text, call)
        if call and call[0] == TOOL["codex"]:
            done["item"]["namespace"] = "mcp__coral"
        return [created, done, completed]

    monkeypatch.setattr(OpenAI, "events", staticmethod(events))


@pytest.mark.real_cli
@pytest.mark.parametrize("name", REGISTRATION)
def test_a_cli_lists_the_tools_and_is_one_agent_in_them_and_in_its_shell(coral, name):
    coral.lab.flags(name)
    # So that a tool that lost its environment would still find this server, and not the default port.
    (coral.lab.home / ".coral").symlink_to(coral.data)
    subprocess.run(shlex.split(REGISTRATION[name]), env=coral.environ, cwd=coral.lab.work, check=True)
    if name == "codex":
        # Or it goes ahead without a server that is slow to start, and the mock calls a tool that it lacks.
        waits = {"required": True, "startup_timeout_sec": 60}
        coral.lab.configure(".codex/config.toml", {"mcp_servers": {"coral": waits}})
    coral.cli("reader", "agents", "thread-start", "--subject", "plans", "--path", "**")
    lines = [f'line-{number:03} "{"語" * 30}"' for number in range(600)]
    coral.cli("reader", "agents", "post", "plans", "long", "--body", "\n".join(lines))
    fetch = json.dumps({"mode": "message", "id": "msg-1"})
    post = json.dumps({"mode": "post", "thread": "plans", "subject": "through a tool"})
    prompt = f"[[run {BIN}/coral-board agents join plans]] [[tool {TOOL[name]} {post}]]"
    prompt += f" [[tool {TOOL[name]} {fetch}]] [[say over]]"
    shell = Shell(coral, "by-hand")
    script = coral.folder / "run.sh"
    script.write_text(f"{ONE_PROMPT[name]} {shlex.quote(prompt)} </dev/null\necho exit $?")
    shell.prompt(f"sh {script}")
    shell.shows("exit 0", 120)

    inbox = json.loads(coral.cli("reader", "agents", "inbox", "--json").stdout)["messages"]
    assert [(message["from"], message["subject"]) for message in inbox] == [("by-hand", "through a tool")], (
        shell.screen()
    )
    assert coral.lab.model_calls(LISTED[name])
    numbers = re.findall(r"line-(\d{3}) \\?\"語{30}", coral.lab.model_calls("End of page 1")[-1]["text"])
    assert len(numbers) > 50
    assert list(map(int, numbers)) == list(range(len(numbers)))
