"""Where an agent works: in which repository, in which of its folders, and under which path globs."""

import os
import posixpath
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from wcmatch import glob

from core.checkouts import find_checkout
from core.errors import Invalid

GLOB_FLAGS = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.CASE
# Beyond these, matching one folder could take seconds.
MOST_STARS = 8
MOST_ALTERNATIVES = 32


@dataclass(frozen=True)
class Place:
    # The main checkout, which is the same from every worktree.
    repository: str
    # The top of this worktree.
    root: Path
    folder: Path

    def is_under(self, pattern: str) -> bool:
        """Whether the glob covers the folder, a folder above it, or files in it."""
        if not _is_inside(self.folder, self.root):
            return False
        if pattern == "**":
            return True
        folder = PurePosixPath(*self.folder.parts[len(self.root.parts) :])
        parent, name = posixpath.split(pattern)
        if "." in name[1:] and (_matches(f"{folder}/", parent) if folder.name else parent in ("", "**")):
            return True
        return bool(folder.name) and _matches(f"{folder}/", f"{pattern}/**")

    def relative_glob(self, pattern: str) -> str:
        """The glob as it is stored: relative to the root, however it was typed."""
        path = PurePosixPath(pattern)
        if path.is_absolute():
            path = PurePosixPath(os.path.realpath(path))
            path = path.relative_to(self.root) if path.is_relative_to(self.root) else path
        if path.is_absolute() or ".." in path.parts:
            raise Invalid("path_outside", f"path: Give a glob relative to {self.root}, such as src/auth/**.")
        pattern = str(path) if path.parts else "**"
        with suppress(Exception):  # wcmatch keeps the class of its error private.
            if pattern.replace("**", "*").count("*") <= MOST_STARS:
                glob.translate(pattern, flags=GLOB_FLAGS, limit=MOST_ALTERNATIVES)
                return pattern
        raise Invalid(
            "glob_too_complex",
            f"path: A glob has at most {MOST_STARS} wildcards and {MOST_ALTERNATIVES} alternatives.",
        )


def _is_inside(path: Path, directory: Path) -> bool:
    """Like `Path.is_relative_to`, whose time is quadratic in the depth of `path`."""
    return path.parts[: len(directory.parts)] == directory.parts


def _matches(path: str, pattern: str) -> bool:
    return glob.globmatch(path, pattern, flags=GLOB_FLAGS, limit=MOST_ALTERNATIVES)


def place_of(working_dir: str, started_in: str = "") -> Place:
    """A folder that is in no repository counts with the one in which the agent started."""
    folder = Path(os.path.realpath(working_dir))
    if found := find_checkout(folder):
        return Place(*found, folder)
    start = Path(os.path.realpath(started_in or working_dir))
    if found := find_checkout(start):
        return Place(*found, folder)
    root = start if _is_inside(folder, start) else folder
    return Place(str(root), root, folder)
