"""Starting and stopping a launched agent's process. Only a terminal job may call these."""

import os
import shlex
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
from django.conf import settings
from django.db import transaction

from agents import alerts, credentials
from agents.actions import set_state, update
from agents.models import Credential, State
from agents.outbox import raise_notice
from agents.queries import locked
from agents.tmux import Pane, Tmux, TmuxCommandError, TmuxUnresponsiveError
from agents.vendors import hooks
from agents.vendors.base import Command, Launch, Vendor
from boards.queries import subscription_of
from coral_board import drafts, home
from coral_board.processes import find, fingerprint
from core.errors import Invalid, Refused, Unavailable
from core.routing import reverse
from teams import installation, launcher, prompts, startup
from teams.environment import build_agent_environment
from teams.models import Seat
from teams.validation import get_installed_vendor, resolve_working_directory, validate_command, validate_tmux

GRACE_SECONDS = 3
COMMAND_FILE = "start.json"
TRIAL_TOKEN = "coral_trial"


def prepare(seat: Seat) -> Path:
    """Write all that a start needs, with a new token, and return the script to run."""
    agent = seat.agent
    vendor = get_installed_vendor(agent.agent_type)
    with transaction.atomic():
        credentials.revoke(agent.credentials.all())
        token = credentials.issue(Credential.Kind.AGENT, agent)
    with _convert_launch_errors(seat):
        _write_state_file(seat, agent.session_id, token)
        launch = _build_launch(seat, agent.session_id, seat.folder, token)
        command = _build_command(vendor, launch)
        if command.defers_first_prompt:
            raise_notice(agent, "first_prompt")
        return _write_script(launch, command)


def validate_relaunch(seat: Seat) -> None:
    """Raise what a new start of `seat` would raise, without changing its process, token or files.

    Only a CLI can tell whether it accepts its flags and settings. So if the agent is running, a second
    process is started with no prompt, no conversation and no valid token, and is then killed.
    """
    vendor = get_installed_vendor(seat.agent.agent_type)
    validate_tmux()
    session_id = f"trial-{seat.agent.session_id}"
    with _convert_launch_errors(seat):
        seat.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=seat.folder, ignore_cleanup_errors=True) as directory:
            launch = _build_launch(seat, session_id, Path(directory), TRIAL_TOKEN)
            _build_command(vendor, launch)
            # A custom CLI takes its role as a prompt, so a trial would call the model.
            if not find(seat.agent.holder) or not isinstance(vendor, hooks.HookedVendor):
                return
            try:
                _write_state_file(seat, session_id, TRIAL_TOKEN)
                _run_trial(seat, vendor, session_id, replace(launch, first_prompt="", conversation_id=""))
            finally:
                home.state_file(settings.CORAL_DATA_DIR, session_id).unlink(missing_ok=True)


def _run_trial(seat: Seat, vendor: Vendor, session_name: str, launch: Launch) -> None:
    socket, pane = _start_session(seat, session_name, _write_script(launch, _build_command(vendor, launch)))
    try:
        startup.wait_until_started([startup.StartedProcess(str(seat), vendor, socket, pane.id)])
    finally:
        processes = []
        with suppress(psutil.Error):
            processes = [root := psutil.Process(pane.pid), *root.children(recursive=True)]
        Tmux(socket).end_session(session_name)
        _kill_after_grace_period(processes)


def adopt(seat: Seat) -> None:
    """Point a running agent's hooks at this server, whose port and installation path may have changed."""
    if token := home.read_json(home.state_file(settings.CORAL_DATA_DIR, seat.agent.session_id)).get("token"):
        hooks.write_endpoint(seat.folder, _server_url() + reverse("hooks"), token)
    if hooks.has_client(seat.folder):
        hooks.install_client(seat.folder)


def _server_url() -> str:
    return home.read_json(settings.CORAL_DATA_DIR / home.SERVER_FILE).get("url", home.DEFAULT_URL)


@contextmanager
def _convert_launch_errors(seat: Seat) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        raise Invalid("cannot_launch", f"{seat}: {error}") from None


def _write_state_file(seat: Seat, session_id: str, token: str) -> None:
    state = {
        "session_id": session_id,
        "token": token,
        "server_url": _server_url(),
        "working_dir": seat.agent.working_dir,
    }
    if member := subscription_of(seat.agent):
        state |= {"project": member.board.name, "job_title": member.job_title}
    home.write_json(home.state_file(settings.CORAL_DATA_DIR, session_id), state)


