"""HTTP to the server of a remote board. It is sent the token that it issued, and no other."""

import json
from typing import Any
from urllib.parse import quote

import requests
from cryptography.fernet import InvalidToken
from rest_framework import serializers

from boards.models import RemoteSubscription
from coral_board.connection import address
from coral_board.remote import SHUT_OUT
from core.errors import Unavailable
from core.text import excerpt

CONNECT_SECONDS = 3
REPLY_SECONDS = 5
LARGEST_REPLY = 32 * 1024 * 1024


class RemoteFailure(Unavailable):
    def __init__(self, server: str, problem: str, remote_code: object = "") -> None:
        super().__init__("remote_unavailable", excerpt(f"{server} {problem}", 300))
        self.remote_code = remote_code


def on_board(remote: RemoteSubscription, path: str) -> str:
    return f"board/{quote(remote.project, safe='')}/{path}"


def call(
    remote: RemoteSubscription,
    method: str,
    path: str,
    gives: serializers.BaseSerializer[Any] | None = None,
    held_for: int = 0,
    **arguments: Any,
) -> Any:
    """Call /api/PATH there, and return what `gives` makes of the reply."""
    server = remote.remote_server
    try:
        status, content = _send(remote, method, path, REPLY_SECONDS + held_for, arguments)
        body = json.loads(content)
        if status != 200:
            raise RemoteFailure(server, f"says: {body['detail']}", body["code"])
        return body if gives is None else gives.run_validation(body)
    except InvalidToken:
        raise RemoteFailure(
            server, "gave a token that was stored under another secret key.", SHUT_OUT[0]
        ) from None
    except requests.exceptions.SSLError:
        raise RemoteFailure(server, "has a TLS certificate that this server does not trust.") from None
    except OSError:
        raise RemoteFailure(server, "cannot be reached.") from None
    except ValueError, KeyError, TypeError, RecursionError, serializers.ValidationError:
        raise RemoteFailure(server, "does not answer as Coral does.") from None


def _send(
    remote: RemoteSubscription, method: str, path: str, seconds: float, arguments: dict[str, Any]
) -> tuple[int, bytes]:
    def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
        # As `auth`, so that an entry in ~/.netrc is never sent instead.
        request.headers["Authorization"] = f"Bearer {remote.token}"
        return request

    options: dict[str, Any] = {"params" if method == "GET" else "json": arguments}
    with requests.Session() as session:
        session.trust_env = address(remote.remote_server)[1] != "localhost"
        response = session.request(
            method,
            f"{remote.remote_server}/api/{path}",
            auth=authorise,
            allow_redirects=False,
            stream=True,
            timeout=(CONNECT_SECONDS, seconds),
            **options,
        )
        with response:
            content = bytearray()
            for chunk in response.iter_content(64 * 1024):
                content += chunk
                if len(content) > LARGEST_REPLY:
                    raise ValueError("The reply is too large.")
            return response.status_code, bytes(content)
