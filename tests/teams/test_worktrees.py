import subprocess
from pathlib import Path


def test_a_worktree_is_removed_only_when_it_holds_nothing_unsaved(coral):
    def git(folder, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", folder, *identity, *arguments]
        return subprocess.run(command, env=coral.environ, check=True, capture_output=True, text=True).stdout

    git(coral.lab.work, "commit", "--allow-empty", "-m", "Start")
    team = coral.launch("Clean", "Untracked", "Unmerged", "Merged", worktree=True)
    clean, untracked, unmerged, merged = folders = [Path(agent.live()["working_dir"]) for agent in team]
    (untracked / "notes.txt").write_text("mine")
    git(unmerged, "commit", "--allow-empty", "-m", "Not merged")
    git(merged, "commit", "--allow-empty", "-m", "Merged")
    git(coral.lab.work, "merge", git(merged, "branch", "--show-current").strip())
    assert git(clean, "branch", "--show-current").startswith("coral/clean-")

    said = coral.coral("end", "--team", "team").stdout

    assert [folder.exists() for folder in folders] == [False, True, True, False]
    assert f"uncommitted work: {untracked}" in said
    assert f"not merged: {unmerged}" in said
    assert len(git(coral.lab.work, "branch").splitlines()) == 3
    assert len(coral.api.get("alerts")) == 2
