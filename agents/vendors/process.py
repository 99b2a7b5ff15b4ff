"""What can be known of a CLI's process from outside."""

import math
import time
from collections.abc import Sequence
from pathlib import PurePath

import psutil

INTERPRETERS = ("node", "bun", "deno", "python", "ruby", "perl", "sh", "bash")


def program_of(argv: Sequence[str]) -> PurePath:
    """The program that a command line runs: for an interpreter, its script."""
    program, *arguments = argv or [""]
    if PurePath(program).name.lower().rstrip("0123456789.") in INTERPRETERS and "-c" not in arguments[:1]:
        program = next((argument for argument in arguments if not argument.startswith("-")), program)
    return PurePath(program)


def age_seconds(pid: int) -> float:
    try:
        return time.time() - psutil.Process(pid).create_time()
    except psutil.Error:
        return math.inf


def get_process_environ(pid: int) -> dict[str, str]:
    """Return the environment with which process `pid` started, or an empty one if it cannot be read."""
    try:
        return psutil.Process(pid).environ()
    except psutil.Error:
        return {}
