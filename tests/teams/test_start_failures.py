"""A launch either starts or is refused with its cause, and a refused restart leaves the agent running."""

import os
import shutil
import signal
import subprocess
import tempfile
from hashlib import sha256
from pathlib import Path

import psutil
import pytest
from django.conf import settings
from filelock import FileLock

from agents import credentials, jobs
from agents.models import Agent, AgentCli, Alert, State
from agents.tmux import Tmux, TmuxCommandError
from boards.models import Board
from coral_board import home
from coral_board.processes import find
from core.errors import Invalid
from teams import actions, restoring, startup
from teams.models import Seat
from teams.validation import resolve_working_directory
from tests.support.waiting import until

SHELL_VARIABLES = {
    "UID": "4242",
    "EUID": "4242",
    "PPID": "1",
    "SHELLOPTS": "noexec",
    "BASHOPTS": "extglob",
    "OPTIND": "not a number",
    "IFS": ":",
    "RANDOM": "7",
    "PS1": "it's\n$ ",
    "NOT_UTF8": "\udcff",
}
IDLE_SCRIPT = "printf '> '; exec sleep 600\n"


def define_cli(lab, script, arguments=""):
    program = lab.bin / "mycli"
    program.write_text(script)
    program.chmod(0o755)
    AgentCli.objects.get_or_create(name="mycli", command=f"mycli {arguments}", empty_line=">")


def count_panes(socket):
    return len(Tmux(socket).panes())


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_special_shell_variables_reach_the_agent_unchanged(launch_agent, settings, monkeypatch, shell):
    start_session = Tmux.start_session

    def start_session_with_shell(tmux, name, script):
        # As on a system whose /bin/sh is `shell`.
        wrapper = script.with_name("wrapper.sh")
        wrapper.write_text(f"exec {shutil.which(shell)} {'--posix' * (shell == 'bash')} {script} clean\n")
        return start_session(tmux, name, wrapper)

    monkeypatch.setattr(Tmux, "start_session", start_session_with_shell)
    settings.CORAL_AGENT_ENVIRON |= SHELL_VARIABLES
    seat = launch_agent(prompt="x" * 256 * 1024)
    assert SHELL_VARIABLES.items() <= find(seat.agent.process).environ().items()
    assert not any(b"NOT_UTF8" in path.read_bytes() for path in seat.folder.iterdir())


def test_script_without_shebang_starts_with_default_signal_handlers(lab, launch_agent):
    define_cli(lab, f"sh -c 'kill -PIPE $$'; echo $? >status\n{IDLE_SCRIPT}")
    launch_agent(agent_type="mycli")
    assert (lab.work / "status").read_text() == f"{128 + signal.SIGPIPE}\n"


@pytest.mark.parametrize(
    ("script", "arguments", "spec", "expected_cause"),
    [
        ("#!/no/such/node\n", "", {}, "'/no/such/node', which is not installed"),
        ("#!/usr/bin/env no-such-node\n", "", {}, "'no-such-node', which is not installed"),
        ("#!/bin/sh\r\n", "", {}, r"'/bin/sh\r', which is not installed"),
        ('echo "unknown option $1" >&2; exit 2', "", {"flags": ["--bad"]}, "unknown option --bad"),
        (IDLE_SCRIPT, "{role} " * 40, {"prompt": "x" * 256 * 1024}, "Shorten its prompt or flags"),
        (IDLE_SCRIPT, "", {"flags": ["😀" * 10_000] * 100}, "Shorten its prompt or flags"),
        (IDLE_SCRIPT, "", {"flags": ["a\0b"]}, "Null characters"),
        (IDLE_SCRIPT, "{role}", {"prompt": "a\0b"}, "prompt"),
    ],
    ids=[
        "shebang",
        "env_shebang",
        "crlf_shebang",
        "exit",
        "long_prompt",
        "long_flags",
        "nul_flag",
        "nul_prompt",
    ],
)
def test_launch_that_cannot_start_is_refused_with_its_cause(
    lab, launch_agent, script, arguments, spec, expected_cause
):
    define_cli(lab, script, arguments)
    assert expected_cause in launch_agent(expect=400, agent_type="mycli", **spec)
    assert not Seat.objects.exists()
    assert not Alert.objects.showing().exists()
    assert count_panes(settings.CORAL_TMUX_SOCKET) == 0


@pytest.mark.real_cli
@pytest.mark.parametrize("cli", ["claude", "gemini", "codex"])
def test_flag_that_the_real_cli_rejects_is_refused(launch_agent, monkeypatch, cli):
    monkeypatch.setattr(startup, "TIMEOUT_SECONDS", 150)
    monkeypatch.setattr(startup, "OUTPUT_GRACE_SECONDS", 150)
    detail = launch_agent(expect=400, agent_type=cli, flags=["--no-such-flag"])
    assert "exited at start-up" in detail
    assert "such-flag" in detail


@pytest.mark.parametrize(
    ("socket_name", "expected_cause"),
    [("x" * 120, "too long"), ("missing/tmux", "not a writable directory")],
    ids=["long", "missing"],
)
def test_unusable_socket_path_is_refused(launch_agent, settings, socket_name, expected_cause):
    settings.CORAL_TMUX_SOCKET = str(Path(settings.CORAL_TMUX_SOCKET).parent / socket_name)
    detail = launch_agent(expect=503)
    assert "CORAL_TMUX_SOCKET" in detail
    assert expected_cause in detail
    assert not Seat.objects.exists()


