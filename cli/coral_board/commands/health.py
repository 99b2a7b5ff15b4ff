from collections.abc import Sequence

import click

from coral_board.client import Client
from coral_board.command import Output, command


@command()
@click.argument("words", nargs=-1, metavar="[ack ID]")
def health(client: Client, words: Sequence[str] = ()) -> Output:
    """Show who is stuck, and why. `health ack ID` puts an item away. For the orchestrator."""
    if not words:
        report = client.on_board("GET", "health")
        return Output(report, report["text"])
    if len(words) != 2 or words[0] != "ack":
        raise click.UsageError("Run `coral-board health`, or `coral-board health ack ID`.")
    item = client.on_board("POST", "health/ack", item=words[1])
    return Output(item, f"Acknowledged {item['id']}")


@command()
@click.argument("agent", nargs=-1, required=True)
@click.option("--lines", type=click.IntRange(1, 500), default=30, help="Print this many.")
def peek(client: Client, agent: Sequence[str], lines: int = 30) -> Output:
    """Print the end of a teammate's terminal. For the orchestrator."""
    seen = client.on_board("GET", "peek", agent=" ".join(agent), lines=lines)
    # The bar keeps what is on that screen from passing for Coral's own words.
    screen = (f"| {line}".rstrip() for line in seen["lines"])
    return Output(seen, "\n".join([f"{seen['agent']} ({seen['state'].replace('_', ' ')}):", *screen]))
