import sys
from importlib.util import find_spec

import click

from coral_board.command import shared_options
lazy from coral_board.mcp_server import serve


@click.command(params=shared_options())
@click.pass_context
def mcp(context: click.Context) -> None:
    """Serve threads, the board and tasks as MCP tools, on stdin and stdout."""
    if not find_spec("mcp"):
        raise click.ClickException("The MCP SDK is not installed. Install Coral again with its [mcp] extra.")
    # The SDK and its libraries register things as they are imported.
    sys.set_lazy_imports("normal")
    serve(context.meta.get("server"))