@pytest.mark.parametrize("mode", [0o000, 0o444, 0o111])
def test_working_directory_without_permission_is_refused(mode):
    user_id = os.geteuid()
    # Root passes every permission check.
    os.seteuid(user_id or 65534)
    try:
        with tempfile.TemporaryDirectory(dir="/tmp") as directory:
            assert resolve_working_directory(directory).samefile(directory)
            Path(directory).chmod(mode)
            with pytest.raises(Invalid, match="Permission denied"):
                resolve_working_directory(directory)
    finally:
        os.seteuid(user_id)


def test_start_is_retried_when_the_tmux_server_is_exiting(launch_agent, monkeypatch):
    start_session = Tmux.start_session

    def fail_once(*arguments):
        monkeypatch.setattr(Tmux, "start_session", start_session)
        raise TmuxCommandError("server exited unexpectedly")

    monkeypatch.setattr(Tmux, "start_session", fail_once)
    assert find(launch_agent().agent.process)


def test_failed_launch_keeps_a_board_that_has_messages(lab, operator, monkeypatch):
    def post_and_fail(processes):
        operator.post("board/team/messages", content="the plan")
        raise Invalid("cli_exited", "It exited.")

    monkeypatch.setattr(startup, "wait_until_started", post_and_fail)
    spec = {"board_name": "team", "working_dir": str(lab.work), "agent_type": "scripted"}
    operator.post("sessions/launch-team", expect=400, agents=[{"name": "Dev"}], **spec)
    assert [message.content for message in Board.objects.get().messages.all()] == ["the plan"]
    assert not Seat.objects.exists()


def test_cli_that_exits_when_relaunched_at_startup_raises_an_alert(lab, launch_agent):
    define_cli(lab, IDLE_SCRIPT)
    seat = launch_agent(agent_type="mycli")
    find(seat.agent.process).kill()
    until(lambda: not find(seat.agent.process))
    define_cli(lab, "exit 1")
    restoring.restore()
    until(lambda: not find(Agent.objects.get().holder))
    jobs.sweep()
    assert "exited at start-up" in Alert.objects.showing().get().text


def hash_launch_files(seat):
    """Return a digest for each file that a launch writes. The agent's own hooks create its receipt file."""
    paths = [home.state_file(settings.CORAL_DATA_DIR, seat.agent.session_id), *seat.folder.iterdir()]
    return {path.name: sha256(path.read_bytes()).hexdigest() for path in paths if path.suffix != ".receipts"}


def assert_restart_is_refused(operator, seat, expected_cause, expect=400):
    session_id = seat.agent.session_id
    Agent.objects.update(conversation_id="kept")
    expected_digests = hash_launch_files(seat)

    response = operator.post(f"sessions/live/{session_id}/restart", expect=expect, fresh=True)

    assert expected_cause in response["detail"]
    agent = Agent.objects.get()
    assert (agent.holder, agent.conversation_id) == (seat.agent.holder, "kept")
    assert find(agent.holder)
    assert agent.state != State.OFFLINE
    token = home.read_json(home.state_file(settings.CORAL_DATA_DIR, session_id))["token"]
    assert credentials.find(token).revoked_at is None
    assert hash_launch_files(seat) == expected_digests
    assert count_panes(agent.tmux_socket) == 1


def test_refused_restart_leaves_the_agent_running(lab, launch_agent, operator, settings):
    seat = launch_agent()
    Seat.objects.update(flags=["--resume"])
    assert_restart_is_refused(operator, seat, "cannot be launched with --resume")
    Seat.objects.update(flags=[])
    settings.CORAL_TMUX_SOCKET += "x" * 120
    assert_restart_is_refused(operator, seat, "too long", expect=503)
    settings.CORAL_TMUX_SOCKET = settings.CORAL_TMUX_SOCKET.removesuffix("x" * 120)
    shutil.rmtree(lab.work)
    assert_restart_is_refused(operator, seat, "No such file or directory")


@pytest.mark.real_cli
def test_restart_with_a_flag_that_the_real_cli_rejects_leaves_the_agent_running(lab, launch_agent, operator):
    seat = launch_agent(agent_type="claude", prompt="Wait.")
    until(lab.model_calls, 60)
    Seat.objects.update(flags=["--no-such-flag"])
    assert_restart_is_refused(operator, seat, "unknown option '--no-such-flag'")


def test_held_launch_lock_times_out(launch_agent, operator, monkeypatch):
    monkeypatch.setattr(actions, "LOCK_TIMEOUT_SECONDS", 0.1)
    with FileLock(settings.CORAL_DATA_DIR / "launch.lock"):
        assert "launch.lock" in launch_agent(expect=409)
        restoring.adopt_agents()
        restoring.restore()
    assert Alert.objects.showing().filter(text__contains="launch.lock").count() == 2


def test_agent_cannot_reach_the_tmux_server_of_its_team(lab, launch_agent):
    seat = launch_agent()
    environ = psutil.Process(seat.agent.pane_pid).environ()
    assert not environ.keys() & {"TMUX", "TMUX_PANE"}
    assert Path(environ["TMUX_TMPDIR"]).is_relative_to(lab.environ["TMPDIR"])
    result = subprocess.run(["tmux", "kill-server"], env=environ, capture_output=True, text=True)
    assert environ["TMUX_TMPDIR"] in result.stderr
    assert count_panes(seat.agent.tmux_socket) == 1
