"""On macOS, only F_FULLFSYNC makes a write durable."""

import fcntl
import os
import subprocess
import sys
from types import SimpleNamespace

from coral_board import home
from coral_site import backup


def test_key_files_and_backups_are_fully_synced_on_macos(tmp_path, monkeypatch):
    synced_inodes = []
    monkeypatch.setattr(backup, "_write_snapshot", lambda path: path.write_text("data"))
    monkeypatch.setattr(home, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(
        fcntl, "fcntl", lambda descriptor, _: synced_inodes.append(os.fstat(descriptor).st_ino)
    )
    home.write_private(tmp_path / "key", "secret")
    backup.back_up(tmp_path / "backup")
    assert synced_inodes == [path.stat().st_ino for path in (tmp_path / "key", tmp_path / "backup", tmp_path)]


def test_sqlite_connections_use_fullfsync(tmp_path):
    script = "from django.db import connection as c; print(c.cursor().execute('PRAGMA fullfsync').fetchone())"
    environ = {"CORAL_DATA_DIR": str(tmp_path), "DJANGO_SETTINGS_MODULE": "coral_site.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environ, text=True) == "(1,)\n"
