"""Output that an agent CLI would truncate, or that the caller's shell sends elsewhere."""

import json
import re
import subprocess
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coral_board.client import Client
from coral_board.destination import MARGIN_BYTES, Destination
from coral_board.output import Confirmation, Output, get_first_page, split_first_page
from tests.support.server import BIN

CODEX = {"CODEX_THREAD_ID": "thread"}
CODEX_LIMIT_BYTES = 10_000
LINES = [f"line-{number:03} {'語' * 20}" for number in range(300)]


def join_team(coral):
    coral.cli("dev", "join", "team", "--as", "Dev")
    coral.cli("qa", "join", "team", "--as", "QA")


def count_unread(coral):
    return coral.api.get("board/team/messages/check", session_id="qa")["total"]


def read_all_pages(coral, *arguments, before_each_page=lambda: None):
    """Run a command in Codex's shell, and each `more` that its output names."""
    pages = []
    while arguments:
        before_each_page()
        result = coral.cli("qa", *arguments, **CODEX)
        assert len((result.stdout + result.stderr).encode()) < CODEX_LIMIT_BYTES
        pages.append(result.stdout)
        arguments = re.search(r"run: coral-board (more) (\w+)]\n\Z", result.stdout)
        arguments = arguments and arguments.groups()
    return "".join(pages)


def run_in_shell(coral, command, **environ):
    environ = {**coral.environ, "CORAL_AGENT": "qa", **environ}
    return subprocess.run(["bash", "-c", command], env=environ, capture_output=True, text=True, check=True)


def test_long_bodies_are_paged_and_count_as_read_after_the_last_page(coral):
    join_team(coral)
    body = "\n".join(LINES)
    coral.post(body)
    coral.api.post("board/team/tasks", title="long", body=body)
    coral.cli("qa", "agents", "list")
    coral.cli("dev", "agents", "thread-start", "--subject", "long", "--member", "QA")
    posted = json.loads(
        coral.cli("dev", "agents", "post", "long", "subject", "--body", body, "--json").stdout
    )
    unread_counts = []

    outputs = [
        read_all_pages(coral, "read", before_each_page=lambda: unread_counts.append(count_unread(coral)))
    ]
    outputs += [
        read_all_pages(coral, "task", "claim"),
        read_all_pages(coral, "agents", "message", posted["message_id"]),
        read_all_pages(coral, "read", "--last", "1"),
    ]

    assert (unread_counts, count_unread(coral)) == ([1, 1, 1], 0)
    assert [re.findall(r"line-\d+ 語+", output) for output in outputs] == [LINES] * 4
    assert list((coral.data / "pages").iterdir()) == []
    assert "No pages are left" in coral.cli("qa", "more", "../server", expect=1).stderr


def test_long_output_for_an_agent_cli_uses_one_stream(coral):
    # Codex merges stdout and stderr in chunks of 8 KiB, so a note on stderr can split a message.
    join_team(coral)
    for _ in range(7):
        coral.post("語" * 1300)

    result = coral.cli("qa", "read", **CODEX)
    assert result.stderr == ""
    assert result.stdout.endswith("語\n5 more unread. Run `coral-board read` again.\n")

    result = coral.cli("qa", "read", "--json", **CODEX)
    assert result.stderr == ""
    assert [message["content"] for message in json.loads(result.stdout)] == ["語" * 1300] * 2

    assert "2 more unread" in coral.cli("qa", "read", "--limit", 1).stderr


def test_notes_of_short_output_for_an_agent_cli_go_to_stderr(coral):
    join_team(coral)
    coral.post("first")
    coral.post("second")

    assert "1 more unread" in coral.cli("qa", "read", "--limit", 1, **CODEX).stderr


def test_pages_that_a_subagent_read_are_printed_again_for_its_parent(coral):
    (dev,) = coral.launch("Dev")
    dev.type("a draft, which blocks the wake-up")
    coral.post("\n".join(LINES))
    api = coral.api_of(dev.session_id)
    payload = {"hook_event_name": "PreToolUse", "tool_input": {"command": "coral-board read"}}

    api.post("hooks", agent_id="subagent", **payload)
    assert "stays unread" in coral.cli(dev.session_id, "read", expect=1).stderr
    api.post("hooks", **payload)
    assert LINES[0] in coral.cli(dev.session_id, "read").stdout
    assert coral.cli(dev.session_id, "read").stdout.startswith("[Page 2 of 3]")


def test_json_that_marks_nothing_as_read_is_not_paged(coral):
    join_team(coral)
    body = "\n".join(LINES)
    coral.post(body)
    assert json.loads(coral.cli("qa", "read", "--last", 1, "--json", **CODEX).stdout)[0]["content"] == body
    assert "End of page 1" in coral.cli("qa", "read", "--json", **CODEX).stdout


