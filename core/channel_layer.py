"""The scaled-out channel layer: groups are kept in each process, and Redis carries events between processes.

Redis holds no membership, so long polls and open pages outlive its restart. While it is away they miss events
and nothing fails. channels-redis raises into every listener then, and its pub/sub layer keeps a subscription
for each long poll that has ever been answered.
"""

import asyncio
import json
import secrets
from contextlib import suppress
from typing import Any

from channels.layers import InMemoryChannelLayer
from redis import Redis, RedisError
from redis.asyncio import Redis as AsyncRedis

from core.dispatch import Dispatcher

RECONNECT_SECONDS = 0.5
# Only a write shows that a silent connection has died.
PING_SECONDS = 15


class RedisChannelLayer(InMemoryChannelLayer):
    def __init__(self, url: str, **options: Any) -> None:
        super().__init__()
        self.origin = secrets.token_hex(8)
        self.sender = Redis.from_url(url, **options)
        self.dispatcher = Dispatcher("live events")
        self.receiver = AsyncRedis.from_url(url, **options)
        # Publishing takes no notice of database numbers.
        self.name = f"coral.events.{self.sender.get_connection_kwargs().get('db', 0)}"
        self.listener: asyncio.Task[None] | None = None

    async def group_add(self, group: str, channel: str) -> None:
        await super().group_add(group, channel)
        if not self.listener or self.listener.done():
            self.listener = asyncio.create_task(self._listen())

    async def group_send(self, group: str, message: dict[str, Any]) -> None:
        await super().group_send(group, message)
        self.dispatcher.submit(self.sender.publish, self.name, json.dumps([self.origin, group, message]))

    async def _listen(self) -> None:
        while True:
            with suppress(RedisError):
                async with self.receiver.pubsub() as events:
                    await events.subscribe(self.name)
                    while True:
                        event = await events.get_message(timeout=PING_SECONDS)
                        await (self._take(event) if event else events.ping())
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _take(self, event: dict[str, Any]) -> None:
        if event["type"] == "subscribe":
            # Whatever was published before now is lost, so have every listener look for itself.
            for group in list(self.groups):
                await super().group_send(group, {"type": "changed", "topics": [group]})
        elif event["type"] == "message":
            origin, group, message = json.loads(event["data"])
            if origin != self.origin:
                await super().group_send(group, message)
