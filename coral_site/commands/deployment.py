import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
lazy from django.conf import settings
lazy from django.db import DatabaseError
lazy from filelock import FileLock, Timeout

from coral_board.probes import SERVE_LOCK
from coral_site import service, setup
lazy from agents.models import Agent
lazy from boards.models import Log
lazy from coral_site import backup as backups
lazy from coral_site.workers import THREADS, Background
lazy from core import heartbeat
lazy from core.errors import Refused
lazy from core.queues import TERMINAL, TERMINAL_CALLS


@click.command()
@click.option("--no-terminal", is_flag=True, help="Take no terminal jobs: the agents are on another machine.")
def worker(no_terminal: bool) -> None:
    """Scaled out: run jobs. Start any number."""
    background = _background()
    queues = [queue for queue in THREADS if not (no_terminal and queue in (TERMINAL, TERMINAL_CALLS))]
    background.start_workers(queues)
    click.echo(f"Coral's worker is ready for {', '.join(queues)} jobs.")
    background.run_until_signalled()


@click.command()
def beat() -> None:
    """Scaled out: send the timed sweeps to the workers. Start one."""
    background = _background()
    with _alone("beat.lock", "`coral beat` is already running on this data folder."):
        background.start_beat()
        click.echo("Coral's beat is ready.")
        background.run_until_signalled()


def _background() -> Background:
    setup.load_django()
    if not settings.CORAL_REDIS_URL:
        raise click.ClickException(
            "This needs CORAL_REDIS_URL. Without it, `coral serve` does the same work."
        )
    setup.check_redis()
    setup.migrate()
    setup.monitor_database_file()
    return Background()


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def backup(file: Path, force: bool) -> None:
    """Write a consistent copy of the database to FILE, even while the server runs."""
    if service.lacks_database() and not service.running():
        raise click.ClickException(service.NO_DATABASE)
    setup.load_django()
    if problem := backups.check_live_file():
        raise click.ClickException(f"No backup was written. {problem}")
    if service.lacks_database():
        raise click.ClickException(service.NO_DATABASE)
    # PostgreSQL is read through the models. SQLite is copied as it is, even under an older server.
    if settings.POSTGRESQL:
        setup.migrate()
    file = file.expanduser().resolve()
    if str(file).startswith(str(service.sqlite_file().resolve())):
        raise click.ClickException(f"{file} belongs to the live database. Choose another name.")
    if file.exists() and not force:
        raise click.ClickException(f"{file} exists. Choose another name, or replace it with --force.")
    with _explained(f"Cannot write {file}."):
        backups.back_up(file)
    click.echo(f"Backed up. To restore: coral restore {shlex.quote(str(file))}")


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace the boards and agents that the database has.")
def restore(file: Path, force: bool) -> None:
    """Load a backup into the database that is configured now, be it SQLite or PostgreSQL."""
    setup.load_django()
    running = "Coral is running. Stop it, with its workers and beat, then restore."
    with _alone(SERVE_LOCK, running), _explained(f"Nothing was changed, as {file} cannot be restored."):
        if settings.CORAL_REDIS_URL and (heartbeat.terminal_worker_is_up() or heartbeat.sweeps_are_running()):
            raise click.ClickException(
                f"{running} They count as stopped {heartbeat.FADES_AFTER_SECONDS} s later."
            )
        if not (damage := backups.damage()):
            setup.migrate()
        if not force and (damage or Log.objects.exists() or Agent.objects.exists()):
            raise click.ClickException(
                "The database is not empty. To replace all that it holds, add --force."
            )
        aside = backups.restore(file)
    click.echo(f"Restored {file}." + (f" The old database is kept as {aside}." if aside else ""))


@contextmanager
def _alone(lock_name: str, refusal: str) -> Iterator[None]:
    try:
        held = FileLock(settings.CORAL_DATA_DIR / lock_name).acquire(blocking=False)
    except Timeout:
        raise click.ClickException(refusal) from None
    with held:
        yield


@contextmanager
def _explained(outcome: str) -> Iterator[None]:
    try:
        yield
    except (OSError, DatabaseError, Refused) as error:
        raise click.ClickException(f"{outcome} {getattr(error, 'strerror', None) or error}") from None


COMMANDS = [worker, beat, backup, restore]
