import json
from collections import Counter

import click

from coral_board import home
from coral_board.errors import Unreachable
from coral_site import service, setup
lazy from coral_site.doctor import findings

COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}
as_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), help="[default: the last one used, or 8420]")
@click.option("--no-browser", is_flag=True, help="Print the login link without opening it.")
@click.option("--trust-local", is_flag=True, help="Let local clients with no token use the boards.")
def start(host: str, port: int | None, no_browser: bool, trust_local: bool) -> None:
    """Run the server in the background, unless it is running already."""
    options = ["--host", host, "--port", str(service.usual_port() if port is None else port)]
    server, printed = service.start(options + ["--no-browser"] * no_browser + ["--trust-local"] * trust_local)
    click.echo(printed or f"Coral is already running at {server.url} (pid {server.process.pid}).")


@click.command()
def stop() -> None:
    """Stop the server. Agents keep running."""
    click.echo("Stopped Coral. Agents keep running." if service.stop() else "Coral is not running.")


@click.command()
@as_json_option
def status(as_json: bool) -> None:
    """Say whether the server runs. The exit code is 3 if it does not."""
    facts = {"running": False, "data_dir": str(home.data_dir())}
    if not (server := service.running()):
        click.echo(json.dumps(facts) if as_json else service.NOT_RUNNING)
        raise SystemExit(Unreachable.exit_code)
    states = Counter(agent["state"] for agent in server.agents())
    if as_json:
        facts |= {"running": True, "url": server.url, "pid": server.process.pid, "agents": states}
        click.echo(json.dumps(facts))
        return
    agents = ", ".join(f"{count} {state.replace('_', ' ')}" for state, count in states.most_common())
    click.echo(f"Coral is running at {server.url} (pid {server.process.pid}).")
    click.echo(f"Data: {home.data_dir()}\nAgents: {agents or 'none'}")


@click.command()
@as_json_option
def doctor(as_json: bool) -> None:
    """Check tmux, the agent CLIs, the database, the port and the workers, and name each fix."""
    setup.load_django()
    found = list(findings())
    if as_json:
        click.echo(json.dumps([finding._asdict() for finding in found]))
    for verdict, check, text in () if as_json else found:
        click.echo(f"{click.style(f'{verdict:8}', fg=COLOURS[verdict])} {check}: {text}")
    if any(finding.verdict == "problem" for finding in found):
        raise SystemExit(1)


COMMANDS = [start, stop, status, doctor]
