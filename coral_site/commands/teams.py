import json
import os
import tomllib
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

import click

from coral_board.command import TEXT_FILE, read_text
from coral_board.connection import segment
from coral_board.errors import Refused
from coral_site.commands.operator import call, find_agent
from core.text import span

MAX_TEAM_FILE_BYTES = 16 * 1024 * 1024
TEAM_KEYS = {"board_name", "working_dir", "agent_type", "flags", "worktree", "agents"}


@click.command()
@click.argument("file", type=TEXT_FILE, metavar="TEAM.toml")
def launch(file: IO[str]) -> None:
    """Launch the team that a file describes."""
    try:
        team = tomllib.loads(read_text(file, MAX_TEAM_FILE_BYTES))
        json.dumps(team, allow_nan=False)
    except (ValueError, TypeError) as error:
        raise Refused("bad_team_file", f"{file.name} is not a team file: {error}.") from None
    if unknown := team.keys() - TEAM_KEYS:
        raise Refused("unknown_key", f"{min(unknown)}: No such key. Use {', '.join(sorted(TEAM_KEYS))}.")
    if isinstance(folder := team.get("working_dir", "."), str):
        team["working_dir"] = str(Path(file.name).absolute().parent / os.path.expanduser(folder))  # noqa: PTH111
    launched = call("POST", "sessions/launch-team", **team)
    click.echo(f"Launched on '{launched['board']}':")
    for agent in launched["agents"]:
        click.echo(f"  {agent['name']} ({agent['session_id']})")


@click.command()
@click.argument("board")
@click.argument("file", type=click.File("w", encoding="utf-8", lazy=True), default="-")
def save(board: str, file: IO[str]) -> None:
    """Write a running team as a file for `coral launch`."""
    text = call("GET", f"sessions/live/team/{segment(board)}")["toml"]
    file.write(text)


@click.command()
@click.option("--json", "as_json", is_flag=True)
def ps(as_json: bool) -> None:
    """List the agents and their states."""
    agents = call("GET", "sessions/live")
    if as_json or not agents:
        click.echo(json.dumps(agents) if as_json else "No agents.")
        return
    rows = [("BOARD", "AGENT", "STATE", "FOR", "SESSION", "WHY"), *map(_row, agents)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def _row(agent: dict[str, Any]) -> tuple[str, ...]:
    age = span(datetime.now(UTC) - datetime.fromisoformat(agent["state_since"]))
    why = f"mail is held: {agent['held_reason']}" if agent["held_reason"] else agent["evidence"]
    return agent["board"] or "-", agent["name"] or "-", agent["state"], age, agent["session_id"], why


@click.command()
@click.argument("agent")
def attach(agent: str) -> None:
    """Attach to an agent's terminal. Ctrl-b d detaches."""
    found = find_agent(agent)
    if not found["pane"] or found["state"] == "asleep":
        raise Refused("no_terminal", f"'{agent}' has no terminal: it is {found['state']}.")
    is_launched = found["session_id"].startswith(f"{found['agent_type']}-")
    target = f"={found['session_id']}" if is_launched else found["pane"]
    # tmux refuses to attach from inside another tmux, unless it cannot tell.
    os.environ.pop("TMUX", None)
    os.execvp("tmux", ["tmux", "-S", found["tmux_socket"], "attach-session", "-t", target])


@click.command()
@click.argument("board")
@click.argument("role")
@click.option("--prompt", help="Default: the preset of that name.")
@click.option("--agent-type", help="Default: the team's.")
def add(board: str, role: str, prompt: str | None, agent_type: str | None) -> None:
    """Add an agent to a running team."""
    path = f"sessions/live/team/{segment(board)}/agents"
    agent = call("POST", path, name=role, prompt=prompt, agent_type=agent_type)
    click.echo(f"Launched {agent['name']} ({agent['session_id']})")


def _agent_or_team(command: Callable[..., None]) -> click.Command:
    with_team = click.option("--team", metavar="BOARD", help="The whole team on this board.")(command)
    return click.command()(click.argument("agent", required=False)(with_team))


def _path_of(agent: str | None, team: str | None) -> str:
    if bool(agent) == bool(team):
        raise click.UsageError("Name an agent, or a board with --team.")
    return f"sessions/live/{segment(find_agent(agent)['session_id']) if agent else f'team/{segment(team)}'}"


@_agent_or_team
def sleep(agent: str | None, team: str | None) -> None:
    """Stop an agent or a team, keeping conversations and mail."""
    call("POST", f"{_path_of(agent, team)}/sleep")


@_agent_or_team
def wake(agent: str | None, team: str | None) -> None:
    """Start an agent or a team that is asleep or offline."""
    call("POST", f"{_path_of(agent, team)}/wake")


@click.command()
@click.argument("agent")
@click.option("--fresh", is_flag=True, help="Begin a new conversation.")
def restart(agent: str, fresh: bool) -> None:
    """Stop an agent and start it again."""
    call("POST", f"{_path_of(agent, None)}/restart", fresh=fresh)


@_agent_or_team
def end(agent: str | None, team: str | None) -> None:
    """End an agent or a team for good. The board stays."""
    for note in call("DELETE", _path_of(agent, team))["kept_worktrees"]:
        click.echo(note)


COMMANDS = [launch, save, ps, attach, add, sleep, wake, restart, end]
