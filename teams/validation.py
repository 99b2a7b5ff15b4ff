"""Checks that the operating system can start a command, made before any process is stopped or started."""

import os
import shutil
import struct
import sys
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from libtmux.exc import SocketPathTooLong

from agents.queries import vendors
from agents.tmux import Tmux
from agents.vendors.base import Command, Vendor
from core.errors import Invalid, Unavailable

# Linux limits each argument to MAX_ARG_STRLEN, which is 32 pages. Other systems limit only the total.
MAX_COMMAND_BYTES = os.sysconf("SC_ARG_MAX")
MAX_ARGUMENT_BYTES = 32 * os.sysconf("SC_PAGE_SIZE") if sys.platform == "linux" else MAX_COMMAND_BYTES
MAX_SHEBANG_BYTES = 512


def get_installed_vendor(agent_type: str) -> Vendor:
    known_vendors = vendors()
    if not (vendor := known_vendors.get(agent_type)):
        raise Invalid(
            "unknown_agent_type", f"agent_type: There is no '{agent_type}'. Use {', '.join(known_vendors)}."
        )
    if not (program := _find_program(vendor.program)):
        raise Invalid(
            "cli_not_installed",
            f"agent_type: {vendor.label} is not installed: `{vendor.program}` is not on the server's PATH.",
        )
    if interpreter := _find_missing_interpreter(program):
        raise Invalid(
            "cli_not_installed",
            f"agent_type: {vendor.label} cannot run: the shebang of {program} names the interpreter "
            f"{interpreter!r}, which is not installed.",
        )
    return vendor


def validate_tmux() -> None:
    """Raise if tmux is missing, cannot create the socket CORAL_TMUX_SOCKET, or hangs."""
    if not shutil.which("tmux"):
        raise Unavailable("tmux_missing", "tmux is not installed. Install it, then launch again.")
    socket = settings.CORAL_TMUX_SOCKET
    try:
        is_running = bool(Tmux(socket).panes())
    except SocketPathTooLong as error:
        raise Unavailable("start_failed", f"CORAL_TMUX_SOCKET is too long. {error}") from None
    if "/" in socket and not is_running and not os.access(Path(socket).parent, os.W_OK):
        raise Unavailable(
            "start_failed", f"CORAL_TMUX_SOCKET: {Path(socket).parent} is not a writable directory."
        )


def resolve_working_directory(working_dir: str) -> Path:
    """Return the real path of `working_dir`, which must be an absolute path to a readable directory."""
    directory = Path(os.path.expanduser(working_dir))  # noqa: PTH111
    if not directory.is_absolute():
        raise Invalid("no_such_folder", f"working_dir: Give a full path, not {working_dir}.")
    try:
        # The trailing dot requires search permission as well as read permission.
        os.scandir(f"{directory}/.").close()
    except OSError as error:
        raise Invalid(
            "no_such_folder", f"working_dir: Cannot open {working_dir}: {error.strerror}."
        ) from None
    return directory.resolve()


def validate_command(command: Command) -> None:
    """Raise ValueError if execve would reject `command`."""
    strings = [*command.argv, *(f"{name}={value}" for name, value in command.environ.items())]
    if any("\0" in string for string in strings):
        raise ValueError("Its prompt, flags or CLI settings contain NUL, which no command line can hold.")
    sizes = [len(os.fsencode(string)) + 1 for string in strings]
    for label, size, limit in (
        ("One argument of its command", max(sizes), MAX_ARGUMENT_BYTES),
        ("Its command", sum(sizes) + len(sizes) * struct.calcsize("P"), MAX_COMMAND_BYTES),
    ):
        if size > limit:
            raise ValueError(
                f"{label} takes {size:,} bytes, and the operating system allows {limit:,}. "
                "Shorten its prompt or flags."
            )


def _find_program(name: str) -> str | None:
    return shutil.which(name, path=settings.CORAL_AGENT_ENVIRON.get("PATH"))


def _find_missing_interpreter(program: str) -> str | None:
    """Return the interpreter that the shebang of `program` names, directly or through env, if missing."""
    with suppress(OSError), Path(program).open("rb") as file:
        if file.read(2) == b"#!":
            line = os.fsdecode(file.readline(MAX_SHEBANG_BYTES)).replace("\t", " ").strip(" \n")
            interpreter, _, argument = line.partition(" ")
            names = [interpreter]
            if Path(interpreter).name == "env" and not argument.strip().startswith("-"):
                names.append(argument.strip(" ").partition(" ")[0])
            return next((name for name in names if name and not _find_program(name)), None)
    return None
