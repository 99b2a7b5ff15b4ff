"""What a hook's reply may carry for each CLI, and when that counts as read."""

import json

import pytest

from agents.models import Agent, Notice
from agents.outbox import compose, raise_notice
from agents.vendors import BUILT_IN

RESULT = {"llmContent": "ok"}


@pytest.fixture
def dev(join):
    return join("Dev")


@pytest.fixture
def qa(join):
    return join("QA", receive_mode="mentions")


@pytest.fixture
def transcript(qa, tmp_path):
    """Makes QA a Gemini CLI, and returns its transcript."""
    Agent.objects.filter(pk=qa.pk).update(agent_type="gemini")
    path = tmp_path / "session.jsonl"
    path.write_text("{}\n")
    return path


def call_after_tool(member, transcript, tool="read_file", response=RESULT, is_recorded=True):
    context = member.hook(
        "AfterTool", tool_name=tool, tool_response=response, transcript_path=str(transcript)
    )
    if is_recorded:
        with transcript.open("a") as file:
            print(json.dumps({"output": context}, ensure_ascii=False), file=file)
    return context


def get_unread(member):
    return member.read(advance="false")


@pytest.mark.parametrize("response", [{"error": {"message": "no such file"}}, {"llmContent": "語" * 11_000}])
def test_gemini_gets_no_context_after_a_failed_or_large_tool_result(dev, qa, transcript, response):
    dev.post("@QA hello")
    assert call_after_tool(qa, transcript, response=response) == ""
    assert "@QA hello" in call_after_tool(qa, transcript)
    assert (qa.hook("AfterAgent", prompt_response="done"), get_unread(qa)) == ("", [])


def test_context_missing_from_geminis_transcript_comes_again_at_the_turn_end(dev, qa, transcript):
    dev.post('@QA "two"\nlines in 日本語')
    assert "lines in" in call_after_tool(qa, transcript, is_recorded=False)
    qa.hook("BeforeTool", tool_name="read_file")
    assert len(get_unread(qa)) == 1
    context = qa.hook("AfterAgent", prompt_response="done")
    assert "lines in 日本語" in context
    qa.hook("BeforeAgent", prompt=context)
    assert len(get_unread(qa)) == 1
    assert (qa.hook("AfterAgent", prompt_response="done"), get_unread(qa)) == ("", [])


def test_gemini_gets_mail_only_after_its_last_subagent_has_ended(dev, qa, transcript):
    for _ in range(2):
        qa.hook("BeforeTool", tool_name="invoke_agent")
    dev.post("@QA hello")
    assert call_after_tool(qa, transcript) == call_after_tool(qa, transcript, "invoke_agent") == ""
    assert "@QA hello" in call_after_tool(qa, transcript, "invoke_agent")


def test_a_denied_gemini_subagent_is_forgotten_at_the_next_prompt(dev, qa, transcript):
    qa.hook("BeforeTool", tool_name="invoke_agent")
    qa.hook("BeforeAgent", prompt="do it yourself")
    dev.post("@QA hello")
    assert "@QA hello" in call_after_tool(qa, transcript)


def test_text_that_gemini_would_escape_waits_for_read_or_the_turn_end(dev, qa, transcript):
    dev.post("@QA a -> b")
    assert call_after_tool(qa, transcript) == "[coral] 1 new message from Dev. Run coral-board read now."
    assert "@QA a -> b" in qa.hook("AfterAgent", prompt_response="done")


def test_status_prints_a_task_result_that_gemini_would_escape(dev, qa, transcript):
    task = qa.call("POST", "tasks", title="types", assigned_to="Dev")
    dev.call("POST", "tasks/claim")
    dev.call("POST", f"tasks/{task['id']}/complete", message="List<String>")
    qa.wake(receive=False)
    Notice.objects.filter(agent=qa.pk).update(status=Notice.Status.PENDING)
    assert "Run coral-board status now" in call_after_tool(qa, transcript)
    assert "List<String>" in qa.api.post("sessions/me/briefing")["details"]


