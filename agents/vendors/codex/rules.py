"""The rules file that lets `coral-board` leave Codex's sandbox, which blocks local ports.

Codex takes rules only from files, so all sessions and all data directories of a user share this one.
"""

import fcntl
import json
import os
import re
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from agents.vendors.codex.configuration import get_codex_home
from agents.vendors.settings import read_users
from coral_board.home import write_private

PROGRAM = "coral-board"
HEADER = "# Added by Coral."
# Without host_executable, the prefix rule matches a program of that name in any directory.
TEMPLATE = f"""\
{HEADER} Runs a plain `coral-board` command outside the sandbox, which blocks local ports.
prefix_rule(pattern=["{PROGRAM}"], decision="allow")
host_executable(name="{PROGRAM}", paths={{paths}})
"""
LISTED_PATHS = re.compile(rf'^host_executable\(name="{PROGRAM}", paths=(\[.*\])\)$', re.MULTILINE)


def allow_coral_board(environ: Mapping[str, str]) -> None:
    """Allow the `coral-board` of this installation, and the one in `environ`'s CORAL_DATA_DIR."""
    rules_file = _get_rules_file(environ)
    programs = {str(Path(sysconfig.get_path("scripts"), PROGRAM))}
    if data_directory := environ.get("CORAL_DATA_DIR"):
        programs.add(str(Path(data_directory, "bin", PROGRAM)))
    # An installer such as pipx puts a link to the installed program on PATH.
    targets = set(map(os.path.realpath, programs))
    links = (Path(directory, PROGRAM) for directory in os.get_exec_path(environ))
    programs.update(str(link) for link in links if link.is_absolute() and os.path.realpath(link) in targets)
    try:
        _update_rules_file(rules_file, programs)
    except OSError as error:
        raise ValueError(f"Cannot write {rules_file}, which allows coral-board: {error.strerror}.") from None


def repair_rules_file(environ: Mapping[str, str]) -> None:
    """Update the rules file if Coral wrote one. The file of Coral 0.1.0 has no host_executable rule."""
    if read_users(_get_rules_file(environ), if_missing="").startswith(HEADER):
        allow_coral_board(environ)


def _get_rules_file(environ: Mapping[str, str]) -> Path:
    return get_codex_home(environ) / "rules" / "coral.rules"


def _update_rules_file(rules_file: Path, programs: set[str]) -> None:
    """List `programs`, and keep the paths that other servers listed. Drop each path that does not exist."""
    rules_file.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(rules_file.parent, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        old_text = read_users(rules_file, if_missing="")
        paths = sorted(filter(os.path.isfile, programs | _parse_listed_paths(old_text)))
        if (text := TEMPLATE.format(paths=json.dumps(paths, ensure_ascii=False))) != old_text:
            write_private(rules_file, text)
    finally:
        os.close(descriptor)


def _parse_listed_paths(text: str) -> set[str]:
    try:
        return {str(path) for paths in LISTED_PATHS.findall(text) for path in json.loads(paths)}
    except ValueError:
        return set()
