"""Daphne's server, with a limit on request bodies and with timers that ignore changes of the wall clock.

Daphne passes a request to the application only after it has received the whole body, so the limit cannot be
ASGI middleware. This module uses internals of Daphne and Twisted, whose versions are bounded for that reason.
"""

import time
from functools import partial
from typing import Any

import daphne.server
from daphne.http_protocol import HTTPFactory, WebRequest
from django.conf import settings
from twisted.web.http import HTTPChannel
from twisted.web.http_headers import Headers

from core.errors import RequestTooLargeError
from core.rendering import error_response

# Importing daphne.server installs the reactor.
reactor = daphne.server.reactor
MAX_WEBSOCKET_MESSAGE_BYTES = 1024 * 1024
# Allowance for chunk headers, and for the start of a pipelined request.
MAX_FRAMING_BYTES = 256 * 1024
# A TLS connection closes only when the client agrees, so it is aborted after this time.
CLOSE_TIMEOUT_SECONDS = 1


class LimitedHTTPChannel(HTTPChannel):
    """Answers 413 and disconnects when a body's declared or received size exceeds the limit."""

    body_byte_count = 0
    is_rejected = False

    def allHeadersReceived(self) -> None:
        self.body_byte_count = 0
        # `length` is None for a chunked body.
        if (self.length or 0) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            self._reject_request()
        else:
            super().allHeadersReceived()

    def rawDataReceived(self, data: bytes) -> None:
        if self.is_rejected:
            return
        self.body_byte_count += len(data)
        if self.body_byte_count > settings.DATA_UPLOAD_MAX_MEMORY_SIZE + MAX_FRAMING_BYTES:
            self._reject_request()
        else:
            super().rawDataReceived(data)

    def _reject_request(self) -> None:
        self.is_rejected = True
        body = error_response(RequestTooLargeError()).content
        headers = {
            "Content-Type": ["application/json"],
            "Content-Length": [str(len(body))],
            "Connection": ["close"],
        }
        self.writeHeaders(b"HTTP/1.1", b"413", b"Content Too Large", Headers(headers))
        self.write(body)
        self.loseConnection()
        transport: Any = self.transport
        transport.pauseProducing()
        reactor.callLater(CLOSE_TIMEOUT_SECONDS, transport.abortConnection)


class LimitedHTTPFactory(HTTPFactory):
    protocol = LimitedHTTPChannel

    def buildProtocol(self, addr: Any) -> LimitedHTTPChannel:
        channel = super().buildProtocol(addr)
        # Twisted would parse a form on the event loop, before authentication. Django parses it when needed.
        channel.requestFactory = partial(WebRequest, parsePOSTFormSubmission=False)
        return channel

    def acceptableProtocols(self) -> list[bytes]:
        return [b"http/1.1"]


class HTTPServer(daphne.server.Server):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(
            *args,
            websocket_max_message_size=MAX_WEBSOCKET_MESSAGE_BYTES,
            websocket_max_frame_size=MAX_WEBSOCKET_MESSAGE_BYTES,
            **options,
        )

    def run(self) -> None:
        # Daphne has no option for the factory class.
        daphne.server.HTTPFactory = LimitedHTTPFactory
        # With `time.time`, setting the clock back suspends the timers that release closed connections.
        reactor.seconds = time.monotonic
        super().run()
