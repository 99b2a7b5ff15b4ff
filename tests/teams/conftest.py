import subprocess

import pytest

from agents.tmux import Tmux
from teams import process
from teams.models import Seat
from tests.lab.lab import Lab


@pytest.fixture
def lab(db, settings, tmp_path, monkeypatch):
    """A lab in which this process launches agents. No server receives their hooks."""
    lab = Lab(tmp_path / "lab")
    settings.CORAL_AGENT_ENVIRON = dict(lab.environ)
    monkeypatch.setattr(process, "_server_url", lambda: "http://127.0.0.1:1")
    monkeypatch.setattr("tempfile.tempdir", lab.environ["TMPDIR"])
    socket = settings.CORAL_TMUX_SOCKET
    yield lab
    Tmux(socket).server.cmd("kill-server")
    lab.close()


@pytest.fixture
def launch_agent(lab, operator):
    """Launch one agent through the API. Return its seat, or the error's detail if `expect` is not 200."""

    def launch_agent(expect=200, **spec):
        spec = {"name": "Dev", "agent_type": "scripted", "working_dir": str(lab.work), **spec}
        response = operator.post("sessions/launch", expect=expect, **spec)
        if expect != 200:
            return response["detail"]
        return Seat.objects.select_related("agent").get(agent__session_id=response["session_id"])

    return launch_agent


@pytest.fixture
def run_git(lab):
    def run_git(directory, *arguments, check=True):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", directory, *identity, *arguments]
        return subprocess.run(command, env=lab.environ, check=check, capture_output=True, text=True).stdout

    return run_git
