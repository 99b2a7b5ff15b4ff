"""Running commands, for the shell tool and for hooks."""

import asyncio
import os
import re
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT
from contextlib import suppress

# `coral-board` with nothing but words and quoted text: no chain, pipe, redirection or command substitution.
PLAIN_CORAL_BOARD = re.compile(
    r"""coral-board(?: (?:'[^']*'|"(?:[^"`$\\]|\\.|\$(?=\w))*"|\\.|\$(?=\w)|[^'"`$\\;&|<>()\n])*)?""",
    re.DOTALL,
)


def is_allowed(command: str) -> bool:
    return bool(PLAIN_CORAL_BOARD.fullmatch(command.strip()))


async def run(command: str, stdin: str | None = None) -> str:
    """All that a command prints. Cancelling ends it, with its children."""
    process = await asyncio.create_subprocess_shell(
        command, stdin=DEVNULL if stdin is None else PIPE, stdout=PIPE, stderr=STDOUT, process_group=0
    )
    try:
        output, _ = await process.communicate(None if stdin is None else stdin.encode())
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        raise
    return output.decode(errors="replace").rstrip()
