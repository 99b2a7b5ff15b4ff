"""The hook client, and the reading of payloads."""

import json
import socket
import subprocess
from contextlib import closing

import pytest

from agents.vendors import BUILT_IN, hooks
from agents.vendors.base import Failure, Moment
from tests.vendors.bench import HookSink, launch_in

SUBMIT = {"hook_event_name": "UserPromptSubmit", "prompt": "é" * 500_000}


@pytest.fixture
def sink():
    with closing(HookSink(BUILT_IN["claude"])) as sink:
        yield sink


def run_hook(folder, url, payload=SUBMIT, **changes):
    command = hooks.hook_command(launch_in(folder, hook_url=f"{url}/hooks", **changes))
    done = subprocess.run(command, shell=True, input=json.dumps(payload), capture_output=True, text=True)
    return done.returncode, done.stdout, done.stderr


def test_the_client_posts_the_payload_and_prints_the_reply(sink, tmp_path):
    sink.contexts[Moment.SUBMIT] = "news"
    status, reply, errors = run_hook(tmp_path, sink.url)
    assert (status, errors, sink.payloads) == (0, "", [SUBMIT])
    assert json.loads(reply)["hookSpecificOutput"]["additionalContext"] == "news"


def test_the_client_is_silent_when_it_is_refused(sink, tmp_path):
    assert run_hook(tmp_path, sink.url, token="another") == (0, "", "")


def test_the_client_is_silent_when_the_server_is_down(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert run_hook(tmp_path, f"http://127.0.0.1:{closed.getsockname()[1]}") == (0, "", "")


def test_the_client_gives_up_silently_on_a_server_that_hangs(tmp_path, monkeypatch):
    monkeypatch.setattr(hooks, "HOOK_TIMEOUT_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        assert run_hook(tmp_path, f"http://127.0.0.1:{deaf.getsockname()[1]}") == (0, "", "")


@pytest.mark.parametrize("name", BUILT_IN)
@pytest.mark.parametrize("payload", [{}, {"hook_event_name": ["Stop"]}, {"hook_event_name": "SubagentStop"}])
def test_a_payload_that_says_nothing_is_no_hook(name, payload):
    assert BUILT_IN[name].parse_hook(payload) is None


def test_fields_of_any_shape_become_text_that_a_database_takes():
    payload = {
        "hook_event_name": "UserPromptSubmit",
        "session_id": 7,
        "prompt": "a\0b\ud800",
        "agent_id": "x",
    }
    hook = BUILT_IN["claude"].parse_hook(payload)
    assert (hook.conversation_id, hook.text, hook.from_subagent) == ("", "ab?", True)


def test_claudes_failure_hook_tells_a_limit_and_its_end():
    words = "You've hit your 5-hour limit · resets 10:33pm (UTC)"
    payload = {"hook_event_name": "StopFailure", "error": "rate_limit", "last_assistant_message": words}
    hook = BUILT_IN["claude"].parse_hook(payload)
    assert (hook.moment, hook.failure, f"{hook.resets_at:%H:%M}") == (
        Moment.FAILURE,
        Failure.USAGE_LIMIT,
        "22:33",
    )


@pytest.mark.parametrize(
    ("fields", "moment"),
    [
        ({"hook_event_name": "SessionStart", "source": "startup"}, Moment.START),
        ({"hook_event_name": "SessionStart", "source": "clear"}, Moment.COMPACTED),
        ({"hook_event_name": "AfterAgent", "prompt_response": "[no response text]"}, Moment.INTERRUPT),
        ({"hook_event_name": "Notification", "notification_type": "ToolPermission"}, Moment.PROMPT),
    ],
)
def test_geminis_hooks_are_named_for_what_they_can_do(fields, moment):
    assert BUILT_IN["gemini"].parse_hook(fields).moment is moment
