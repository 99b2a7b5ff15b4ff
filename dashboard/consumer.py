"""Tells open pages which topics have changed. A page then fetches itself again, so no data travels here."""

import asyncio
from contextlib import suppress
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.conf import settings
from django.db import Error as DatabaseError
from django.http.request import split_domain_port, validate_host

from core import live
from core.middleware import is_own_origin
from dashboard.login import is_session_active

PATH = "/live"
# The first event goes out at once. Those that follow within this time share a frame.
GATHER_SECONDS = 0.03
# Another process may delete the session, and the in-memory channel layer carries no event from it.
SESSION_CHECK_SECONDS = 2


class LiveConsumer(AsyncJsonWebsocketConsumer):
    groups = [live.EVERYTHING]

    def __init__(self) -> None:
        super().__init__()
        self.unsent: set[str] = set()
        self.is_frame_due = asyncio.Event()
        self.sending: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        headers = {name: value.decode("latin-1") for name, value in self.scope["headers"]}
        host = headers.get(b"host", "")
        if (
            self.scope["path"] == PATH
            and self.scope["user"].is_authenticated
            and validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS)
            and is_own_origin(headers.get(b"origin", ""), host)
        ):
            await self.accept()
            self.sending = asyncio.create_task(self._send_frames())
        else:
            await self.close()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """A page's ping. It renews the place in the group, which a channel layer forgets after a day."""
        await self.channel_layer.group_add(live.EVERYTHING, self.channel_name)
        self.is_frame_due.set()

    async def disconnect(self, code: int) -> None:
        if self.sending:
            self.sending.cancel()

    async def changed(self, event: dict[str, Any]) -> None:
        self.unsent.update(event["topics"])
        self.is_frame_due.set()

    async def _send_frames(self) -> None:
        """Send the changed topics until the session ends, which is checked before each frame."""
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self.is_frame_due.wait(), SESSION_CHECK_SECONDS)
            if not await self._is_logged_in():
                await self.close()
                return
            if self.is_frame_due.is_set():
                self.is_frame_due.clear()
                topics, self.unsent = sorted(self.unsent), set()
                await self.send_json(topics)
                await asyncio.sleep(GATHER_SECONDS)

    async def _is_logged_in(self) -> bool:
        try:
            return await database_sync_to_async(is_session_active)(self.scope["session"].session_key)
        except DatabaseError:
            # The page reconnects.
            return False
