import os
import sys
import webbrowser
from collections.abc import Callable
from typing import Any

import click

from coral_site import setup
lazy from coral_site import demo as demo_team
lazy from coral_site.server import CoralServer
lazy from core.errors import Refused
lazy from dashboard.login import login_link

PEM_FILE = click.Path(exists=True, dir_okay=False)


def serve_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--host", default="127.0.0.1", show_default=True),
        click.option("--port", type=click.IntRange(0, 65535), default=8420, show_default=True),
        click.option("--no-browser", is_flag=True, help="Print the login link without opening it."),
        click.option("--trust-local", is_flag=True, help="Let local clients with no token use the boards."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@serve_options
@click.option("--tls-cert", type=PEM_FILE, help="Serve HTTPS with this certificate chain.")
@click.option("--tls-key", type=PEM_FILE, help="Its key, if that is in a file of its own.")
def serve(tls_cert: str | None, tls_key: str | None, **options: Any) -> None:
    """Run the server in the foreground. Agents keep running when it stops."""
    files = {"CORAL_TLS_CERT": tls_cert, "CORAL_TLS_KEY": tls_key}
    os.environ.update({name: path for name, path in files.items() if path})
    _serve(**options)


@click.command()
@serve_options
def demo(**options: Any) -> None:
    """Serve, and launch a team of scripted agents. It needs no model account."""
    _serve(**options, with_demo=True)


def _serve(host: str, port: int, no_browser: bool, trust_local: bool, with_demo: bool = False) -> None:
    if trust_local:
        os.environ["CORAL_TRUST_LOCAL"] = "1"
    setup.load_django()
    setup.check_redis()

    def when_ready(urls: dict[str, str]) -> None:
        link = login_link(urls["url"])
        click.echo(f"Coral is serving at {' and '.join(urls.values())}\nLog in (the link works once): {link}")
        if urls.get("public_url", "").startswith("http:"):
            click.echo("Without TLS, whoever can watch this network can read tokens and messages.", err=True)
        if with_demo:
            try:
                click.echo(demo_team.start())
            except Refused as refusal:
                click.echo(f"The demo could not start. {refusal}", err=True)
        if not no_browser:
            open_in_browser(link)

    with CoralServer(host, port, when_ready) as server:
        server.run()
        if with_demo:
            demo_team.stop()


def open_in_browser(link: str) -> bool:
    # With no desktop, a text browser would take over the terminal and use up the link.
    has_desktop = sys.platform == "darwin" or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    return has_desktop and webbrowser.open(link)


COMMANDS = [serve, demo]
