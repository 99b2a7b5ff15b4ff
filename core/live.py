"""Live events: word that something changed, for open pages and long polls.

An event names topics and carries no data. Listeners look in the database, so a lost event costs only time.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.db import transaction

# The group that hears every event.
EVERYTHING = "everything"

_server_loop: asyncio.AbstractEventLoop | None = None


def publish_on(loop: asyncio.AbstractEventLoop) -> None:
    """The in-memory channel layer is not thread-safe, so a server sends all events from its own loop."""
    global _server_loop
    _server_loop = loop


def publish(*topics: str) -> None:
    """Announce a change once the current transaction commits. Topics look like `log.7` or `alerts`."""

    def send() -> None:
        if _server_loop:
            asyncio.run_coroutine_threadsafe(_send(topics), _server_loop)
        else:
            async_to_sync(_send)(topics)

    transaction.on_commit(send, robust=True)


async def _send(topics: Sequence[str]) -> None:
    layer = get_channel_layer()
    for group in (*topics, EVERYTHING):
        await layer.group_send(group, {"type": "changed", "topics": list(topics)})


@asynccontextmanager
async def listen(topics: Sequence[str]) -> AsyncIterator[Callable[[], Awaitable[object]]]:
    """Yields a function that waits for the next event on any of the topics."""
    layer = get_channel_layer()
    channel = await layer.new_channel()
    try:
        for topic in topics:
            await layer.group_add(topic, channel)
        yield lambda: layer.receive(channel)
    finally:
        for topic in topics:
            await layer.group_discard(topic, channel)
