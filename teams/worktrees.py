"""A git worktree for one agent."""

import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db.models import Q
from django.utils.text import slugify

from agents.models import Agent
from core.errors import Invalid
from teams.models import Seat

GIT_TIMEOUT_SECONDS = 30
# Creating or removing a worktree writes every file, and may run hooks and LFS downloads.
CHECKOUT_TIMEOUT_SECONDS = 600
# Git sets these for its hooks. They would redirect every command to another repository or index.
REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# Entries of a worktree's git directory that are deleted with it, and what each means.
GIT_STATE_PATHS = {
    "rebase-merge": "a rebase is in progress",
    "rebase-apply": "a rebase or `git am` is in progress",
    "MERGE_HEAD": "a merge is in progress",
    "CHERRY_PICK_HEAD": "a cherry-pick is in progress",
    "REVERT_HEAD": "a revert is in progress",
    "sequencer": "a cherry-pick or revert is in progress",
    "BISECT_LOG": "a bisection is in progress",
    "modules": "it holds the repositories of submodules",
}
LEFT_DETACHED_HEAD = re.compile(r"^checkout: moving from ([0-9a-f]{40,}) to ", re.MULTILINE)


def run_git(directory: Path | str, *arguments: str, timeout_seconds: float | None = None) -> str:
    """Return git's stdout without the last newline. On timeout, kill git and the hooks that it runs."""
    timeout_seconds = timeout_seconds or GIT_TIMEOUT_SECONDS
    environ = {
        name: value
        for name, value in settings.CORAL_AGENT_ENVIRON.items()
        if name not in REPOSITORY_VARIABLES
    }
    try:
        process = subprocess.Popen(
            # A file system monitor that has missed a change would hide it from `git status`.
            ["git", "-C", directory, "-c", "core.fsmonitor=", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environ,
            start_new_session=True,
        )
    except FileNotFoundError:
        raise Invalid("git_missing", "worktree: git is not installed.") from None
    with process:
        try:
            stdout, stderr = process.communicate(timeout=timeout_seconds)
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            detail = f"worktree: `git {arguments[0]}` timed out after {timeout_seconds} s in {directory}"
            raise Invalid("git_timeout", detail) from None
    if process.returncode:
        message = stderr.decode(errors="replace").strip()
        raise Invalid("git_failed", f"worktree: `git {arguments[0]}` failed in {directory}: {message}")
    return os.fsdecode(stdout).removesuffix("\n")


def add(seat: Seat, working_dir: Path) -> Path:
    """Create the worktree of `seat`. Return the directory in it that corresponds to `working_dir`."""
    name = f"{slugify(seat.agent.name)[:40] or 'agent'}-{seat.agent.session_id[-8:]}"
    worktree = settings.CORAL_DATA_DIR / "worktrees" / name
    seat.repository = run_git(working_dir, "rev-parse", "--show-toplevel")
    seat.worktree, seat.branch = str(worktree), f"coral/{name}"
    # Saved first, because git leaves the worktree behind when a post-checkout hook fails.
    seat.save()
    arguments = ["worktree", "add", "--quiet", "-b", seat.branch, seat.worktree, "HEAD"]
    run_git(seat.repository, *arguments, timeout_seconds=CHECKOUT_TIMEOUT_SECONDS)
    directory = worktree / run_git(working_dir, "rev-parse", "--show-prefix")
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def remove_if_safe(seat: Seat) -> str:
    """Return why the worktree was kept, or "" if it is gone. Any error keeps it."""
    try:
        if Path(seat.worktree).exists():
            if reason := _find_reason_to_keep(seat):
                return reason
            arguments = ["worktree", "remove", seat.worktree]
            run_git(seat.repository, *arguments, timeout_seconds=CHECKOUT_TIMEOUT_SECONDS)
    except (Invalid, OSError) as error:
        return str(error).removeprefix("worktree: ")
    # Git refuses this for a branch that is not merged.
    with suppress(Invalid):
        run_git(seat.repository, "branch", "--delete", seat.branch)
    return ""


def _find_reason_to_keep(seat: Seat) -> str | None:
    worktree = Path(seat.worktree)
    git_directory = Path(run_git(worktree, "rev-parse", "--absolute-git-dir"))
    for name, reason in GIT_STATE_PATHS.items():
        if (git_directory / name).exists():
            return reason
    if run_git(worktree, "status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none"):
        return "it holds uncommitted work"
    if path := _find_unchecked_file(worktree):
        return f"it holds {path!r}, which `git status` does not check"
    merged_into = run_git(seat.repository, "rev-parse", "HEAD")
    if run_git(worktree, "rev-list", "-1", "HEAD", seat.branch, "--not", merged_into, "--"):
        return "it holds commits that are not merged"
    if commit := _find_unreferenced_commit(worktree):
        return f"commit {commit[:12]} is on no branch"
    if agent := _find_other_agent(seat):
        return f"{agent} works in it"
    return None


def _find_unchecked_file(worktree: Path) -> str | None:
    """Return the relative path of a file whose content `git status` does not compare with the index.

    That is an ignored file, one marked skip-worktree or assume-unchanged, one in a nested .git directory, or
    one in the directory of an uninitialised submodule.
    """

    def raise_error(error: OSError) -> None:
        raise error

    entries = run_git(worktree, "ls-files", "-v", "-z").split("\0")
    checked_paths = {".git", *(entry.removeprefix("H ") for entry in entries if entry.startswith("H "))}
    for directory, _, file_names in worktree.walk(on_error=raise_error):
        prefix = directory.relative_to(worktree)
        for name in file_names:
            if (path := str(prefix / name)) not in checked_paths:
                return path
    return None


def _find_unreferenced_commit(worktree: Path) -> str | None:
    """Return a commit that is reachable only from a ref, or a former detached HEAD, of `worktree`."""
    reflog = run_git(worktree, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--")
    commits = {
        *LEFT_DETACHED_HEAD.findall(reflog),
        *run_git(worktree, "for-each-ref", "--format=%(objectname)", "refs/worktree").split(),
    }
    if not commits:
        return None
    return run_git(worktree, "rev-list", "-1", *commits, "--not", "--branches", "--tags", "--remotes", "--")


def _find_other_agent(seat: Seat) -> Agent | None:
    """Return an agent that is running or can be restarted, and that needs the worktree of `seat`."""
    paths = {seat.worktree, str(Path(seat.worktree).resolve())}
    uses_worktree = Q(seat__repository__in=paths) | Q(working_dir__in=paths)
    for path in paths:
        uses_worktree |= Q(working_dir__startswith=f"{path}/")
    agents = Agent.objects.current().exclude(pk=seat.agent_id).exclude(holder="", seat=None)
    return agents.filter(uses_worktree).first()
