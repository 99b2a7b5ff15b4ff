import click

from coral_board.client import Client
from coral_board.command import command
from coral_board.output import Page, get_next_page


@command()
@click.argument("page_id", metavar="ID")
def more(client: Client, page_id: str) -> Page:
    """Print the next page of an output that was too long for your CLI."""
    return get_next_page(client, page_id)
