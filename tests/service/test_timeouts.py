"""A hung subprocess or a held lock ends in an error, not in an endless wait."""

import fcntl
import socket

import click
import psutil
import pytest

from coral_board import autostart, whereabouts
from coral_board.errors import Unreachable
from coral_site import service


@pytest.fixture
def hanging_program(tmp_path, monkeypatch):
    monkeypatch.setenv("CORAL_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    program = tmp_path / "tmux"
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)
    return program


def test_hung_tmux_times_out(hanging_program, tmp_path, monkeypatch):
    monkeypatch.setattr(whereabouts, "TMUX_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setenv("TMUX_PANE", "%1")
    monkeypatch.setenv("TMUX", f"{tmp_path}/socket,{psutil.Process().ppid()},0")
    with pytest.raises(Unreachable, match="did not respond"):
        whereabouts.whereabouts("")
    # A process outside that server, with stale variables, does not depend on it.
    monkeypatch.setenv("TMUX", f"{tmp_path}/socket,{psutil.Process().pid},0")
    assert "pane" not in whereabouts.whereabouts("")[1]


def test_hung_coral_start_times_out(hanging_program, monkeypatch):
    monkeypatch.setattr(autostart, "START_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(autostart, "_coral_command", lambda: [hanging_program])
    with socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        with pytest.raises(Unreachable, match="timed out"):
            autostart.start_if_down(f"http://127.0.0.1:{closed_port.getsockname()[1]}")


def test_held_start_lock_times_out(tmp_path, monkeypatch):
    monkeypatch.setenv("CORAL_DATA_DIR", str(tmp_path))
    monkeypatch.setattr(autostart, "START_TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(service, "LOCK_TIMEOUT_SECONDS", 0.1)
    with (tmp_path / "start.lock").open("w") as lock, socket.create_server(("127.0.0.1", 0)) as listener:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(click.ClickException, match=r"start\.lock"):
            service.stop()
        with pytest.raises(Unreachable, match=r"start\.lock"):
            autostart.start_if_down(f"http://127.0.0.1:{listener.getsockname()[1]}")
