"""HTTP to one Coral server, with retries that are safe."""

import errno
import os
import time
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, urlsplit

import click
import requests
from urllib3.exceptions import MaxRetryError

from coral_board import home
from coral_board.errors import OUTCOME_UNKNOWN, OutcomeUnknownError, Refused, Unreachable
from coral_board.probes import CONNECT_SECONDS, port_has_changed_hands

LOOPBACK = ("localhost", "127.0.0.1", "::1")
# Long enough for a server to restart.
RETRY_SECONDS = 10.0
NOTHING_LISTENS = "Nothing listens there. The operator starts it with `coral start` or `coral serve`."
# Error codes with which Coral says that the same request may succeed later.
RETRYABLE_CODES = ("database_unavailable", "in_progress", "outcome_unknown")


def generate_idempotency_key() -> str:
    return os.urandom(16).hex()


def segment(name: object) -> str:
    """A name as one part of a path."""
    if name in ("", ".", ".."):
        raise Refused("reserved_name", f"'{name}' cannot be a name. Choose another.")
    return quote(str(name), safe="", errors="replace")


def local_url() -> str:
    """Where the server on our data folder listens, or last did."""
    return home.read_json(home.data_dir() / home.SERVER_FILE).get("url", "")


def address(url: str) -> tuple[str, str, int]:
    try:
        parts = urlsplit(url)
        # At a backslash, urlsplit and requests would find different hosts.
        if parts.scheme not in ("http", "https") or not parts.hostname or "\\" in parts.netloc:
            raise ValueError
        host = "localhost" if parts.hostname in LOOPBACK else parts.hostname
        return parts.scheme, host, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise click.UsageError(f"'{url}' is no server address. Write it like {home.DEFAULT_URL}.") from None


def is_local(url: str) -> bool:
    """Keys from the data folder go to its own server and to no other."""
    return bool(own := local_url()) and address(url) == address(own)


class Connection:
    def __init__(self, url: str, token: str = "") -> None:
        self.url, self.token = url.rstrip("/"), token
        # Called if the next request finds nothing listening. Returns whether it has started the server.
        self.revive: Callable[[], bool] | None = None
        self.session = requests.Session()
        # A proxy must not see local traffic.
        self.session.trust_env = address(url)[1] != "localhost"

    def call(
        self, method: str, path: str, /, timeout: float = 30, idempotency_key: str = "", **arguments: Any
    ) -> Any:
        """Arguments that are None are left out. A write keeps its Idempotency-Key, so it happens once.

        Raises OutcomeUnknownError if a write may have reached the server, and the server did not confirm it.
        """
        given = {name: value for name, value in arguments.items() if value is not None}
        options: dict[str, Any] = {"params": given}
        if method != "GET":
            headers = {"Idempotency-Key": idempotency_key or generate_idempotency_key()}
            options = {"json": given, "headers": headers}
        problem, revive, self.revive = "", self.revive, None
        error_code, may_have_run = "unreachable", False
        for is_first in self._tries():
            if is_local(self.url) and port_has_changed_hands():
                error_code = "port_taken"
                problem = (
                    "Coral has stopped, and another program listens there. "
                    "The operator starts it elsewhere with `coral start --port N`."
                )
                break
            try:
                response = self.session.request(
                    method,
                    f"{self.url}/api/{path}",
                    auth=self._authorise,
                    allow_redirects=False,
                    timeout=(CONNECT_SECONDS, timeout),
                    **options,
                )
            except UnicodeEncodeError:
                raise Refused("not_utf8", "An argument is not UTF-8 text.") from None
            except requests.RequestException as error:
                problem = self._describe(error)
                # Only a first try: after any other, the write may have happened under its key.
                if is_first and problem == NOTHING_LISTENS and revive and revive():
                    return self.call(method, path, timeout, idempotency_key, **arguments)
                # requests wraps a failure to connect, and no later one, in MaxRetryError.
                may_have_run |= not isinstance(error.__context__, MaxRetryError)
                continue
            code = _code_of(response) if response.status_code >= 400 else ""
            is_gateway_error = not code and response.status_code in (502, 503, 504)
            # These say nothing about an earlier try, since they precede the look-up of the key.
            is_inconclusive = may_have_run and method != "GET" and response.status_code in (429, 503)
            if not (is_gateway_error or is_inconclusive or code in RETRYABLE_CODES):
                return self._body_of(response)
            may_have_run |= code != "database_unavailable"
            detail = response.json()["detail"] if code else response.text[:200]
            problem = f"It answered {response.status_code}: {detail.removesuffix(OUTCOME_UNKNOWN).strip()}"
        if may_have_run and method != "GET":
            raise OutcomeUnknownError(f"Coral at {self.url} did not confirm the request. {problem}")
        raise Unreachable(error_code, f"Cannot reach Coral at {self.url}. {problem}")

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        # As `auth`, which unlike a plain header is never replaced by an entry in ~/.netrc.
        if self.token:
            request.headers["Authorization"] = f"Bearer {self.token}"
        return request

    def _tries(self) -> Iterator[bool]:
        yield True
        deadline, pause = time.monotonic() + float(home.setting("CORAL_RETRY_SECONDS") or RETRY_SECONDS), 0.05
        while time.monotonic() + pause < deadline:
            time.sleep(pause)
            pause = min(pause * 2, 0.5)
            yield False

    def _describe(self, error: BaseException) -> str:
        """Raises for what no retry can mend."""
        if isinstance(error, requests.exceptions.SSLError):
            raise Unreachable("tls", f"The TLS certificate of {self.url} was not accepted: {error}")
        while cause := error.__cause__ or error.__context__:
            error = cause
        if isinstance(error, OSError) and error.errno in (errno.EPERM, errno.EACCES):
            raise Unreachable(
                "sandboxed",
                "A sandbox denied the connection to Coral. Run coral-board alone, with single-quoted "
                "text and no pipe, redirection or substitution.",
            )
        if isinstance(error, ConnectionRefusedError):
            return NOTHING_LISTENS
        return f"{error}."

    def _body_of(self, response: requests.Response) -> Any:
        if response.status_code < 300 and response.headers.get("Content-Type") == "application/json":
            return response.json()
        if code := _code_of(response):
            raise Refused(code, response.json()["detail"])
        raise Refused(
            "unexpected_reply", f"{self.url} answered {response.status_code}, and not as Coral does."
        )


def _code_of(response: requests.Response) -> str:
    try:
        return response.json()["code"]
    except ValueError, KeyError, TypeError:
        return ""
