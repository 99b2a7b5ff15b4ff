"""Where a caller that Coral did not launch is running: in which tmux pane, and under which process."""

import os
import subprocess
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

from coral_board.errors import Unreachable
from coral_board.folder import working_dir
from coral_board.processes import SHELLS, WRAPPERS, fingerprint

TMUX_TIMEOUT_SECONDS = 10
CALLER_SETTINGS = (
    "CODEX_HOME",
    "CORAL_AGENT",
    "CORAL_AUTOSTART",
    "CORAL_DATA_DIR",
    "CORAL_URL",
    "TMUX",
    "TMUX_PANE",
)


class Pane(NamedTuple):
    socket: str
    id: str
    root: psutil.Process
    session: str


def whereabouts(name: str) -> tuple[list[str], dict[str, Any]]:
    """The ids that the caller may go by, best first, and what the server needs to enrol it."""
    ancestors = psutil.Process().parents()
    pane = _own_pane(ancestors)
    holder = pane.root if pane else _agent_process(ancestors)
    enrolment: dict[str, Any] = {"holder": fingerprint(holder), "working_dir": working_dir()}
    if pane:
        enrolment |= {"tmux_socket": pane.socket, "pane": pane.id, "pane_pid": pane.root.pid}
        names = [pane.session, f"{pane.session}-{pane.id[1:]}", f"{pane.session}-{pane.root.pid}"]
    else:
        names = [f"{holder.name()}-{holder.pid}"]
    return [name] if name else names, enrolment


def settings_of_codex() -> dict[str, str]:
    """Codex gives these to its shell and not to an MCP server, which would so pass for a second agent."""
    with suppress(psutil.Error):
        agent = _agent_process(psutil.Process().parents())
        if agent.name().startswith("codex"):
            return {name: value for name, value in agent.environ().items() if name in CALLER_SETTINGS}
    return {}


def _own_pane(ancestors: list[psutil.Process]) -> Pane | None:
    # TMUX is "SOCKET,SERVER_PID,SESSION_INDEX".
    socket, *server_fields = os.environ.get("TMUX", "").rsplit(",", 2)
    if not socket or not (pane_id := os.environ.get("TMUX_PANE")):
        return None
    command = [
        "tmux",
        "-u",
        "-S",
        socket,
        "display-message",
        "-p",
        "-t",
        pane_id,
        "#{pane_pid} #{session_name}",
    ]
    try:
        result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=TMUX_TIMEOUT_SECONDS)
    except OSError:
        return None
    except subprocess.TimeoutExpired:
        if not any(str(process.pid) in server_fields[:1] for process in ancestors):
            return None
        # Continuing without the pane would enrol the caller as a second agent.
        detail = f"The tmux server at {socket} did not respond within {TMUX_TIMEOUT_SECONDS} s."
        raise Unreachable("tmux_unresponsive", detail) from None
    pid, _, session = result.stdout.partition(" ")
    # An editor that was once started from a pane keeps its variables, and is not in it.
    for process in (psutil.Process(), *ancestors):
        if str(process.pid) == pid:
            return Pane(os.path.realpath(socket), pane_id, process, session.strip())
    return None


def _agent_process(ancestors: list[psutil.Process]) -> psutil.Process:
    """The nearest ancestor that outlasts one command: an agent CLI, an editor, or a person's shell."""
    for process in ancestors:
        with suppress(psutil.Error):
            name = process.name()
            is_lasting = name not in WRAPPERS and (name not in SHELLS or _is_interactive(process.cmdline()))
            if is_lasting and process.pid != 1:
                return process
    # With only shells above, as in a container, the outermost is what lasts.
    return ancestors[-1] if ancestors else psutil.Process()


def _is_interactive(argv: list[str]) -> bool:
    """A shell that was given neither a command nor a script."""
    arguments = iter(argv[1:])
    for argument in arguments:
        if argument in ("--rcfile", "--init-file"):
            next(arguments, None)
        elif not argument.startswith("-"):
            return False
    return True
