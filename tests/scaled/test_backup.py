import shutil
import sqlite3
import stat
from contextlib import closing

import pytest
import requests

from tests.support.api import board_path


def fill(coral):
    """Returns the id of a deleted message, at which a cursor stands."""
    coral.cli("dev", "join", "team", "--as", "Dev")
    coral.cli("dev", "post", "é, a tab\t and 100%s", "--ask")
    coral.cli("dev", "task", "add", "Keep me")
    deleted = coral.post("read, then deleted")["id"]
    coral.cli("dev", "read")
    coral.api.delete(board_path("team", f"messages/{deleted}"))
    return deleted


def contents(coral):
    return [coral.api.get(board_path("team", path)) for path in ("messages/all", "subscribers", "tasks")]


def check_restored(source, target, file, deleted):
    target.coral("restore", file)
    target.start()
    assert contents(target) == contents(source)
    assert target.post("new")["id"] > deleted
    dev = target.api_with(source.state_of("dev")["token"])
    assert [message["content"] for message in dev.get(board_path("team", "messages"))] == ["new"]


@pytest.mark.also_scaled
def test_a_backup_of_a_running_server_is_restored(coral, make_coral):
    file, deleted = coral.folder / "nightly copy", fill(coral)
    coral.coral("backup", file)
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "--force" in coral.coral("backup", file, expect=1).stderr
    assert "running" in coral.coral("restore", file, "--force", expect=1).stderr
    check_restored(coral, make_coral(), file, deleted)


def test_token_and_login_revoked_after_backup_stay_revoked(coral):
    coral.cli("dev", "join", "team", "--as", "Dev")
    invite = coral.api.post(board_path("team", "invites"), expect=201)
    browser = requests.Session()
    browser.trust_env = False
    assert browser.get(coral.login_link).status_code == 200
    coral.coral("backup", coral.folder / "backup")
    coral.api.delete(board_path("team", f"invites/{invite['id']}"))
    coral.coral("token", "--rotate")
    coral.stop()
    coral.coral("restore", coral.folder / "backup", "--force")
    guest = coral.start().api_with(invite["token"])
    refusal = guest.post(board_path("team", "guests"), expect=401, session_id="late", token="t" * 40)
    assert refusal["code"] == "token_revoked"
    assert browser.get(f"{coral.url}/api/sessions/live").status_code == 401


@pytest.mark.scaled
def test_a_move_from_sqlite_to_postgresql(make_coral):
    embedded = make_coral(migrated=False, scaled=False).start()
    file, deleted = embedded.folder / "backup", fill(embedded)
    embedded.coral("backup", file)
    scaled = make_coral(migrated=False)
    (scaled.data / "coral.sqlite3").write_bytes(file.read_bytes())
    check_restored(embedded, scaled, file, deleted)
    assert [path.name[:17] for path in scaled.data.glob("*.sqlite3")] == ["before-postgresql"]


def test_a_damaged_database_is_replaced_by_one_that_has_changes_in_its_log(make_coral, database):
    coral = make_coral(migrated=False)
    live, file = coral.data / "coral.sqlite3", shutil.copy(database, coral.folder / "copy")
    live.write_text("not a database" * 100)
    with closing(sqlite3.connect(file, isolation_level=None)) as unfinished:
        unfinished.execute("UPDATE teams_rolepreset SET summary = 'in the log'")
        coral.coral("restore", file, "--force")
    assert [path.read_text()[:14] for path in coral.data.glob("damaged-*.sqlite3")] == ["not a database"]
    with closing(sqlite3.connect(live)) as restored:
        assert restored.execute("SELECT summary FROM teams_rolepreset").fetchone() == ("in the log",)


@pytest.mark.also_scaled
def test_a_restore_that_is_refused_changes_nothing(make_coral):
    coral = make_coral().start(beside=())
    file, junk = coral.folder / "backup", coral.folder / "junk"
    coral.coral("backup", file)
    coral.cli("dev", "join", "team", "--as", "Dev")
    coral.stop()
    assert "--force" in coral.coral("restore", file, expect=1).stderr
    junk.write_text("not a database" * 100)
    assert "Nothing was changed" in coral.coral("restore", junk, "--force", expect=1).stderr
    with closing(sqlite3.connect(file)) as backup, backup:
        backup.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('boards', '9999', '2030-01-01')"
        )
    assert "newer release" in coral.coral("restore", file, "--force", expect=1).stderr
    assert len(coral.start(beside=()).api.get("board/projects")) == 1
