"""Coral's `--config` flags must include the user's values from each of Codex's configuration layers."""

import subprocess
import tomllib

import pytest
import tomli_w

from agents.vendors import BUILT_IN
from agents.vendors.codex import configuration
from tests.vendors.bench import launch_in

ROLE = "You are the lighthouse keeper."
LAYER_FILES = {
    "system": "etc/config.toml",
    "user": ".codex/config.toml",
    "profile": ".codex/work.config.toml",
    "project": "repository/.codex/config.toml",
    "subdirectory": "repository/backend/.codex/config.toml",
}


def write_toml(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(tomli_w.dumps(settings))


def get_overrides(home, working_directory, flags=()):
    """Return the value of the last `--config` flag for each dotted key in the launch command."""
    argv = BUILT_IN["codex"].prepare(launch_in(home, working_dir=working_directory, flags=flags)).argv
    pairs = dict(
        flag.removeprefix("--config=").split("=", 1) for flag in argv if flag.startswith("--config=")
    )
    return {key: tomllib.loads(f"value={text}")["value"] for key, text in pairs.items()}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setattr(configuration, "SYSTEM_CONFIG_FILE", tmp_path / LAYER_FILES["system"])
    (tmp_path / "repository" / ".git").mkdir(parents=True)
    (tmp_path / "repository" / "backend").mkdir()
    return tmp_path / "repository"


def test_instructions_come_from_the_layer_with_the_highest_precedence(tmp_path, repository):
    for layer, path in LAYER_FILES.items():
        write_toml(tmp_path / path, {"developer_instructions": layer})
        overrides = get_overrides(tmp_path, repository / "backend", ["-pwork"])
        assert overrides["developer_instructions"] == f"{ROLE}\n\n{layer}"


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], "project"),
        (["--cd", "backend"], "subdirectory"),
        (["-cdeveloper_instructions=Be brief."], "Be brief."),
        (["--config", 'developer_instructions = "a=b"'], "a=b"),
        (["--cd", "backend/..", "-c", "developer_instructions=1 tab"], "1 tab"),
    ],
)
def test_flags_select_or_replace_the_instructions(tmp_path, repository, flags, expected):
    for layer in ("project", "subdirectory"):
        write_toml(tmp_path / LAYER_FILES[layer], {"developer_instructions": layer})
    assert get_overrides(tmp_path, repository, flags)["developer_instructions"] == f"{ROLE}\n\n{expected}"


@pytest.mark.parametrize(("trust_level", "expected"), [("trusted", "project"), ("untrusted", "user")])
def test_worktree_has_the_trust_level_of_its_repository(tmp_path, repository, trust_level, expected):
    worktree = tmp_path / "worktree"
    write_toml(worktree / ".codex/config.toml", {"developer_instructions": "project"})
    git_directory = repository / ".git/worktrees/worktree"
    git_directory.mkdir(parents=True)
    (git_directory / "commondir").write_text("../..\n")
    (repository / ".git/HEAD").touch()
    (worktree / ".git").write_text(f"gitdir: {git_directory}\n")
    projects = {str(repository): {"trust_level": trust_level}}
    write_toml(tmp_path / LAYER_FILES["user"], {"developer_instructions": "user", "projects": projects})
    assert get_overrides(tmp_path, worktree)["developer_instructions"] == f"{ROLE}\n\n{expected}"


def test_project_root_markers_limit_the_project_layers(tmp_path, repository):
    write_toml(tmp_path / LAYER_FILES["project"], {"developer_instructions": "project"})
    write_toml(tmp_path / LAYER_FILES["user"], {"project_root_markers": []})
    assert get_overrides(tmp_path, repository / "backend")["developer_instructions"] == ROLE


def test_invalid_project_file_refuses_the_launch_with_its_path(tmp_path, repository):
    (repository / ".codex").mkdir()
    (repository / ".codex/config.toml").write_text("developer_instructions =")
    with pytest.raises(ValueError, match=r"repository/\.codex/config\.toml: Invalid value"):
        get_overrides(tmp_path, repository)


@pytest.mark.real_cli
def test_codex_keeps_the_settings_of_a_project_that_is_trusted_after_the_launch(bench_for):
    bench = bench_for("codex")
    repository = bench.folder / "new-repository"
    subprocess.run(["git", "init", "--quiet", repository], env=bench.lab.environ, check=True)
    write_toml(repository / ".codex/config.toml", {"developer_instructions": "The project uses tabs."})
    bench.lab.work = repository / "backend"
    bench.lab.work.mkdir()
    policy = {"set": {"PATH": "/usr/bin:/bin:/users-tools"}, "include_only": ["HOME"]}
    bench.lab.configure(
        ".codex/config.toml",
        {
            "developer_instructions": "The user likes spaces.",
            "allow_login_shell": True,
            "shell_environment_policy": policy,
            "tui": {"terminal_title": ["model"]},
        },
    )
    bench.launch(
        first_prompt='go [[tool exec_command {"cmd": "coral-board read", "login": false}]]'
        ' [[tool exec_command {"cmd": "echo $PATH", "login": false}]]'
        ' [[tool exec_command {"cmd": "echo login-$((6 * 7))", "login": true}]]'
    )
    bench.until(lambda: "Trust this folder?" in bench.screen())
    bench.press_until("Enter", lambda: "Trust this folder?" not in bench.screen())

    request = bench.after_turns(1)

    assert f"{ROLE}\n\nThe project uses tabs." in request
    assert "The user likes spaces." not in request
    assert "board: keeper ran read" in request
    assert ":/users-tools" in request
    assert "login-42" in request
    assert bench.tmux.capture(bench.pane.id).pane.title.endswith("mock-model")
