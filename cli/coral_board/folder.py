import os
from pathlib import Path


def working_dir() -> str | None:
    """The caller's folder as text that JSON can carry, or None if it has been deleted, as worktrees are."""
    try:
        return os.fsencode(Path.cwd()).decode(errors="replace")
    except FileNotFoundError:
        return None
