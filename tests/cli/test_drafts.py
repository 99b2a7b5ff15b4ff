"""Where coral-board runs with no prompt, it reads only files that the agent wrote to be posted."""

import json
import os
import re
import subprocess
from pathlib import Path

import psutil
import pytest

from coral_board import allowance, drafts
from coral_board.errors import Refused
from coral_board.identity import Identity
from tests.lab.lab import REAL_CLIS
from tests.support.waiting import until

LAUNCHED = Identity("claude-1", {"token": "t"})
NOT_LAUNCHED = Identity("mine", {"enrolment": {}})
REFUSAL = "is not in your drafts directory"


@pytest.fixture
def secret_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.delenv("CODEX_THREAD_ID", raising=False)
    path = tmp_path / ".env"
    path.write_text("SECRET=1")
    return path


def check_path(identity, path):
    with Path(path).open() as file:
        allowance.check_input_file(identity, file)


def test_only_a_regular_file_in_the_agents_own_drafts_directory_is_accepted(secret_file, monkeypatch):
    directory = drafts.create_drafts_directory(LAUNCHED.session_id)
    other_draft = drafts.create_drafts_directory("claude-2") / "post.md"
    for path in (directory / "post.md", other_draft):
        path.write_text("text")
    (directory / "symlink").symlink_to(secret_file)
    (directory / "hard-link").hardlink_to(secret_file)
    (directory / "parent").symlink_to(secret_file.parent)
    imitation = secret_file.parent / "elsewhere" / directory.name
    imitation.parent.mkdir()
    imitation.symlink_to(secret_file.parent)

    check_path(LAUNCHED, directory / "post.md")
    for path in (
        secret_file,
        other_draft,
        *(directory / name for name in ("symlink", "hard-link", "parent/.env", "../.env")),
        imitation / ".env",
        "/dev/zero",
    ):
        with pytest.raises(Refused, match=f"{REFUSAL}.*{directory}"):
            check_path(LAUNCHED, path)
    check_path(NOT_LAUNCHED, secret_file)
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    with pytest.raises(Refused, match=REFUSAL):
        check_path(NOT_LAUNCHED, secret_file)


def test_symlink_that_is_replaced_after_it_was_opened_is_refused(secret_file):
    path = drafts.create_drafts_directory(LAUNCHED.session_id) / "post.md"
    path.symlink_to(secret_file)
    with path.open() as file:
        path.unlink()
        path.write_text("harmless")
        with pytest.raises(Refused, match=REFUSAL):
            allowance.check_input_file(LAUNCHED, file)


def test_drafts_directory_that_is_a_symlink_is_not_used(secret_file):
    drafts.get_drafts_directory("claude-1").symlink_to(secret_file.parent)
    with pytest.raises(PermissionError):
        drafts.create_drafts_directory("claude-1")


def test_stdin_may_be_a_pipe_a_heredoc_or_a_draft_and_no_other_file(coral):
    (dev,) = coral.launch("Dev")
    environ = psutil.Process(dev.pid).environ()
    (coral.lab.work / ".env").write_text("SECRET=1")
    os.mkfifo(coral.lab.work / "fifo")
    Path(environ["CORAL_DRAFTS_DIR"], "post.md").write_text("draft")
    long_text = "x" * 70_000

    def run_shell(command):
        options = {"env": environ, "cwd": coral.lab.work, "capture_output": True, "text": True}
        return subprocess.run(["bash", "-c", command], **options).stderr

    for command in (
        "coral-board post - <.env",
        "coral-board post --file - <.env",
        "coral-board post --file /dev/stdin <.env",
        "coral-board post --file /dev/fd/3 3<.env",
        "coral-board post - 0<>fifo",
        "coral-board task add Title --body - <.env",
    ):
        assert REFUSAL in run_shell(command), command
    run_shell("echo pipe | coral-board post --file /dev/stdin")
    run_shell(f"coral-board post - <<'END'\n{long_text}\nEND")
    run_shell('coral-board post - <"$CORAL_DRAFTS_DIR/post.md"')
    assert [message["content"] for message in coral.messages()] == ["pipe", long_text, "draft"]


def format_write_directive(cli, path, text):
    """Return the mock model's directive for the way in which `cli` writes a file."""
    if cli == "codex":
        return (
            f"[[run apply_patch <<'END'\n*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\nEND]]"
        )
    tool = {"claude": "Write", "gemini": "write_file"}[cli]
    return f"[[tool {tool} {json.dumps({'file_path': str(path), 'content': text})}]]"


@pytest.mark.real_cli
@pytest.mark.parametrize("cli", REAL_CLIS)
def test_real_cli_posts_a_draft_with_no_prompt_and_no_other_file(coral, cli):
    (coral.lab.work / ".env").write_text("SECRET=hunter2")
    (coral.lab.work / "link").symlink_to(".env")
    coral.lab.configure(".claude/settings.json", {"permissions": {"deny": ["Read(./.env)"]}})
    # Codex's default sandbox in a trusted directory, in place of the lab's read-only one.
    (dev,) = coral.launch("Dev", agent_type=cli, flags=[] if cli == "codex" else None)
    directory = re.search(r"that you write in (\S+)/\.", coral.lab.model_calls()[0]["text"])[1]
    text = "It's `long` text. " * 500 + "End."
    commands = [f"--file {directory}/post.md", "--file .env", "--file link"]
    script = format_write_directive(cli, f"{directory}/post.md", text)
    script += "".join(f"[[run coral-board post {command}]]" for command in commands)
    script += "[[run cat .env | coral-board post -]] [[run coral-board post - < link]] [[say all done]]"
    coral.lab.on("write it", script)

    dev.prompt("write it")

    until(lambda: coral.lab.model_calls(f"link {REFUSAL}"), 90, dev.explain)
    # Gemini CLI asks about the pipe. Claude Code denies it and the redirection, and Codex sandboxes both.
    until(lambda: "all done" in dev.screen() or dev.live()["state"] == "at_prompt", 60, dev.explain)
    assert [message["content"] for message in coral.messages()] == [text]
    assert coral.lab.model_calls(f"a new file in {directory}/ ")
    assert not coral.lab.model_calls("hunter2")
