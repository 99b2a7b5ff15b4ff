"""The calling agent's connection to its server. Commands and MCP tools all go through this."""

from functools import cached_property, partial
from typing import Any

from coral_board import allowance, home
from coral_board.connection import Connection, address, is_local, local_url, segment
from coral_board.destination import Destination
from coral_board.errors import Refused
from coral_board.identity import Identity, identify
lazy from coral_board.autostart import start_if_down
lazy from coral_board.pending_writes import call_once

NOT_JOINED = "You are on no board. Run: coral-board join BOARD --as 'Role'"


class Client:
    def __init__(self, server: str | None = None) -> None:
        self.server = server
        self.destination = Destination()
        # Set from another thread, it is Ctrl-C for the command that uses this client.
        self.interrupted = False
        # Notes about the requests that were sent, which are printed with the command's own.
        self.notes: list[str] = []
        self._has_looked_for_server = False

    @cached_property
    def identity(self) -> Identity:
        return identify()

    @cached_property
    def home(self) -> Connection:
        """The server that knows this agent's terminal and threads."""
        known = (local_url(), home.setting("CORAL_URL"), self.identity.state.get("server_url"))
        if self.server and address(self.server) not in [address(url) for url in known if url]:
            way_out = "Put CORAL_URL=… before the command instead, so that your user is asked."
            allowance.check_address(self.identity, self.server, way_out)
        return Connection(self.server or home.setting("CORAL_URL") or local_url() or home.DEFAULT_URL)

    @cached_property
    def connection(self) -> Connection:
        """The server of this agent's board."""
        state = self.identity.state
        # A board on our own server is wherever that server now listens.
        joined = state.get("server_url") if state.get("remote") else state.get("project") and local_url()
        return Connection(joined) if joined and not self.server else self.home

    def call(self, method: str, path: str, /, via: Connection | None = None, **arguments: Any) -> Any:
        """Call /api/PATH as this agent, which is enrolled on the way if its own server does not know it."""
        connection, state = via or self.connection, self.identity.state
        if self.interrupted:
            self.interrupted = False
            raise KeyboardInterrupt
        if not self.identity.is_launched:
            self._look_for_server(connection)
        if not is_local(connection.url):
            is_issuer = "remote_token" in state and address(state["server_url"]) == address(connection.url)
            connection.token = state["remote_token"] if is_issuer else ""
            session_id = None if is_issuer else self.identity.session_id
            return self._send(connection, method, path, {"session_id": session_id, **arguments})
        connection.token = state["token"]
        try:
            return self._send(connection, method, path, arguments)
        except Refused as refusal:
            if refusal.code != "token_unknown" or self.identity.is_launched:
                raise
        self._enrol(connection.url)
        return self._send(connection, method, path, arguments)

    def on_board(self, method: str, path: str = "", **arguments: Any) -> Any:
        """Call /api/board/BOARD/PATH."""
        try:
            return self.call(method, f"board/{segment(self.board)}/{path}".rstrip("/"), **arguments)
        except Refused as refusal:
            # The operator may have moved us, or deleted the board.
            if refusal.code not in ("not_subscribed", "no_such_board") or not self._learn_board():
                raise
        return self.on_board(method, path, **arguments)

    @property
    def board(self) -> str:
        if "project" not in self.identity.state:
            self._learn_board()
        if board := self.identity.state.get("project"):
            return board
        raise Refused("not_subscribed", NOT_JOINED)

    def remember_board(self, project: str | None, job_title: str | None = None) -> None:
        url = self.connection.url if project else None
        remote = bool(url and not is_local(url)) or None
        remote_token = (
            self.identity.state.get("remote_token") if url == self.identity.state.get("server_url") else None
        )
        self.identity.remember(
            project=project, job_title=job_title, server_url=url, remote=remote, remote_token=remote_token
        )

    def _send(self, connection: Connection, method: str, path: str, arguments: dict[str, Any]) -> Any:
        return call_once(connection, method, path, arguments, self.notes.append, lambda: self.interrupted)

    def _learn_board(self) -> bool:
        """Ask our own server which board we are on. Returns whether that was news."""
        if self.identity.state.get("remote") or (local_url() and not is_local(self.connection.url)):
            return False
        known, me = self.identity.state.get("project"), self.call("GET", "sessions/me")
        self.remember_board(me["project"], me["job_title"])
        return me["project"] != known

    def _look_for_server(self, connection: Connection) -> None:
        """Only at a command's first call, so that a long wait does not undo the operator's `coral stop`."""
        own = home.setting("CORAL_URL") or local_url() or home.DEFAULT_URL
        if self._has_looked_for_server or address(connection.url) != address(own):
            return
        self._has_looked_for_server = True
        if is_local(own):
            connection.revive = partial(start_if_down, own)
        else:
            # Before the call, which carries a token only once the address is known to be our server's.
            start_if_down(own)

    def _enrol(self, url: str) -> None:
        state = self.identity.state
        key = (home.data_dir() / home.ENROL_KEY).read_text().strip()
        Connection(url, key).call(
            "POST",
            "agents/enrol",
            session_id=self.identity.session_id,
            token=state["token"],
            **state["enrolment"],
        )
