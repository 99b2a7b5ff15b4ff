"""Naming a process so that a later one with the same pid is not taken for it."""

import psutil

SHELLS = {"sh", "bash", "dash", "zsh", "ksh", "fish", "ash", "csh", "tcsh"}
WRAPPERS = {"env", "timeout", "time", "nice", "nohup", "xargs", "sudo", "uv", "uvx", "bwrap", "coral-board"}


def fingerprint(process: psutil.Process) -> str:
    # psutil hashes the pid with a start time that, unlike create_time(), stays put when the clock is set.
    return f"{process.pid}:{hash(process):x}"


def pid_of(mark: str) -> int:
    return int(mark.partition(":")[0])


def find(mark: str) -> psutil.Process | None:
    """The process with this fingerprint, if it still runs."""
    try:
        process = psutil.Process(pid_of(mark))
        if fingerprint(process) == mark and process.status() != psutil.STATUS_ZOMBIE:
            return process
    except psutil.Error, ValueError:
        pass
    return None
