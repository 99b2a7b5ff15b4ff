"""A data directory that Coral 0.1.0 wrote, by `write_dump.py`."""

import gzip
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from django.db import connection

from agents import credentials
from agents.models import Credential
from tests.support.api import InProcessApi
from tests.support.server import BIN

DUMP = Path(__file__).with_name("coral-0.1.0.sql.gz")
REPOSITORY = "/nonexistent/project"


def read_tables(database):
    """Return the rows of each table, by a query that names the columns that it has now."""
    tables = database.execute(
        """SELECT master.name, group_concat('"' || info.name || '"')
        FROM sqlite_master AS master, pragma_table_info(master.name) AS info
        WHERE master.type = 'table' AND master.name != 'sqlite_sequence' GROUP BY master.name"""
    )
    queries = [f"SELECT {columns} FROM {table}" for table, columns in tables]
    return {query: set(database.execute(query)) for query in queries}


@pytest.fixture
def migrated_database(transactional_db, tmp_path, time_machine):
    """Migrate the dump without changing a stored value, and copy it over the test database."""
    connection.ensure_connection()
    with (
        closing(sqlite3.connect(tmp_path / "coral.sqlite3")) as database,
        closing(sqlite3.connect(":memory:")) as original,
    ):
        database.executescript(gzip.decompress(DUMP.read_bytes()).decode())
        released_rows = read_tables(database)
        environ = {"CORAL_DATA_DIR": str(tmp_path), "HOME": str(tmp_path)}
        subprocess.run([BIN / "coral", "token"], env=environ, check=True, capture_output=True)
        assert [query for query, rows in released_rows.items() if rows - set(database.execute(query))] == []

        connection.connection.backup(original)
        database.backup(connection.connection)
        time_machine.move_to("2027-01-01T12:00:10+00:00")
        yield
        original.backup(connection.connection)


def get_contents(messages):
    return [message["content"] for message in messages]


def test_released_data_is_intact_and_usable_after_migration(migrated_database):
    operator = InProcessApi(credentials.issue(Credential.Kind.OPERATOR))
    dev, qa, lead, reader, writer = (
        InProcessApi(f"dummy-token-{name}") for name in ("dev", "qa", "lead", "reader", "writer")
    )

    # The next hook settles the delivery of QA's two unread messages.
    assert qa.get("board/team/messages/check")["total"] == 2
    qa.post("hooks", headers={"Coral-Receipts": ""}, hook_event_name="PreToolUse")
    assert qa.get("board/team/messages") == []
    assert get_contents(lead.get("board/team/messages")) == ["already read", "@Operator May I deploy?"]

    assert dev.get("board/team/wait")["outcome"] == ""
    assert [alert["text"] for alert in operator.get("alerts")] == ["Dev asks: @Operator May I deploy?"]
    operator.post("board/team/messages", content="Yes", reply_to=2)
    assert (dev.get("board/team/wait")["outcome"], operator.get("alerts")) == ("event", [])

    dev.post("board/team/tasks/2/complete", message="done")
    tasks = lead.get("board/team/tasks")["tasks"]
    assert {task["title"]: (task["status"], task["result"]) for task in tasks} == {
        "finished": ("completed", "List<String>"),
        "claimed": ("completed", "done"),
        "blocked": ("pending", ""),
    }

    pages = [get_contents(reader.get("board/large/messages")) for _ in range(2)]
    expected = [f"{number}{'語' * 87_000}" for number in range(10)]
    assert pages == [expected[:8], expected[8:]]
    writer.post("board/large/subscribe", job_title="0perator")

    def get_subjects(**arguments):
        inbox = qa.get("threads/inbox", working_dir=REPOSITORY, **arguments)
        return [message["subject"] for message in inbox["messages"]]

    assert get_subjects() == ["hello QA"]
    for name in ("bob", "reviewer", "helper"):
        assert get_subjects(as_agent=name) == [f"hello {name}"]
    assert get_subjects(as_agent="claude-42") == get_subjects(as_agent="work") == []
