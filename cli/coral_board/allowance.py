"""What `coral-board` refuses where Coral has spared it the permission prompt and the sandbox.

Without this, a model could read any file and send it to any host, and its user would never be asked.
"""

import os
import re
import stat
from collections.abc import Iterable
from ipaddress import ip_address
from pathlib import Path
from typing import IO

from coral_board import home
from coral_board.connection import address
from coral_board.errors import Refused
from coral_board.identity import Identity, identify
lazy from coral_board import drafts

# Not looked up, as a lookup is itself a message to whoever owns the name. A bare number is an IP address.
PRIVATE_NAME = re.compile(r"[a-z][a-z0-9_-]*|[a-z0-9._-]+\.(local|localhost|lan|internal|home\.arpa)")


def check_address(identity: Identity, url: str, way_out: str) -> None:
    if _is_unprompted(identity) and not _is_private(address(url)[1]):
        raise Refused("needs_permission", f"{url} may be outside this machine's network. {way_out}")


def check_input_file(identity: Identity, file: IO[str]) -> None:
    """Refuse the open `file` of --file unless it is a draft. Agent CLIs apply no deny rule to an argument."""
    if file.fileno() == 0 or file.name == "/dev/stdin":
        check_stdin(identity)
    elif _is_unprompted(identity):
        _require_draft(identity, file.name, os.fstat(file.fileno()), [Path(file.name).absolute()])


def check_stdin(identity: Identity | None = None) -> None:
    """Refuse stdin if it is redirected from a file other than a draft.

    A heredoc is the agent's own text, and the agent CLI checks the other commands of a pipeline.
    """
    file_status = os.fstat(0)
    if not _is_named_file(file_status):
        return
    identity = identity or identify()
    if _is_unprompted(identity):
        paths = _get_drafts_directory(identity).glob("*")
        _require_draft(identity, "The file on stdin", file_status, paths)


def _require_draft(
    identity: Identity, label: str, file_status: os.stat_result, paths: Iterable[Path]
) -> None:
    if not any(drafts.is_draft(identity.session_id, path, file_status) for path in paths):
        directory = _get_drafts_directory(identity)
        raise Refused(
            "needs_permission",
            f"{label} is not in your drafts directory, or is a link. "
            f"Write the text to a new file in {directory}/ and pass that to --file.",
        )


def _get_drafts_directory(identity: Identity) -> Path:
    # At a launch, a vendor may move the directory to where its CLI can write.
    return Path(home.setting("CORAL_DRAFTS_DIR") or drafts.create_drafts_directory(identity.session_id))


def _is_named_file(file_status: os.stat_result) -> bool:
    """Return False for a terminal, a socket, an anonymous pipe or a heredoc's unlinked temporary file."""
    if not stat.S_ISFIFO(file_status.st_mode):
        return stat.S_ISREG(file_status.st_mode) and file_status.st_nlink > 0
    # Some secret managers provide .env as a named pipe. Anonymous pipes are on a device of their own.
    read_descriptor, write_descriptor = os.pipe()
    os.close(write_descriptor)
    with os.fdopen(read_descriptor) as pipe:
        return file_status.st_dev != os.fstat(pipe.fileno()).st_dev


def _is_unprompted(identity: Identity) -> bool:
    # Codex reads the rule that allows coral-board from a file that all of a user's sessions share.
    return identity.is_launched or "CODEX_THREAD_ID" in os.environ


def _is_private(host: str) -> bool:
    try:
        found = ip_address(host)
    except ValueError:
        return bool(PRIVATE_NAME.fullmatch(host))
    return not (getattr(found, "ipv4_mapped", None) or found).is_global