@pytest.mark.parametrize(
    ("agent_type", "event", "character", "encoding", "max_bytes"),
    [("claude", "PostToolUse", "😀", "utf-16-le", 20_000), ("codex", "Stop", "語", "utf-8", 10_000)],
)
def test_context_is_budgeted_in_the_unit_of_the_cli(
    dev, qa, agent_type, event, character, encoding, max_bytes
):
    Agent.objects.filter(pk=qa.pk).update(agent_type=agent_type)
    messages = [f"@QA {number} {character * 1000}" for number in range(8)]
    for message in messages:
        dev.post(message)
    context = qa.hook(event)
    qa.hook("PreToolUse")
    assert max_bytes // 2 < len(context.encode(encoding)) <= max_bytes
    assert get_unread(qa) == [message for message in messages if message not in context]


def test_a_long_task_result_names_the_command_for_the_rest(dev, qa):
    task = qa.call("POST", "tasks", title="long", assigned_to="Dev")
    dev.call("POST", "tasks/claim")
    dev.call("POST", f"tasks/{task['id']}/complete", message="x" * 20_000)
    assert qa.hook("PostToolUse").endswith(f"For the rest, run: coral-board task detail {task['id']}")


def test_a_read_by_a_subagent_moves_no_cursor(dev, qa):
    message_id = dev.post("@QA hello")["id"]
    command = {"tool_input": {"command": "coral-board read"}}
    qa.hook("PreToolUse", agent_id="sub", **command)
    assert (
        qa.call("POST", "cursor", last_read_id=message_id, expect=409)["code"] == "read_outside_conversation"
    )
    qa.hook("PreToolUse", **command)
    qa.call("POST", "cursor", last_read_id=message_id)
    assert get_unread(qa) == []


def test_a_background_read_moves_no_cursor_even_after_a_foreground_command(dev, qa):
    message_id = dev.post("@QA hello")["id"]
    background = {"command": "coral-board wait --block; coral-board read", "run_in_background": True}
    for tool_input in (background, {"command": "coral-board post hello"}):
        qa.hook("PreToolUse", tool_input=tool_input)
        qa.hook("PostToolUse", tool_input=tool_input, sent=False)
        qa.call("POST", "cursor", last_read_id=message_id, expect=409)

    qa.hook("SessionStart", source="resume")
    qa.call("POST", "cursor", last_read_id=message_id)


def test_a_resumed_gemini_has_no_background_read(dev, qa, transcript):
    message_id = dev.post("@QA hello")["id"]
    qa.hook("BeforeTool", tool_input={"command": "coral-board read", "is_background": True})
    qa.call("POST", "cursor", last_read_id=message_id, expect=409)
    qa.hook("SessionStart", source="resume")
    qa.call("POST", "cursor", last_read_id=message_id)


def test_a_background_wait_does_not_block_reads(dev, qa):
    message_id = dev.post("@QA hello")["id"]
    qa.hook("PreToolUse", tool_input={"command": "coral-board wait --block", "run_in_background": True})
    qa.call("POST", "cursor", last_read_id=message_id)
    assert get_unread(qa) == []


def test_details_of_a_peeked_briefing_stay_open_until_confirmed(dev, qa):
    raise_notice(qa.agent, "continue", "restart")
    briefing = qa.api.post("sessions/me/briefing", peek=True)
    assert "restarted" in briefing["details"]
    dev.api.post("sessions/me/briefing/confirm", ticket=briefing["ticket"], expect=400)
    assert qa.due()
    qa.api.post("sessions/me/briefing/confirm", ticket=briefing["ticket"])
    assert not qa.due()


def test_a_notice_of_an_unknown_kind_does_not_block_a_hook(dev, qa):
    Notice.objects.create(agent=qa.agent, kind="from_a_newer_release", status=Notice.Status.TYPED)
    dev.post("@QA hello")
    batch = compose.gather(qa.agent, qa.agent.notices.open(), BUILT_IN["claude"].context_limit)
    assert ([item.notice.kind for item in batch.ready], batch.held) == (["mail"], compose.UNKNOWN_KIND)


def test_only_the_member_who_was_asked_is_prompted_to_answer(join, dev, qa):
    bystander = join("Docs")
    dev.post("@QA which port?", ask=True)
    dev.post("@Operator may I deploy?", ask=True)
    assert [member.hook("PostToolUse").count("--reply-to") for member in (qa, bystander)] == [1, 0]
    asks_you = [
        ["asks_you" in message for message in member.call("GET", "messages")] for member in (qa, bystander)
    ]
    assert asks_you == [[True, False], [False, False]]
