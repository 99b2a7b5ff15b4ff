import asyncio
import tempfile
from pathlib import Path

import pytest

from core import channel_layer
from core.channel_layer import RedisChannelLayer
from tests.support.services import RedisServer

pytestmark = pytest.mark.scaled


@pytest.fixture
def redis():
    with tempfile.TemporaryDirectory(prefix="coral-") as folder:
        server = RedisServer(Path(folder) / "redis")
        server.start()
        yield server
        server.kill()


def test_events_cross_processes_before_and_after_redis_is_killed(redis, settings, monkeypatch):
    monkeypatch.setattr(channel_layer, "PING_SECONDS", 0.01)

    async def scenario():
        here, there = (RedisChannelLayer(redis.url, **settings.REDIS_OPTIONS) for _ in range(2))
        await here.group_add("log.1", "listener")

        async def hears(wanted):
            while await here.receive("listener") != wanted:
                pass

        for when in ("before", "after"):
            # Each new subscription has listeners look for what they may have missed.
            await hears({"type": "changed", "topics": ["log.1"]})
            await there.group_send("log.1", {"type": when})
            await hears({"type": when})
            redis.kill()
            await here.group_send("log.1", {"type": "during"})
            await hears({"type": "during"})
            redis.start()

    asyncio.run(asyncio.wait_for(scenario(), 30))
