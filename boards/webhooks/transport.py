"""One POST to one checked address. It uses no proxy, follows no redirect and reads no body."""

import socket
import threading
from contextlib import closing, suppress
from urllib.parse import unquote

from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import Url, make_headers

from boards.webhooks.guard import host_of

SECONDS = 10


def post(target: Url, address: str, headers: dict[str, str], body: bytes) -> int:
    """Returns the reply's status."""
    if target.scheme == "https":
        connection: HTTPConnection = HTTPSConnection(
            address, target.port or 443, timeout=SECONDS, server_hostname=host_of(target)
        )
    else:
        connection = HTTPConnection(address, target.port or 80, timeout=SECONDS)
    login = make_headers(basic_auth=target.auth and unquote(target.auth))
    # A socket's timeout starts again with each byte, so alone it would let a receiver hold us for ever.
    deadline = threading.Timer(SECONDS, _hang_up, [connection])
    deadline.daemon = True
    deadline.start()
    try:
        with closing(connection):
            headers = {"Host": target.netloc or "", **login, **headers}
            connection.request("POST", target.request_uri, body, headers, preload_content=False)
            with closing(connection.getresponse()) as response:
                return response.status
    finally:
        deadline.cancel()


def _hang_up(connection: HTTPConnection) -> None:
    with suppress(OSError):
        if sock := connection.sock:
            sock.shutdown(socket.SHUT_RDWR)
