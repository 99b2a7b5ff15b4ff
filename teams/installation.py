"""The files through which running agents call Coral. They must survive a reinstall at any path."""

import json
import re
import shlex
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import psutil
from django.conf import settings

from agents.vendors import hooks
from coral_board import home
from coral_board.processes import find
from teams.models import Seat

JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')
# In an agent's directory, the files that can contain its hook command.
HOOK_SETTINGS_FILES = ("claude-settings.json", "gemini-home/.gemini/settings.json")


def install_coral_board() -> Path:
    """Write a `coral-board` script that runs this installation. Return its directory, for agents' PATH.

    The installation's own bin directory would put its Python ahead of the project's.
    """
    directory = settings.CORAL_DATA_DIR / "bin"
    script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -I -m coral_board "$@"\n'
    home.write_private(directory / "coral-board", script, mode=0o700)
    return directory


def find_missing_installation_path() -> Path | None:
    """Return a path that this server's `coral-board` script needs and that no longer exists."""
    return next((path for path in (Path(sys.executable), Path(home.__file__)) if not path.exists()), None)


def find_missing_hook_path(seat: Seat) -> Path | None:
    """Return a path in the hook command of the running agent of `seat` that no longer exists."""
    if hooks.has_client(seat.folder):
        paths: tuple[Path, ...] = (seat.folder / hooks.INTERPRETER_LINK,)
    else:
        paths = _read_hook_paths(seat.folder, seat.agent.holder)
    return next((path for path in paths if not path.exists()), None)


@lru_cache(maxsize=1024)
def _read_hook_paths(directory: Path, process_fingerprint: str) -> tuple[Path, ...]:
    """Return the interpreter and client in the hook command with which the process was started.

    Coral 0.1.0 named files of its installation there, and recorded them nowhere else.
    """
    texts = []
    with suppress(psutil.Error):
        if process := find(process_fingerprint):
            texts += [*process.cmdline(), json.dumps(process.cmdline())]
    for name in HOOK_SETTINGS_FILES:
        with suppress(OSError):
            texts.append((directory / name).read_text(errors="replace"))
    endpoint = str(directory / hooks.ENDPOINT_FILE)
    for text in texts:
        for literal in JSON_STRING.findall(text) if hooks.CLIENT.name in text else ():
            with suppress(ValueError):
                match shlex.split(json.loads(literal)) if hooks.CLIENT.name in literal else None:
                    case [interpreter, "-IS", client, argument, *_] if argument == endpoint:
                        return Path(interpreter), Path(client)
    return ()
