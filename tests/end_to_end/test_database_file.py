"""What a real server does with its SQLite file at shutdown, and when the file is deleted or replaced."""

import shutil
import signal
import sqlite3
from contextlib import closing

import pytest


def read_messages(database_path):
    with closing(sqlite3.connect(database_path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
        return [content for (content,) in database.execute("SELECT content FROM boards_message ORDER BY id")]


@pytest.fixture
def server(coral):
    coral.api.post("board/team/subscribe", session_id="one", job_title="One")
    coral.post("first")
    return coral


def test_clean_stop_merges_wal_into_database_file(server, tmp_path):
    assert server.stop(signal.SIGTERM) == 0
    assert not any(path.stat().st_size for path in server.data.glob("*-wal"))
    assert read_messages(shutil.copy(server.data / "coral.sqlite3", tmp_path)) == ["first"]


@pytest.mark.parametrize("file_name", ["coral.sqlite3", "coral.sqlite3-wal"])
def test_deleted_file_stops_posts_and_backups_and_data_is_recovered(server, tmp_path, file_name):
    # A job that has just started may open a new, empty file.
    server.expects_tracebacks = True
    (server.data / file_name).unlink()

    error = server.post("second", expect=503)
    assert error["code"] == "database_file_lost"
    [recovery_path] = server.data.glob("recovered-*.sqlite3")
    assert str(recovery_path) in error["detail"]
    assert read_messages(recovery_path) == ["first"]
    assert "deleted or replaced" in server.coral("backup", tmp_path / "backup", expect=1).stderr
    assert not (tmp_path / "backup").exists()
    assert server.stop(signal.SIGTERM) == 0


@pytest.mark.parametrize("replace_file", [shutil.move, shutil.copyfile])
def test_replaced_file_stops_posts_and_is_left_intact(server, tmp_path, replace_file):
    database_path = server.data / "coral.sqlite3"
    with closing(sqlite3.connect(database_path)) as database:
        database.execute("VACUUM INTO ?", [str(server.data / "older")])
    server.post("second")
    # A sweep that is running at this moment may read from both files.
    server.expects_tracebacks = True
    replace_file(server.data / "older", database_path)

    assert server.post("third", expect=503)["code"] == "database_file_lost"
    assert "deleted or replaced" in server.coral("doctor", expect=1).stdout
    assert server.stop(signal.SIGTERM) == 0
    assert read_messages(database_path) == ["first"]
