"""Which program has the keyboard of a pane."""

import fcntl
import os
import subprocess
import sys
import termios
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from agents.queries import vendors
from agents.vendors.base import Vendor
from coral_board.processes import fingerprint

PS_TIMEOUT_SECONDS = 2


class Found(NamedTuple):
    vendor: Vendor
    fingerprint: str


def foreground_group(pid: int) -> int:
    """The process group that gets what is typed at this process's terminal. psutil does not offer it."""
    if sys.platform == "linux":
        return int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[5])
    command = ["ps", "-o", "tpgid=", "-p", str(pid)]
    return int(subprocess.run(command, capture_output=True, timeout=PS_TIMEOUT_SECONDS).stdout)


def has_keyboard(process: psutil.Process, pane_pid: int) -> bool:
    try:
        is_stopped = process.status() == psutil.STATUS_STOPPED
        return not is_stopped and os.getpgid(process.pid) == foreground_group(pane_pid)
    except psutil.Error, OSError, ValueError, subprocess.TimeoutExpired:
        return False


def has_unread_input(tty: str) -> bool:
    """Return whether the terminal device `tty` holds input that no program has read yet."""
    flags = os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK
    with suppress(OSError), os.fdopen(os.open(tty, flags), "rb", buffering=0) as device:
        return any(fcntl.ioctl(device, termios.FIONREAD, bytes(4)))
    return False


def cli_in_foreground(pane_pid: int) -> Found | None:
    with suppress(psutil.Error, OSError, ValueError, subprocess.TimeoutExpired):
        leader = psutil.Process(foreground_group(pane_pid))
        known = vendors().values()
        for process in (leader, *leader.children(recursive=True)):
            for vendor in known:
                if vendor.recognises(process.cmdline()) and has_keyboard(process, pane_pid):
                    return Found(vendor, fingerprint(process))
    return None
