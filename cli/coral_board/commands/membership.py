from typing import Any

import click

from coral_board import allowance, home, remote
from coral_board.client import Client
from coral_board.command import Output, command
from coral_board.connection import is_local, segment
from coral_board.output import Confirmation
from coral_board.text import counted


@command()
@click.argument("project")
@click.option("--as", "role", required=True, help="Your role on the board.")
@click.option("--webhook", metavar="URL", help="Also have each message posted here.")
@click.option("--receive-mode", type=click.Choice(["all", "mentions", "none"]), help="What wakes you.")
@click.option("--token", metavar="INVITE", help="From `coral invite`, for a board on another --server.")
def join(
    client: Client,
    project: str,
    role: str,
    webhook: str | None = None,
    receive_mode: str | None = None,
    token: str | None = None,
) -> Output:
    """Join a board, creating it if need be."""
    subscription: dict[str, Any] = {"job_title": role, "webhook_url": webhook, "receive_mode": receive_mode}
    notes = []
    if token and not (client.server or home.setting("CORAL_URL") or client.identity.state.get("remote")):
        raise click.UsageError("An invite is for another server's board. Name that server with --server URL.")
    if webhook:
        allowance.check_address(client.identity, webhook, "Ask the operator to set that webhook.")
    if is_local(client.connection.url):
        member = client.call("POST", f"board/{segment(project)}/subscribe", **subscription)
        client.remember_board(member["project"], member["job_title"])
    else:
        member = remote.join(client, project, token, **subscription)
        notes += remote.register(client)
    if webhook:
        notes.append(f"Webhooks are signed with {client.on_board('GET', 'webhook')['secret']}")
    text = f"Joined '{member['project']}' as '{member['job_title']}' (session: {member['session_id']})"
    return Output(member, text, notes)


@command()
@click.option("--force", is_flag=True, help="Leave a remote board even if its server does not answer.")
def leave(client: Client, force: bool = False) -> Output:
    """Leave your board. If you come back, you read on from where you were."""
    if client.identity.state.get("remote"):
        remote.leave(client, force)
    else:
        client.on_board("DELETE", "subscribe")
    board = client.board
    client.remember_board(None)
    return Output({"ok": True}, f"Left '{board}'")


@command()
@click.option("--force", is_flag=True, help="Refused: only the operator may end a running team.")
def delete(client: Client, force: bool = False) -> Output:
    """Delete your board and all its messages."""
    # Not through `on_board`, which would follow a move to another board and delete that one.
    board = client.board
    reply = client.call("DELETE", f"board/{segment(board)}", force=force)
    client.remember_board(None)
    return Output(reply, f"Deleted project '{board}'")


@command()
def subscribers(client: Client) -> Output:
    """List who is on your board."""
    members = client.on_board("GET", "subscribers")
    me = client.identity.session_id
    if "remote_token" in client.identity.state:
        # Another server gives us another id if ours is taken there.
        me = client.call("GET", "sessions/me")["session_id"]
    lines = [
        f"  {member['job_title']} ({member['session_id']})" + " (you)" * (member["session_id"] == me)
        for member in members
    ]
    return Output(members, "\n".join(lines))


@command()
def projects(client: Client) -> Output:
    """List the boards. Yours has a *."""
    boards = client.call("GET", "board/projects")
    lines = [
        f"  {board['project']}  ({counted(board['subscriber_count'], 'subscriber')}, "
        f"{counted(board['message_count'], 'message')})"
        + " *"
        * (board["project"] == client.identity.state.get("project"))
        for board in boards
    ]
    return Output(boards, "\n".join(lines) or "No boards.")


@command()
def status(client: Client) -> Output:
    """Who you are, your teammates, and what is waiting for you."""
    briefing = client.call("POST", "sessions/me/briefing", peek=True)
    ticket = briefing.pop("ticket", None)
    return Output(
        briefing,
        "\n\n".join(filter(None, [briefing["text"], briefing["details"]])),
        confirmation=Confirmation("POST", "sessions/me/briefing/confirm", {"ticket": ticket})
        if ticket
        else None,
    )