def _build_launch(seat: Seat, session_id: str, directory: Path, token: str) -> Launch:
    agent, member = seat.agent, subscription_of(seat.agent)
    resolve_working_directory(agent.working_dir)
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    drafts_directory = str(drafts.create_drafts_directory(agent.session_id))
    bin_directory = str(installation.install_coral_board())
    if os.pathsep in bin_directory:
        raise ValueError(f"CORAL_DATA_DIR contains '{os.pathsep}', so {bin_directory} cannot be on PATH.")
    search_path = settings.CORAL_AGENT_ENVIRON.get("PATH", os.defpath)
    overrides = {
        "PATH": f"{bin_directory}{os.pathsep}{search_path}",
        "CORAL_AGENT": session_id,
        "CORAL_DATA_DIR": str(settings.CORAL_DATA_DIR),
        "CORAL_DRAFTS_DIR": drafts_directory,
        # The agent's `tmux` commands get a server of their own, and reach neither Coral's nor the user's.
        "TMUX_TMPDIR": drafts_directory,
    }
    return Launch(
        folder=directory,
        working_dir=Path(agent.working_dir),
        role_prompt=prompts.role_prompt(seat.prompt, member),
        first_prompt=prompts.FIRST_PROMPT if seat.prompt or member else "",
        conversation_id=agent.conversation_id,
        flags=seat.flags,
        hook_url=_server_url() + reverse("hooks"),
        token=token,
        environ=build_agent_environment(settings.CORAL_AGENT_ENVIRON, overrides),
    )


def _build_command(vendor: Vendor, launch: Launch) -> Command:
    command = vendor.prepare(launch)
    command = replace(command, environ={**launch.environ, **command.environ})
    validate_command(command)
    return command


def _write_script(launch: Launch, command: Command) -> Path:
    command_file = launch.folder / COMMAND_FILE
    home.write_json(
        command_file,
        {"argv": command.argv, "environ": command.environ, "working_dir": str(launch.working_dir)},
    )
    argv = [sys.executable, "-IS", launcher.__file__, str(command_file)]
    return home.write_private(launch.folder / "start.sh", f"exec {shlex.join(argv)}\n")


def _start_session(seat: Seat, session_name: str, script: Path) -> tuple[str, Pane]:
    tmux = Tmux(settings.CORAL_TMUX_SOCKET)
    # Whatever is left under this name: a dead pane, or a start that a crash kept from being recorded.
    tmux.end_session(session_name)
    # A tmux server exits with its last session, and a command that connects at that moment fails.
    with suppress(TmuxCommandError):
        return tmux.start_session(session_name, script)
    try:
        return tmux.start_session(session_name, script)
    except TmuxCommandError as error:
        detail = f"tmux could not start {seat} on the socket {tmux.socket} (CORAL_TMUX_SOCKET): {error}"
        raise Unavailable("start_failed", detail) from None


def start(seat: Seat, script: Path) -> startup.StartedProcess:
    agent, vendor = seat.agent, get_installed_vendor(seat.agent.agent_type)
    with transaction.atomic():
        locked(agent)
        # Without a holder, no sweep mistakes the exit of the previous process for an exit of this one.
        update(agent, holder="", last_hook_at=None, typed_line="", failure="", resumes_at=None)
        set_state(agent, State.STARTING, "its process has just started")
    alerts.clear(kind=startup.ALERT_KIND, key=agent.pk)
    try:
        socket, pane = _start_session(seat, agent.session_id, script)
    except Refused:
        # If tmux has timed out, this keeps it from starting the CLI later.
        (seat.folder / COMMAND_FILE).unlink(missing_ok=True)
        set_state(agent, State.OFFLINE, "it could not be started")
        raise
    try:
        process = fingerprint(psutil.Process(pane.pid))
    except psutil.Error:
        # It has exited already. This matches no process, so the exit is handled like a later one.
        process = f"{pane.pid}:exited"
    update(agent, tmux_socket=socket, pane=pane.id, pane_pid=pane.pid, process=process, holder=process)
    if not vendor.takes_first_prompt:
        raise_notice(agent, "first_prompt")
    return startup.StartedProcess(str(seat), vendor, socket, pane.id)


def stop(seats: Sequence[Seat], state: State, evidence: str) -> None:
    """Close the agents' terminals, and make sure that the CLIs in them end."""
    processes: list[psutil.Process] = []
    for agent in (seat.agent for seat in seats):
        # First, so that no sweep takes this for a death, and no hook of the dying CLI undoes it.
        with transaction.atomic():
            locked(agent)
            update(agent, holder="")
            credentials.revoke(agent.credentials.all())
            set_state(agent, state, evidence)
        if process := find(agent.process):
            with suppress(psutil.Error):
                processes += [process, *process.children()]
        # If tmux hangs, the processes are still killed below.
        with suppress(TmuxUnresponsiveError):
            Tmux(agent.tmux_socket or settings.CORAL_TMUX_SOCKET).end_session(agent.session_id)
    _kill_after_grace_period(processes)


def _kill_after_grace_period(processes: list[psutil.Process]) -> None:
    """Unlike psutil.wait_procs, count a zombie as ended: in a container, it may never be reaped."""
    deadline = time.monotonic() + GRACE_SECONDS
    while processes and time.monotonic() < deadline:
        psutil.wait_procs(processes, timeout=0.05)
        processes = [process for process in processes if find(fingerprint(process))]
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
