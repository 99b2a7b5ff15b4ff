"""Joining and leaving a board on a server that is not ours."""

import hmac
import re
from contextlib import suppress
from typing import Any

from coral_board.client import Client
from coral_board.connection import Connection, address, local_url, segment
from coral_board.errors import Refused, Unreachable

# A server's codes for a token that it will never take again, and for an agent that has left.
SHUT_OUT = ("token_revoked", "token_unknown")
LEFT = ("not_subscribed", "no_such_board")
NOT_WOKEN = "Nothing will wake you for this board: use `coral-board wait` or `read`."


def join(client: Client, project: str, invite: str | None, **subscription: Any) -> dict[str, Any]:
    """Subscribe with the token that we hold there, or else with one that the invite makes good."""
    if invite and not re.fullmatch(r"[!-~]+", invite := invite.strip()):
        raise Refused("bad_invite", "That is no invite. Give what `coral invite BOARD` printed.")
    url = client.connection.url = _server_to_join(client)
    path = f"board/{segment(project)}"
    if not invite or "remote_token" in client.identity.state:
        try:
            member = client.call("POST", f"{path}/subscribe", **subscription)
        except Refused as refusal:
            if refusal.code not in SHUT_OUT:
                raise
            if not invite:
                way_out = "Join with a new invite, or run: coral-board leave"
                raise Refused(refusal.code, f"Your access to {url} has ended. {way_out}") from None
        else:
            client.remember_board(member["project"], member["job_title"])
            return member
    # The same for each use of this invite, so that coming back keeps our place. It gives our own token away
    # no more than a hash would.
    secret = hmac.new(client.identity.state["token"].encode(), f"{address(url)} {invite}".encode(), "sha256")
    token = f"coral_{secret.hexdigest()}"
    Connection(url, invite).call("POST", f"{path}/guests", session_id=client.identity.session_id, token=token)
    member = Connection(url, token).call("POST", f"{path}/subscribe", **subscription)
    client.remember_board(member["project"], member["job_title"])
    client.identity.remember(remote_token=token)
    return member


def _server_to_join(client: Client) -> str:
    """Spelled as it was when we joined, since our token there is kept under that spelling."""
    state, url = client.identity.state, client.connection.url
    if "project" not in state:
        return url
    # The other server cannot know of a board that we are on elsewhere.
    if address(state["server_url"]) != address(url):
        raise Refused(
            "already_subscribed",
            f"You are on '{state['project']}', and can be on only one board. Run: coral-board leave",
        )
    return state["server_url"]


def register(client: Client) -> list[str]:
    """Have our own server wake us for the board. Returns notes for the caller."""
    state = client.identity.state
    if "remote_token" not in state:
        return [f"You joined with no invite. {NOT_WOKEN}"]
    if not local_url():
        return [f"No Coral server has run on this machine. {NOT_WOKEN}"]
    board = {name: state[name] for name in ("project", "job_title")}
    try:
        _at_home(client, "POST", remote_server=state["server_url"], token=state["remote_token"], **board)
    except Refused as refusal:
        return [f"{refusal.message} {NOT_WOKEN} To mend that, join again."]
    return []


def leave(client: Client, force: bool) -> None:
    """A board that has shut us out, or is gone, can be left all the same."""
    try:
        client.on_board("DELETE", "subscribe")
    except Unreachable as refusal:
        if not force:
            raise Unreachable(
                refusal.code, f"{refusal.message} To leave all the same, add --force."
            ) from None
    except Refused as refusal:
        if not force and refusal.code not in (*SHUT_OUT, *LEFT):
            raise
    if local_url() and "remote_token" in client.identity.state:
        # If it is away, it learns from the board's server that we have left.
        with suppress(Refused):
            _at_home(client, "DELETE")


def _at_home(client: Client, method: str, **arguments: Any) -> None:
    # Not `client.home`, which follows --server.
    client.call(method, "board/remotes", via=Connection(local_url()), **arguments)
