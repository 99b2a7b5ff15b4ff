"""`coral-board mcp`, through the SDK's own client."""

import json
import re
import subprocess
import sys
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from coral_board.mcp_tools import TOOLS
from tests.support.server import BIN


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Tools:
    def __init__(self, session):
        self.session = session

    async def call(self, tool, mode, fails=False, **arguments):
        result = await self.session.call_tool(tool, {"mode": mode, **arguments})
        assert result.is_error == fails, result.content
        text = result.content[0].text
        return json.loads(text) if arguments.get("json") else text

    async def agents(self, mode, **arguments):
        return await self.call("agents", mode, **arguments)


@asynccontextmanager
async def connect(coral, name):
    environ = {**coral.environ, "CORAL_AGENT": name, "CORAL_AUTOSTART": "0", "CORAL_RETRY_SECONDS": "0"}
    server = StdioServerParameters(
        command=str(BIN / "coral-board"), args=["mcp"], env=environ, cwd=coral.lab.work
    )
    async with (
        stdio_client(server, errlog=coral.log_file.open("a")) as streams,
        ClientSession(*streams) as session,
    ):
        await session.initialize()
        yield Tools(session)


@pytest.mark.anyio
async def test_all_sixteen_modes_with_named_subagents(coral):
    async with connect(coral, "main") as tools:
        agents, review = tools.agents, "code-review-pr-42"
        listed = {tool.name: tool for tool in (await tools.session.list_tools()).tools}
        assert len(listed["agents"].input_schema["properties"]["mode"]["enum"]) == 17  # With `more`.

        assert "two of" in await agents("thread_start", subject=review, fails=True)
        await agents("thread_start", subject=review, members=["security", "perf", "orchestrator"])
        await agents("post", thread=review, as_agent="security", subject="SQL injection check", body="clean")
        await agents(
            "thread_start", subject="security-perf sync", members=["security", "perf"], as_agent="security"
        )
        await agents("post", thread=review, as_agent="perf", subject="latency impact", body="-")
        await agents("post", thread="security-perf sync", as_agent="perf", subject="looks solid", body="yes")
        security, perf = re.findall(r"msg-\d+", await agents("history", thread=review))
        assert (await agents("message", id=security)).endswith("clean")
        assert (await agents("message", id=perf, json=True))["body"] == "-"
        assert "looks solid" in await agents("inbox", as_agent="security")
        await agents("join", thread="security-perf sync", fails=True)

        assert (await agents("wait", timeout_secs=5, json=True))["unread"] == 2
        assert await agents("ack", message_ids=[security]) == "Acked 1 message; 1 unread."
        assert "latency impact" in await agents("inbox", mark_read=True)
        assert await agents("inbox") == "Your inbox is empty."

        await agents("register", name="orchestrator", skills=["planning"])
        assert "orchestrator (you) [planning]" in await agents("list")
        await agents("thread_start", subject="auth refactor", members=["security", "perf"])
        assert "(not joined)" in await agents("thread_list", subject_contains="auth", as_agent="docs")
        await agents("join", thread="auth-refactor", as_agent="docs")
        await agents("leave", thread="auth-refactor", as_agent="perf")
        await agents("add_member", thread="auth-refactor", member="qa")
        await agents("remove_member", thread="auth-refactor", id="security")
        members = await agents("members", thread="auth-refactor", json=True)
        assert members["members"] == ["orchestrator", "docs", "qa"]
        assert "archived" in await agents("archive", thread="auth-refactor")


@pytest.mark.anyio
async def test_the_board_and_tasks_are_shared_with_the_agents_shell(coral):
    async with connect(coral, "dev") as tools:
        assert "no board" in await tools.call("board", "read", fails=True)
        coral.cli("dev", "join", "team", "--as", "Dev")
        await tools.call("board", "post", text="it's `done`")
        assert [(m["job_title"], m["content"]) for m in coral.messages()] == [("Dev", "it's `done`")]
        coral.post("next, please")
        assert "next, please" in await tools.call("board", "read")
        assert await tools.call("board", "read") == "No new messages."
        assert await tools.call("task", "add", title="Fix it", priority="high") == "Created Task #1: Fix it"
        await tools.call("task", "add", title="Then this", blocked_by=[1], body="-")
        assert coral.api.get("board/team/tasks/2")["body"] == "-"
        await tools.call("board", "post", text="-", quiet=True)
        assert coral.messages()[-1]["content"] == "-"
        assert await tools.call("task", "claim") == "Claimed Task #1 (high): Fix it"
        assert "#2 is ready" in await tools.call("task", "complete", task_id=1, message="ok")


@pytest.mark.anyio
async def test_a_wait_blocks_no_other_call_and_errors_end_nothing(coral):
    async with connect(coral, "main") as tools:
        await tools.agents("thread_start", subject="pair", members=["helper"])

        async def wait():
            assert "ready" in await tools.agents("wait", timeout_secs=60, as_agent="helper")

        async with anyio.create_task_group() as group:
            group.start_soon(wait)
            while "not seen yet" in await tools.agents("members", thread="pair"):
                await anyio.sleep(0.05)
            await tools.agents("post", thread="pair", subject="ready")

        assert "thread_start" in await tools.agents("start", fails=True)
        assert "post(thread subject" in await tools.agents("post", thread="pair", fails=True)
        assert "takes no body" in await tools.agents("inbox", body="x", fails=True)
        assert "limit" in await tools.agents("inbox", limit="many", fails=True)
        await tools.agents("inbox", limit="5", thread="", members=[], undo=False, cursor=None)
        coral.stop()
        assert "Cannot reach Coral" in await tools.agents("inbox", fails=True)


def test_schemas_are_flat_and_short():
    for tool in TOOLS.values():
        kinds = {
            json.dumps(schema.get("items", schema["type"])) for schema in tool.schema()["properties"].values()
        }
        assert kinds <= {'"string"', '"integer"', '"number"', '"boolean"', '{"type": "string"}'}
    assert sum(len(tool.description + json.dumps(tool.schema())) for tool in TOOLS.values()) < 4800


def test_no_other_command_imports_the_sdk():
    script = (
        "import sys, coral_board.commands.mcp, coral_board.commands.threads; sys.exit('mcp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
