"""Django's ordinary, synchronous handler behind ASGI.

The stock ASGI handler makes a thread and a database connection for each request. This one keeps a few of
both, and lets any view be a long poll that holds neither while it waits.
"""

import asyncio
import io
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from django.core import signals
from django.core.handlers.asgi import ASGIRequest
from django.core.handlers.base import BaseHandler
from django.http import HttpRequest
from rest_framework.request import Request

from core import live
from core.thread_pool import WebThreadPool

type Event = dict[str, Any]
HOLD = "coral.hold"
ON_SENT = "coral.on_sent"
# A held request is tried again this often even in silence, in case an event was lost.
RECHECK_SECONDS = 15


@dataclass(frozen=True)
class Hold:
    topics: Sequence[str]
    seconds: float


@dataclass(frozen=True)
class OnSent:
    callback: Callable[[], object]
    within_seconds: float


@dataclass(frozen=True)
class Reply:
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes
    hold: Hold | None
    on_sent: OnSent | None


def hold(request: HttpRequest | Request, topics: Sequence[str], seconds: float) -> None:
    """Keep this reply back for up to `seconds`, and run the view again at each event on the topics.

    The first run that does not call this is the one that answers; else the last is.
    """
    request.META[HOLD] = Hold(topics, seconds)


def on_sent(request: HttpRequest | Request, callback: Callable[[], object], within_seconds: float) -> None:
    """Run `callback` once this reply is out, unless it was late or the client had hung up."""
    request.META[ON_SENT] = OnSent(callback, within_seconds)


def routable_path(raw_path: str) -> str:
    """Decode a path but for %2F and %25, so that a name holding a slash stays one segment."""
    return unquote(re.sub("%(2F|25)", r"%25\1", raw_path, flags=re.IGNORECASE))


class PooledHandler(BaseHandler):
    def __init__(self, threads: int) -> None:
        self.pool = WebThreadPool(threads)
        self.load_middleware()

    async def __call__(
        self, scope: Event, receive: Callable[[], Awaitable[Event]], send: Callable[[Event], Awaitable[None]]
    ) -> None:
        loop = asyncio.get_running_loop()
        arrived = loop.time()
        if (body := await _body(receive)) is None:
            return
        # A chunked request states no length, and DRF would take it for empty.
        headers = [header for header in scope["headers"] if header[0] != b"content-length"]
        headers.append((b"content-length", b"%d" % len(body)))
        scope = {
            **scope,
            "path": routable_path(scope["raw_path"].decode()),
            "root_path": "",
            "headers": headers,
        }

        def respond() -> Awaitable[Reply]:
            return loop.run_in_executor(self.pool, self._respond, scope, body)

        # Daphne cancels this task soon after a disconnect. A queued write, such as a hook, must still run.
        reply = await (asyncio.shield(respond()) if scope["method"] == "POST" else respond())
        if reply.hold and reply.hold.seconds > 0:
            polling = asyncio.ensure_future(_poll(reply.hold, respond))
            hang_up = asyncio.ensure_future(receive())
            hang_up.add_done_callback(lambda _: polling.cancel())
            try:
                reply = await polling
            finally:
                hang_up.cancel()
        if reply.on_sent and await _has_hung_up(receive):
            return
        await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
        await send({"type": "http.response.body", "body": reply.body})
        if reply.on_sent:
            await _flush()
            if loop.time() - arrived < reply.on_sent.within_seconds:
                await loop.run_in_executor(self.pool, reply.on_sent.callback)

    def _respond(self, scope: Event, body: bytes) -> Reply:
        signals.request_started.send(sender=type(self), scope=scope)
        request = ASGIRequest(scope, io.BytesIO(body))
        response: Any = self.get_response(request)
        try:
            content = b"".join(response)
            response.setdefault("Content-Length", len(content))
            cookies = [("Set-Cookie", cookie.OutputString()) for cookie in response.cookies.values()]
            headers = [
                (name.encode(), value.encode("latin-1")) for name, value in (*response.items(), *cookies)
            ]
            return Reply(
                response.status_code, headers, content, request.META.get(HOLD), request.META.get(ON_SENT)
            )
        finally:
            response.close()


async def _body(receive: Callable[[], Awaitable[Event]]) -> bytes | None:
    """Return None if the client disconnected. The HTTP server has already limited the size."""
    body = bytearray()
    event: Event = {"more_body": True}
    while event.get("more_body"):
        event = await receive()
        if event["type"] == "http.disconnect":
            return None
        body += event.get("body", b"")
    return bytes(body)


async def _poll(held: Hold, respond: Callable[[], Awaitable[Reply]]) -> Reply:
    clock = asyncio.get_running_loop().time
    deadline = clock() + held.seconds
    async with live.listen(held.topics) as next_event:
        # This first run sees whatever happened before we were listening.
        while (reply := await respond()).hold and clock() < deadline:
            with suppress(TimeoutError):
                await asyncio.wait_for(next_event(), min(deadline - clock(), RECHECK_SECONDS))
    return reply


async def _flush() -> None:
    """Let the loop go round, so that the server writes what it has buffered and reads what has come."""
    for _ in range(3):
        await asyncio.sleep(0)


async def _has_hung_up(receive: Callable[[], Awaitable[Event]]) -> bool:
    hang_up = asyncio.ensure_future(receive())
    await _flush()
    return not hang_up.cancel()
