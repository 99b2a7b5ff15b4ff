"""An MCP tool call through the SDK's own client, beside the bare REST request that it makes."""

import asyncio
import statistics
import time
from collections.abc import Iterator

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client

from benchmarks.ratio import Ratio, median_ms
from benchmarks.servers import SAMPLE, Ours, running
from tests.support.server import BIN


async def tool_times(coral: Ours, calls: dict[str, tuple[str, dict[str, object]]]) -> dict[str, float]:
    environ = {**coral.environ, "CORAL_AGENT": "Dev"}
    server = StdioServerParameters(
        command=str(BIN / "coral-board"), args=["mcp"], env=environ, cwd=coral.lab.work
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def once(tool: str, arguments: dict[str, object]) -> float:
            began = time.perf_counter()
            if (result := await session.call_tool(tool, arguments)).is_error:
                raise RuntimeError(result)
            return (time.perf_counter() - began) * 1000

        return {
            name: statistics.median([await once(*call) for _ in range(30)]) for name, call in calls.items()
        }


def measure() -> Iterator[Ratio]:
    with running(Ours()) as coral:
        coral.join("Dev", "team")
        coral.fill("team", 100_000)
        api = coral.api_of("Dev")
        works = {
            "post": (
                ("board", {"mode": "post", "text": SAMPLE}),
                lambda: api.post("board/team/messages", content=SAMPLE),
            ),
            "read": (("board", {"mode": "read"}), lambda: api.get("board/team/messages")),
            "task list": (("task", {"mode": "list"}), lambda: api.get("board/team/tasks")),
            "inbox": (("agents", {"mode": "inbox"}), lambda: api.get("threads/inbox")),
        }
        through_mcp = asyncio.run(tool_times(coral, {name: call for name, (call, _) in works.items()}))
        for name, (_, request) in works.items():
            yield Ratio(name, through_mcp[name], "one REST request", median_ms(request))
