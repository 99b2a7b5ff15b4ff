import shutil
import sys

import click

from benchmarks.soak import Plan, soak
from tests.support.server import Coral


@click.command()
@click.option("--seed", default=1)
@click.option("--agents", default=30)
@click.option("--kills", default=100)
@click.option("--messages", default=50_000)
def main(**plan: int) -> None:
    """Spread the kills evenly over the messages. Exits 1 unless every count of harm is zero."""
    coral = Coral()
    try:
        done, harm = soak(coral, Plan(**plan))
        if any(harm.values()):
            kept = shutil.copytree(coral.folder, f"{coral.folder}-harm", True, shutil.ignore_patterns("tmux"))
            click.echo(f"The database and the logs are kept in {kept}")
    finally:
        coral.close()
    for name, count in done.items():
        click.echo(f"{count:>8,}  {name}")
    for name, cases in harm.items():
        click.echo(f"{len(cases):>8,}  {name} {cases[:5] or ''}")
    sys.exit(any(harm.values()))


main()