def test_status_closes_its_details_only_after_the_last_page(coral):
    join_team(coral)
    coral.cli("qa", "task", "add", "long", "--assignee", "Dev")
    coral.cli("dev", "task", "claim")
    coral.cli("dev", "task", "complete", 1, "--message", "\n".join(LINES[:200]))

    assert "End of page 1" in coral.cli("qa", "status", **CODEX).stdout
    assert re.findall(r"line-\d+ 語+", read_all_pages(coral, "status")) == LINES[:200]
    assert "line-000" not in coral.cli("qa", "status", **CODEX).stdout


def test_piped_reads_stay_unread_for_an_agent_and_are_recoverable_for_a_script(coral):
    join_team(coral)
    for number in range(12):
        coral.post(f"note {number}")

    for redirection in ("| head -5", "2>&1 | head -5", "> /dev/null"):
        result = run_in_shell(coral, f"coral-board read {redirection}", CLAUDECODE="1")
        assert "Nothing was marked as read" in result.stdout + result.stderr
    assert count_unread(coral) == 12

    recovery_command = run_in_shell(coral, "coral-board read | head -5").stderr.partition("again: ")[2]
    assert count_unread(coral) == 0
    assert run_in_shell(coral, recovery_command).stdout.count("note") == 12

    coral.post("one more")
    assert run_in_shell(coral, "cd / && coral-board read; true", CLAUDECODE="1").stderr == ""
    assert count_unread(coral) == 0


def test_an_endless_file_is_refused_without_being_read(tmp_path):
    command = f"yes | {BIN}/coral-board post -"
    environ = {"CORAL_DATA_DIR": str(tmp_path), "CORAL_AUTOSTART": "0", "PATH": "/usr/bin:/bin"}
    result = subprocess.run(["sh", "-c", command], env=environ, capture_output=True, text=True, timeout=60)
    assert (result.returncode, "exceeds the limit of 256 KiB" in result.stderr) == (1, True)


@given(st.text("a語😀\n"), st.integers(8, 30))
def test_pages_keep_every_character_and_their_size(text, max_bytes):
    pages, remaining_text = [], text
    while remaining_text:
        page, remaining_text = split_first_page(remaining_text, max_bytes)
        pages.append(page)
    assert "".join("".join(pages).split()) == "".join(text.split())
    assert all(len(page.encode()) <= max_bytes for page in pages)


@pytest.mark.parametrize(
    ("arguments", "elapsed_seconds", "is_confirmed"),
    [({}, 10, False), ({}, 1, True), ({"yield_time_ms": 1000}, 1, False), (None, 10, True)],
    ids=["late", "in_time", "short_yield", "outside_codex"],
)
def test_output_after_codex_has_stopped_waiting_is_not_confirmed(
    monkeypatch, create_codex_destination, arguments, elapsed_seconds, is_confirmed
):
    client = Client()
    client.destination = create_codex_destination("call_1", "function_call", arguments=json.dumps(arguments))
    if arguments is None:
        client.destination = Destination(is_agent=True, started_at=0)
    monkeypatch.setattr("coral_board.destination.time", SimpleNamespace(monotonic=lambda: elapsed_seconds))
    output = Output([], "mail", confirmation=Confirmation("POST", "cursor", {}))

    assert bool(get_first_page(client, output).after) == is_confirmed


@pytest.mark.parametrize(
    ("script", "expected_limit_bytes"),
    [
        ("tools.run({cmd: 'coral-board check', max_output_tokens: 9}); tools.run('coral-board read')", 9000),
        ("tools.exec_command({max_output_tokens: 1_000, cmd: 'coral-board read'})", 4000),
        ('// @exec: {"max_output_tokens": 500}\ntools.exec_command({cmd: "coral-board read"})', 2000),
        ("['coral-board read'].map(cmd => tools.exec_command({cmd, max_output_tokens: 500}))", 2000),
    ],
)
def test_page_size_follows_the_limits_of_a_script_that_apply_to_the_command(
    create_codex_destination, script, expected_limit_bytes
):
    destination = create_codex_destination("exec-1", "custom_tool_call", input=script)
    assert destination.max_bytes == expected_limit_bytes - MARGIN_BYTES


@pytest.fixture
def create_codex_destination(monkeypatch, tmp_path):
    """Return a function that gives the destination of a `coral-board read` whose call has these fields."""
    monkeypatch.setattr("sys.argv", ["coral-board", "read"])
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_THREAD_ID", "thread")
    monkeypatch.chdir(tmp_path)

    def create_destination(call_id, record_type, **fields):
        transcript = tmp_path / "sessions/2027/01/08/rollout-thread.jsonl"
        transcript.parent.mkdir(parents=True)
        payload = {"type": record_type, "call_id": "call_1", **fields}
        transcript.write_text(json.dumps({"payload": payload}, separators=(",", ":")) + "\n")
        return Destination(is_agent=True, codex_thread_id="thread", codex_call_id=call_id, started_at=0)

    return create_destination
