"""A backup is a SQLite file, whichever database it came from, and can be restored into either kind."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management.color import no_style
from django.db import DatabaseError, OperationalError, connection, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper as Database
from django.db.migrations.executor import MigrationExecutor
from django.db.models import AutoField, Model
from django.utils import timezone

from agents.models import Credential
from coral_board import home
from coral_site.service import running, sqlite_file
from core.database_file import get_file_identity
from core.errors import Invalid

ALIAS = "backup"
BATCH = 500


def check_live_file() -> str:
    """Return an error message if the running server's SQLite file is not the one in the data directory.

    Call this before the first query. Opening a replaced file would apply the old file's WAL to it.
    """
    expected_identity = home.read_json(home.data_dir() / home.SERVER_FILE).get("database_identity")
    if not expected_identity or not running():
        return ""
    with suppress(FileNotFoundError), sqlite_file().open("rb") as file:
        if get_file_identity(sqlite_file().resolve(), file.fileno()) == expected_identity:
            return ""
    return (
        f"The database file {sqlite_file()} or its WAL was deleted or replaced while Coral was running. "
        "`coral ps` shows where the server saved its data, and how to restore that."
    )


def back_up(path: Path) -> None:
    """One moment's data, taken without holding up a writer. The file appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".coral-backup-") as folder:
        draft = Path(folder) / "draft"
        draft.touch(0o600)
        _write_snapshot(draft)
        home.sync_path(draft)
        draft.replace(path)
    home.sync_path(path.parent)


def _write_snapshot(path: Path) -> None:
    if connection.vendor == "sqlite":
        if Credential._meta.db_table not in connection.introspection.table_names():
            raise Invalid("not_a_database", f"{sqlite_file()} has none of Coral's tables.")
        connection.cursor().execute("VACUUM INTO %s", [str(path)])
    else:
        with _opened(path) as target, transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            _migrate(target)
            _copy(connection, target)


def restore(path: Path) -> Path | None:
    """Replace all data with the backup's, in one transaction. An older release's is migrated on the way.

    Returns the new name of a SQLite file that it has set aside.
    """
    with tempfile.TemporaryDirectory() as folder, _opened(_copy_into(folder, path)) as source:
        loader = MigrationExecutor(source).loader
        if not any(app == "boards" for app, _ in loader.applied_migrations):
            raise Invalid("not_a_backup", "It is not a file that `coral backup` wrote.")
        if not loader.applied_migrations.keys() <= loader.graph.nodes.keys():
            raise Invalid("newer_backup", "It comes from a newer release of Coral. Upgrade first.")
        _migrate(source)
        aside = None
        if damage():
            connection.close()
            aside = _set_sqlite_aside("damaged")
            _migrate(connection)
        _keep_revocations()
        _copy(source, connection)
    # Lest a process that lacks CORAL_DATABASE_URL serve the old data.
    return aside if connection.vendor == "sqlite" else _set_sqlite_aside("before-postgresql")


def _keep_revocations() -> None:
    """Going back in time must not let back in whoever has been shut out since."""
    for digest, at in Credential.objects.exclude(revoked_at=None).values_list("digest", "revoked_at"):
        Credential.objects.using(ALIAS).filter(digest=digest, revoked_at=None).update(revoked_at=at)
    # Rotating the operator's key also ended every login that the backup holds.
    if not Credential.objects.using(ALIAS).filter(kind=Credential.Kind.OPERATOR, revoked_at=None).exists():
        Session.objects.using(ALIAS).all().delete()


def damage() -> str:
    """What SQLite finds wrong with the database, if anything."""
    if connection.vendor != "sqlite":
        return ""
    try:
        verdict = connection.cursor().execute("PRAGMA quick_check(1)").fetchone()[0]
    except OperationalError:
        # Locked or out of reach, which is no damage.
        raise
    except DatabaseError as error:
        verdict = str(error)
    return "" if verdict == "ok" else verdict


def _copy_into(folder: str, path: Path) -> Path:
    # A server's own file, unlike a backup, has its latest changes in a log beside it.
    with suppress(FileNotFoundError):
        shutil.copyfile(f"{path}-wal", f"{folder}/copy-wal")
    return Path(shutil.copyfile(path, f"{folder}/copy"))


def _set_sqlite_aside(label: str) -> Path | None:
    if not (old := sqlite_file()).exists():
        return None
    aside = old.with_name(f"{label}-{timezone.now():%Y%m%d-%H%M%S}.sqlite3")
    for part in list(old.parent.glob(f"{old.name}*")):
        part.rename(aside.with_name(part.name.replace(old.name, aside.name)))
    return aside


@contextmanager
def _opened(path: Path) -> Iterator[Database]:
    described = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[ALIAS] = connections.configure_settings(described)["default"]
    try:
        yield connections[ALIAS]
    finally:
        connections[ALIAS].close()
        del connections[ALIAS], connections.settings[ALIAS]


def _migrate(database: Database) -> None:
    # Not the `migrate` command, whose signal would have apps add their first rows to the live database.
    executor = MigrationExecutor(database)
    executor.migrate(executor.loader.graph.leaf_nodes())


def _copy(source: Database, target: Database) -> None:
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    with transaction.atomic(target.alias):
        target.ops.execute_sql_flush(
            target.ops.sql_flush(no_style(), [model._meta.db_table for model in models])
        )
        for model in models:
            _copy_rows(model, source, target)
            if isinstance(model._meta.pk, AutoField):
                _set_last_id(model, target, _last_id(model, source))


def _copy_rows(model: type[Model], source: Database, target: Database) -> None:
    """In SQL, as `bulk_create` refuses inherited models and `loaddata` cuts times to milliseconds."""
    fields, quote = model._meta.local_concrete_fields, target.ops.quote_name
    columns, slots = ", ".join(quote(str(field.column)) for field in fields), ", ".join(["%s"] * len(fields))
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({slots})"
    stored = (
        model._base_manager.using(source.alias).order_by().values_list(*(field.attname for field in fields))
    )
    rows = (
        [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)]
        for row in stored.iterator(BATCH)
    )
    with target.cursor() as cursor:
        while batch := list(islice(rows, BATCH)):
            cursor.executemany(insert, batch)


def _last_id(model: type[Model], database: Database) -> int:
    """Not the highest that is left: a message given a deleted one's id could be born behind a cursor."""
    query = {
        "sqlite": "SELECT max(seq) FROM sqlite_sequence WHERE name = %s",
        "postgresql": "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id')::regclass)",
    }
    with database.cursor() as cursor:
        cursor.execute(query[database.vendor], [model._meta.db_table])
        return cursor.fetchone()[0] or 0


def _set_last_id(model: type[Model], database: Database, last_id: int) -> None:
    table = model._meta.db_table
    # Never back, either: other servers and agents may remember ids from after the backup.
    if last_id <= _last_id(model, database):
        return
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last_id])
