"""Each CLI itself, against the mock model. A start is the slow part, so each test makes several checks."""

import subprocess

import psutil
import pytest

from agents.vendors.base import Activity, Failure, Moment
from tests.lab.lab import REAL_CLIS
from tests.vendors.bench import TOKEN
from tests.vendors.screens import LONG_LINE

REAL = [pytest.param(name, marks=pytest.mark.real_cli) for name in REAL_CLIS]
ALL = [*REAL, "scripted"]
ROLE = 'You keep the lighthouse with @Backend. Say "it\'s $HOME", `twice`,\nin 日本語.'
USERS_FILES = {
    "claude": (".claude/settings.json", "Stop", ".claude/CLAUDE.md"),
    "gemini": (".gemini/settings.json", "AfterAgent", ".gemini/GEMINI.md"),
    "codex": (".codex/config.toml", "Stop", ".codex/AGENTS.md"),
}


def filler(label, length):
    """Text that takes three bytes a character, and differs at both ends."""
    return f"{label} {'語' * length}"[: length - 4] + " end"


@pytest.mark.parametrize("name", ALL)
def test_the_model_gets_role_prompt_board_output_and_whole_contexts(bench_for, name):
    bench = bench_for(name)
    contexts = {
        Moment.START: filler("start", bench.vendor.context_limit),
        Moment.SUBMIT: filler("submit", bench.vendor.context_limit),
        Moment.TOOL_END: filler("tool", bench.vendor.context_limit),
        Moment.TURN_END: filler("turn", bench.vendor.context_limit // (3 if name == "codex" else 1)),
    }
    bench.sink.contexts = dict(contexts)
    bench.launch(role_prompt=ROLE, first_prompt="--begin [[run coral-board post 'hi @Lead']] [[say over]]")

    sent = bench.after_turns(2)

    assert ROLE in sent
    assert "board: keeper ran post hi @Lead" in sent
    assert [moment for moment, context in contexts.items() if context not in sent] == []
    assert bench.sink.at(Moment.SUBMIT)[0].text.startswith("--begin")
    assert bench.sink.at(Moment.TOOL_START)[0].text == "coral-board post 'hi @Lead'"
    assert bench.sink.at(Moment.TURN_END)[0].text == "over"
    assert not bench.sink.at(Moment.PROMPT)
    process = psutil.Process(bench.pane.pid)
    assert bench.vendor.recognises(process.cmdline())
    assert TOKEN not in " ".join(process.cmdline())

    bench.submit("go [[run coral-board read && mkdir chained]]")
    bench.until(lambda: bench.sink.at(Moment.PROMPT) or len(bench.sink.at(Moment.TURN_END)) == 3)
    assert not (bench.lab.work / "chained").exists()


@pytest.mark.parametrize("name", ALL)
def test_a_briefing_reaches_the_model_after_resume_compaction_and_clear(bench_for, name):
    bench = bench_for(name)
    bench.launch(first_prompt="remember the albatross")
    bench.after_turns(1)
    first_id = bench.sink.hooks[-1].conversation_id
    bench.until(lambda: any(b"mock done" in text or b'"done"' in text for text in saved_texts(bench)))

    def briefed(source, cause):
        bench.sink.briefing = f"briefing after {source}"
        bench.sink.hooks.clear()
        cause()
        if name != "codex":  # Its start hook comes with the next prompt.
            bench.until(lambda: bench.sink.hooks)
        elif source == "compact":
            bench.until(lambda: "Context compacted" in bench.screen())
        elif source == "clear":
            bench.until(lambda: "go on" not in bench.screen())
        sent = bench.take_turn("go on")
        assert f"briefing after {source}" in sent
        assert "lighthouse keeper" in sent
        return sent, bench.sink.hooks[-1].conversation_id

    sent, resumed_id = briefed(
        "resume", lambda: bench.launch(conversation_id=first_id, first_prompt="resent")
    )
    assert ("albatross" in sent, "resent" in sent.split(), resumed_id) == (True, False, first_id)
    briefed("compact", lambda: bench.submit("/compress" if name == "gemini" else "/compact"))
    sent, cleared_id = briefed("clear", lambda: bench.submit("/clear"))
    assert "albatross" not in sent
    assert cleared_id != first_id


def saved_texts(bench):
    patterns = (
        "home/.claude/projects/*/*.jsonl",
        "home/.codex/sessions/**/*.jsonl",
        "agent/**/*-*.json*",
        "home/.gemini/tmp/*/chats/*.jsonl",
    )
    return [path.read_bytes() for pattern in patterns for path in bench.folder.glob(pattern)]


@pytest.mark.parametrize("name", ALL)
def test_a_cli_started_by_hand_is_read_without_hooks(bench_for, name):
    bench = bench_for(name)
    bench.start([name, *bench.lab.flags(name)], bench.lab.environ)

    bench.submit(LONG_LINE[: bench.vendor.line_limit - 26] + " [[run touch x]] [[ask]] y")
    bench.sees(Activity.AT_PROMPT, box=None)
    bench.press_until("Enter", lambda: (bench.lab.work / "x").exists() or "Which colour?" in bench.screen())
    bench.until(lambda: "Which colour?" in bench.screen())
    bench.sees(Activity.AT_PROMPT, box=None)
    bench.press_until("Escape", lambda: bench.look().activity is not Activity.AT_PROMPT)

    bench.submit("go [[error 400]]")
    bench.sees(Activity.IDLE, box="", failure=Failure.API_ERROR)
    bench.submit("go [[error 429]]")
    bench.sees(Activity.AT_PROMPT if name == "gemini" else Activity.IDLE, failure=Failure.USAGE_LIMIT)
    assert bench.sink.payloads == []


@pytest.mark.parametrize("name", REAL)
def test_the_users_settings_and_hooks_work_on_unedited_and_a_dead_server_is_silent(bench_for, name):
    bench = bench_for(name)
    settings, event, memory = USERS_FILES[name]
    witness = bench.folder / "their-hook-ran"
    hook = {"type": "command", "command": f"touch {witness}"}
    bench.lab.configure(settings, {"hooks": {event: [{"hooks": [hook]}]}})
    (bench.lab.home / memory).write_text("The user likes tabs.")
    before = (bench.lab.home / settings).read_text()
    bench.sink.close()
    # Codex runs a user's hook only once they have trusted it.
    flags = bench.lab.flags(name) + ["--dangerously-bypass-hook-trust"] * (name == "codex")

    bench.launch(flags=flags, first_prompt="go [[run echo hi]]")
    bench.until(witness.exists)
    bench.sees(Activity.IDLE, box="")

    assert "The user likes tabs." in bench.lab.model_calls()[-1]["text"]
    assert "failed" not in bench.screen().lower()
    after = (bench.lab.home / settings).read_text()
    assert after.partition("\n[tui")[0] == before  # Codex itself notes there which tips it has shown.


@pytest.mark.parametrize("name", REAL)
def test_no_box_is_reported_on_the_way_to_a_trust_dialog(bench_for, name):
    bench = bench_for(name)
    bench.lab.work = bench.folder / "untrusted"
    subprocess.run(["git", "init", "--quiet", bench.lab.work], env=bench.lab.environ, check=True)
    boxes = set()

    def at_dialog():
        sight = bench.look()
        boxes.add(sight.box)
        return sight.activity is Activity.AT_PROMPT

    bench.launch()
    bench.until(at_dialog)

    assert boxes == {None}
