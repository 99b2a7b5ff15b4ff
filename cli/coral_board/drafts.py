"""An agent's drafts directory: the only source of files that it can post without a permission prompt."""

import hashlib
import os
import stat
import tempfile
from pathlib import Path

from coral_board import home


def get_drafts_directory(session_id: str) -> Path:
    """Return a path in the temporary directory, which Codex's default sandbox can write."""
    digest = hashlib.sha256(os.fsencode(home.state_file(home.data_dir(), session_id))).hexdigest()
    return Path(tempfile.gettempdir()).resolve() / f"coral-{digest[:12]}"


def create_drafts_directory(session_id: str) -> Path:
    """Create the directory with mode 0700. Raise OSError if the path is another user's, or a symlink."""
    directory = get_drafts_directory(session_id)
    directory.mkdir(mode=0o700, exist_ok=True)
    status = directory.lstat()
    if status.st_uid != os.getuid() or not stat.S_ISDIR(status.st_mode):
        raise PermissionError(f"{directory} is not a directory owned by the current user. Remove it.")
    return directory


def is_draft(session_id: str, path: Path, file_status: os.stat_result) -> bool:
    """Return whether the open file with `file_status` has `path`, in a drafts directory, as its only link.

    Only the directory's name is compared, because its parent depends on where the agent's CLI can write.
    """
    if not stat.S_ISREG(file_status.st_mode) or path.parent.name != get_drafts_directory(session_id).name:
        return False
    # No symlink is followed, so replacing one after the file was opened cannot change the result.
    try:
        directory_descriptor = os.open(path.parent, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return False
    try:
        entry_status = os.lstat(path.name, dir_fd=directory_descriptor)
    finally:
        os.close(directory_descriptor)
    return os.path.samestat(entry_status, file_status) and entry_status.st_nlink == 1
