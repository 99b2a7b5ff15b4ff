"""Finding a git checkout from its files. A git process would cost more than the request that needs it."""

import os
from contextlib import suppress
from itertools import accumulate, takewhile
from pathlib import Path
from typing import NamedTuple


class Checkout(NamedTuple):
    # The main checkout, which is the same from every worktree.
    repository: str
    # The top directory of this worktree.
    root: Path


def find_checkout(directory: Path) -> Checkout | None:
    """Return the nearest checkout that contains `directory`, as `git rev-parse` would find it."""
    existing = takewhile(os.path.isdir, accumulate(directory.parts, os.path.join))
    for root in map(Path, reversed(list(existing))):
        with suppress(OSError, ValueError):
            git = root / ".git"
            if git.is_file():
                git = root / git.read_text().removeprefix("gitdir:").strip()
            if (git / "commondir").is_file():
                git /= (git / "commondir").read_text().strip()
            if (git / "HEAD").is_file():
                git = git.resolve()
                return Checkout(str(git.parent if git.name == ".git" else git), root)
    return None
