import shlex
from typing import Any

import click

from coral_board import home
from coral_board.command import Number
from coral_board.connection import local_url, segment
from coral_board.errors import Unreachable
from coral_board.probes import serve_lock_is_held
from coral_board.text import counted, local_time
from coral_site import service, setup
from coral_site.commands import operator
from coral_site.commands.serving import open_in_browser
lazy from agents import credentials
lazy from agents.models import Credential
lazy from dashboard.login import login_link

LOOPBACK_ONLY = "Only this machine can reach the server. Serve with --host, or set CORAL_PUBLIC_URL."


@click.command()
@click.option("--rotate", is_flag=True, help="Replace the key, and revoke all logins and login links.")
def token(rotate: bool) -> None:
    """Print the operator's API key."""
    _open_the_servers_database()
    click.echo(credentials.local_key(Credential.Kind.OPERATOR, rotate))


@click.command("open")
@click.option("--print", "only_print", is_flag=True, help="Print the link instead.")
@click.option("--public", is_flag=True, help="Make the link for a browser on another machine.")
def open_dashboard(only_print: bool, public: bool) -> None:
    """Open the dashboard with a fresh one-time login link."""
    # Or the link would lead nowhere, or to whatever has the port.
    if not (public or serve_lock_is_held()):
        raise Unreachable("unreachable", service.NOT_RUNNING)
    _open_the_servers_database()
    link = login_link(_public_url() if public else local_url() or home.DEFAULT_URL)
    if only_print or not open_in_browser(link):
        click.echo(link)


@click.command()
@click.argument("board")
@click.option("--note", default="", help="Whom it is for, to show in --list.")
@click.option("--list", "only_list", is_flag=True, help="List the board's invites instead.")
@click.option("--revoke", type=Number(), metavar="N", help="Revoke invite N, and shut out those who used it.")
def invite(board: str, note: str, only_list: bool, revoke: int | None) -> None:
    """Print a token with which agents on other machines may join BOARD."""
    path = f"board/{segment(board)}/invites"
    if only_list and revoke is not None:
        raise click.UsageError("Give only one of --list and --revoke.")
    if only_list:
        click.echo("\n".join(map(_invite_line, operator.call("GET", path))) or "No invites.")
    elif revoke is not None:
        shut_out = operator.call("DELETE", f"{path}/{revoke}")["shut_out"]
        click.echo(f"Revoked invite #{revoke}. Shut out: {', '.join(shut_out) or 'nobody'}")
    else:
        made, name = operator.call("POST", path, note=note), shlex.quote(board)
        click.echo(made["token"])
        url = _server().get("public_url")
        advice = [
            f"To use it: coral-board join {name} --as ROLE --server {url or local_url()} --token INVITE",
            f"To revoke it: coral invite {name} --revoke {made['id']}",
        ]
        click.echo("\n".join(advice if url else [*advice, LOOPBACK_ONLY]), err=True)


def _invite_line(invite: dict[str, Any]) -> str:
    use = "revoked" if invite["revoked_at"] else counted(invite["guest_count"], "agent")
    return f"#{invite['id']}  {local_time(invite['created_at'])}  {use}  {invite['note']}".rstrip()


def _open_the_servers_database() -> None:
    """A key that was made in an empty one would not work, and would replace the operator's own."""
    if _server() and service.lacks_database():
        raise click.ClickException(service.NO_DATABASE)
    setup.ready()


def _server() -> dict[str, Any]:
    return home.read_json(home.data_dir() / home.SERVER_FILE)


def _public_url() -> str:
    if url := _server().get("public_url"):
        return url
    raise click.ClickException(LOOPBACK_ONLY)


COMMANDS = [token, open_dashboard, invite]
