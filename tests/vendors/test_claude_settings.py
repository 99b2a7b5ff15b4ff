"""Coral's `--settings` must add to each of Claude Code's settings scopes."""

import json

import pytest

from agents.vendors.base import Moment


@pytest.mark.real_cli
def test_claude_keeps_the_settings_of_each_scope(bench_for):
    bench = bench_for("claude")
    project_directory = bench.lab.work / ".claude"
    (project_directory / "output-styles").mkdir(parents=True)
    (project_directory / "output-styles/terse.md").write_text("---\nname: terse\n---\nAnswer in one word.")
    (bench.lab.work / "CLAUDE.md").write_text("The project uses tabs.")
    settings_files = {
        "user": bench.lab.home / ".claude/settings.json",
        "project": project_directory / "settings.json",
        "local": project_directory / "settings.local.json",
    }
    for scope, path in settings_files.items():
        hook = {"type": "command", "command": f"echo 'Context of the {scope} hook.'"}
        settings = {
            "permissions": {"allow": [f"Bash(mkdir {scope})"], "deny": [f"Bash(coral-board {scope}:*)"]},
            "hooks": {"UserPromptSubmit": [{"hooks": [hook]}]},
            "outputStyle": "terse",
        }
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(settings))
    commands = [
        f"[[run {program} {scope}]]" for scope in settings_files for program in ("mkdir", "coral-board")
    ]

    bench.launch(first_prompt=f"go {' '.join(commands)}")

    request = bench.after_turns(1)
    assert not bench.sink.at(Moment.PROMPT)
    assert all((bench.lab.work / scope).is_dir() for scope in settings_files)
    assert all(f"Context of the {scope} hook." in request for scope in settings_files)
    assert "board: keeper ran" not in request
    assert all(text in request for text in ("Answer in one word.", "project uses tabs.", "lighthouse keeper"))
