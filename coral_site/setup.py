"""Getting Django and the database ready, for any `coral` subcommand that needs them."""

import gc
import os

import click
lazy import django
lazy from django.conf import settings
lazy from django.core.exceptions import ImproperlyConfigured
lazy from django.core.management import call_command
lazy from django.db import DatabaseError, connection
lazy from django.db.migrations.executor import MigrationExecutor
lazy from filelock import FileLock
lazy from redis import Redis, RedisError

lazy from core.database_file import monitor


def load_django() -> None:
    # Not setdefault: a developer's shell may name the settings of a project of their own.
    os.environ["DJANGO_SETTINGS_MODULE"] = "coral_site.settings"
    # Importing makes much that lasts and little garbage, so collecting would only slow the start.
    gc.disable()
    try:
        django.setup()
    except OSError as error:
        raise click.ClickException(f"Cannot use the data folder (CORAL_DATA_DIR): {error}") from None
    except ImproperlyConfigured as error:
        raise click.ClickException(str(error)) from None
    gc.freeze()
    gc.enable()


def check_redis() -> None:
    """At start-up only, where a wrong address is likelier than an outage. Later ones are waited out."""
    if settings.CORAL_REDIS_URL:
        try:
            Redis.from_url(settings.CORAL_REDIS_URL, **settings.REDIS_OPTIONS).ping()
        except (RedisError, ValueError) as error:
            raise click.ClickException(f"Cannot use Redis (CORAL_REDIS_URL): {error}") from None


def migrate() -> None:
    try:
        with FileLock(settings.CORAL_DATA_DIR / "migrate.lock"):
            executor = MigrationExecutor(connection)
            # `migrate` takes most of a second even with nothing to do.
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, skip_checks=True)
    except DatabaseError as error:
        raise click.ClickException(f"Cannot open the database: {error}") from None


def monitor_database_file() -> None:
    """Start checking that the SQLite file stays in place. Call this in a long-running process."""
    if connection.vendor == "sqlite":
        monitor.start(connection.settings_dict["NAME"])


def ready() -> None:
    load_django()
    migrate()
