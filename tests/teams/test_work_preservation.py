"""Ending an agent, a failed launch and a deleted board never destroy work."""

import subprocess
from pathlib import Path

import psutil
import pytest

from agents.models import Agent, Alert
from boards.actions import create_board
from core.errors import Invalid
from teams import actions, worktrees
from teams.models import Seat, Team
from tests.support.waiting import until


@pytest.fixture
def repository(lab, run_git):
    (lab.work / ".gitignore").write_text(".env\nresults/\nvendor/\n")
    (lab.work / "src").mkdir()
    (lab.work / "src" / " naïve name.txt").write_text("one")
    (lab.work / "config").write_text("one")
    (lab.work / "link").symlink_to("src")
    run_git(lab.work, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},library")
    (lab.work / "library").mkdir()
    run_git(lab.work, "add", ".")
    run_git(lab.work, "commit", "-m", "Start")
    return lab.work


@pytest.fixture
def seat(repository):
    """A seat with a worktree and no process."""
    agent = Agent.objects.create(session_id="scripted-12345678", name="Dev", origin=Agent.Origin.LAUNCHED)
    seat = Seat.objects.create(agent=agent)
    worktrees.add(seat, repository)
    return seat


@pytest.fixture(autouse=True)
def _use_own_data_directory(settings, tmp_path):
    settings.CORAL_DATA_DIR = tmp_path / "data"
    settings.CORAL_DATA_DIR.mkdir()


@pytest.fixture
def run_shell(lab, seat):
    (lab.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")

    def run_shell(command):
        subprocess.run(command, shell=True, cwd=seat.worktree, env=lab.environ, check=True)

    return run_shell


COMMIT = "git commit -q --allow-empty -m work"


@pytest.mark.parametrize(
    ("command", "expected_reason"),
    [
        ("echo secret >.env", "'.env'"),
        ("mkdir results && echo 1 >results/run.csv", "'results/run.csv'"),
        (f"git init -q vendor/tool && cd vendor/tool && {COMMIT}", "vendor/tool/.git/"),
        (f"cd src && git init -q && {COMMIT}", "src/.git/"),
        ("git update-index --skip-worktree config && echo two >config", "'config'"),
        ("git update-index --assume-unchanged config && echo two >config", "'config'"),
        ("echo notes >library/notes.txt", "'library/notes.txt'"),
        ('mkdir -p "$(git rev-parse --git-dir)/modules/library"', "submodules"),
        (f"git checkout -q --detach && {COMMIT}", "not merged"),
        (f"git checkout -q --detach && {COMMIT} && git checkout -q -", "is on no branch"),
        (f"{COMMIT} && git update-ref refs/worktree/saved HEAD && git reset -q HEAD^", "is on no branch"),
        ("echo two >config && git -c sequence.editor='echo break >' rebase -i --autostash HEAD", "rebase"),
        ("git bisect start", "bisection"),
    ],
)
def test_worktree_with_work_is_kept(seat, run_shell, command, expected_reason):
    run_shell(command)
    (message,) = actions.end_agents([seat.agent_id])
    assert expected_reason in message
    assert Path(seat.worktree, "config").exists()


def test_worktree_without_work_is_removed(repository, seat, run_git, run_shell):
    run_shell(
        f"git checkout -q --detach && git checkout -q - && {COMMIT} && {COMMIT}2 --amend && mkdir empty"
    )
    run_git(repository, "merge", seat.branch)
    seat.folder.mkdir(parents=True)
    (seat.folder / "hook-endpoint").write_text("token")
    assert actions.end_agents([seat.agent_id]) == []
    assert not Path(seat.worktree).exists()
    assert not seat.folder.exists()
    assert seat.branch not in run_git(repository, "branch")


def test_worktree_in_which_another_agent_works_is_kept(seat):
    other = Agent.objects.create(session_id="reviewer", working_dir=f"{seat.worktree}/src")
    Seat.objects.create(agent=other)
    assert "reviewer works in it" in actions.end_agents([seat.agent_id])[0]


def test_files_that_a_cli_saved_in_the_agent_directory_are_kept(seat):
    memory_file = seat.folder / "gemini-home" / ".gemini" / "GEMINI.md"
    memory_file.parent.mkdir(parents=True)
    memory_file.write_text("a saved memory")
    (seat.folder / "hook-endpoint").write_text("token")
    actions.end_agents([seat.agent_id])
    assert [path for path in seat.folder.rglob("*") if path.is_file()] == [memory_file]


def test_deleting_a_board_keeps_a_worktree_with_ignored_files(
    seat, run_shell, operator, django_capture_on_commit_callbacks
):
    Seat.objects.update(team=Team.objects.create(board=create_board("team")))
    run_shell("echo secret >.env")
    with django_capture_on_commit_callbacks(execute=True):
        operator.delete("board/team", force=True)
    assert Path(seat.worktree, ".env").exists()
    assert seat.worktree in Alert.objects.showing().get().text


def install_post_checkout_hook(repository, script):
    hook = repository / ".git" / "hooks" / "post-checkout"
    hook.write_text(f"#!/bin/sh\n{script}\n")
    hook.chmod(0o755)


def test_failed_launch_reports_a_worktree_that_it_keeps(repository, launch_agent, settings):
    install_post_checkout_hook(repository, "echo secret >.env; echo no licence >&2; exit 1")
    assert "no licence" in launch_agent(expect=400, worktree=True)
    (env_file,) = settings.CORAL_DATA_DIR.glob("worktrees/*/.env")
    assert str(env_file.parent) in Alert.objects.showing().get().text


def test_git_timeout_kills_the_hook(repository, tmp_path):
    pid_file = tmp_path / "pid"
    alias = f"alias.hang=!echo $$ >{pid_file}; exec sleep 600"
    with pytest.raises(Invalid, match="timed out"):
        worktrees.run_git(repository, "-c", alias, "hang", timeout_seconds=2)

    def has_exited():
        try:
            return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(has_exited)
