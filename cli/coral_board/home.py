"""The data folder, and the files in it through which the server and its local clients meet."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote
lazy import fcntl
lazy import hashlib

DEFAULT_URL = "http://localhost:8420"
OPERATOR_KEY = "operator.key"
ENROL_KEY = "enrol.key"
# Where the server on this data folder listens: {"url", "port", "pid"}, and "public_url" if others reach it.
# "database_identity" identifies the SQLite file that it has open.
SERVER_FILE = "server.json"


def setting(name: str) -> str:
    # Gemini CLI can strip its shell's environment of all but its own variables.
    return os.environ.get(name) or os.environ.get(f"GEMINI_CLI_{name}", "")


def data_dir() -> Path:
    return Path(setting("CORAL_DATA_DIR") or "~/.coral").expanduser().absolute()


def state_file(folder: Path, session_id: str) -> Path:
    name = quote(session_id, safe="", errors="surrogateescape")
    if len(name) > 200:
        name = hashlib.sha256(name.encode()).hexdigest()
    return folder / f"board_state_{name}.json"


def write_private(path: Path, text: str, mode: int = 0o600) -> Path:
    """Replace a file in one step, readable by its owner alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{os.urandom(8).hex()}")
    with os.fdopen(
        os.open(draft, os.O_WRONLY | os.O_CREAT, mode), "w", encoding="utf-8", errors="surrogateescape"
    ) as file:
        file.write(text)
        file.flush()
        sync_descriptor(file.fileno())
    return draft.replace(path)


def sync_descriptor(descriptor: int) -> None:
    """Flush an open file or directory to permanent storage."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        # There, fsync leaves the data in the drive's cache. Network file systems do not support this call.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_path(path: Path) -> None:
    """Flush the file or directory at `path`. Flushing a directory makes a rename in it durable."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        sync_descriptor(descriptor)
    finally:
        os.close(descriptor)


def read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError, ValueError:
        return {}


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_private(path, json.dumps(content, indent=2))
