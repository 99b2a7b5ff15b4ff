"""The running server, as the operator's commands reach it."""

from typing import Any

import click

from coral_board import home
from coral_board.connection import Connection, local_url
from coral_board.errors import Refused, Unreachable
from coral_board.pending_writes import call_once

LAUNCH_SECONDS = 200


def call(method: str, path: str, /, **arguments: Any) -> Any:
    key_file = home.data_dir() / home.OPERATOR_KEY
    if not (url := local_url()) or not key_file.exists():
        raise Unreachable(
            "unreachable", f"No server has run on {home.data_dir()}. Start one with `coral serve`."
        )
    connection = Connection(url, key_file.read_text().strip())
    arguments = {"timeout": LAUNCH_SECONDS, **arguments}
    return call_once(connection, method, path, arguments, lambda note: click.echo(note, err=True))


def find_agent(name: str) -> dict[str, Any]:
    """By session id or the start of one, by role, or by BOARD/ROLE."""
    agents, wanted = call("GET", "sessions/live"), name.casefold()
    matches = (
        [agent for agent in agents if agent["session_id"] == name]
        or [agent for agent in agents if wanted in (agent["name"].casefold(), _full_name(agent).casefold())]
        or [agent for agent in agents if agent["session_id"].startswith(name)]
    )
    if len(matches) == 1:
        return matches[0]
    if not matches:
        raise Refused("no_such_agent", f"No agent is called '{name}'. `coral ps` lists them.")
    candidates = ", ".join(f"{_full_name(agent)} ({agent['session_id']})" for agent in matches)
    raise Refused("ambiguous", f"'{name}' could be any of: {candidates}.")


def _full_name(agent: dict[str, Any]) -> str:
    return f"{agent['board']}/{agent['name']}"
