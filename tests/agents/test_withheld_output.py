"""Text that `coral-board` printed in Codex is repeated unless the transcript shows that the model got it."""

import json

import pytest
from django.utils import timezone

from agents.api import MAX_OUTPUT_CHARACTERS
from agents.models import Agent, Notice
from agents.notices import TOOL_CALL_TIMEOUT
from coral_board.destination import CODEX, MARGIN_BYTES

MAIL = 'Dev: "語" is in\n    C:\\temp'


@pytest.fixture
def codex(join, tmp_path):
    member = join("QA")
    Agent.objects.update(agent_type="codex")
    member.transcript = tmp_path / "rollout.jsonl"
    member.transcript.write_text("{}\n")
    return member


def report_output(codex, text=MAIL):
    location = {"transcript_path": str(codex.transcript), "offset": 0, "call_id": "call_1"}
    codex.api.post("sessions/me/outputs", text=text, **location)


def record_result(codex, output, call_id="call_1", metadata=None):
    payload = {"type": "custom_tool_call_output", "call_id": call_id, "output": output}
    with codex.transcript.open("a") as file:
        print(json.dumps({"payload": payload, "metadata": metadata}, separators=(",", ":")), file=file)


@pytest.mark.parametrize(
    ("output", "metadata"), [(MAIL[:-1], None), (MAIL, {"fallback_token_limit_override": 2})]
)
def test_truncated_output_is_repeated_once_after_its_call_has_returned(codex, output, metadata):
    report_output(codex)
    record_result(codex, "the result of a parallel call", call_id="call_2")
    assert codex.hook("PostToolUse") == ""

    record_result(codex, output, metadata=metadata)

    assert codex.hook("Stop").endswith(f"instructions:\n{MAIL}")
    assert codex.hook("Stop") == ""
    assert not Notice.objects.filter(transcript_check__isnull=False).exists()


@pytest.mark.parametrize(
    "output",
    [MAIL, MAIL.replace("\n", "\r\n"), [{"text": json.dumps({"output": MAIL}, ensure_ascii=False)}]],
    ids=["direct", "terminal", "script"],
)
def test_whole_output_is_not_repeated(codex, output):
    report_output(codex)
    record_result(codex, output)
    assert codex.hook("Stop") == ""
    assert not Notice.objects.open().filter(kind="withheld_output").exists()


@pytest.mark.parametrize(
    "fields", [{"agent_type": "claude"}, {"reads_outside_conversation": True}], ids=["other_cli", "subagent"]
)
def test_output_of_another_conversation_is_not_repeated(codex, fields):
    Agent.objects.update(**fields)
    report_output(codex)
    assert not Notice.objects.filter(kind="withheld_output").exists()


def test_output_is_not_repeated_if_the_server_cannot_read_the_transcript(codex):
    codex.transcript.unlink()
    report_output(codex)
    assert not Notice.objects.filter(kind="withheld_output").exists()


def test_output_of_a_call_that_never_returned_wakes_the_agent(codex, time_machine):
    report_output(codex)
    assert codex.due() == []
    time_machine.move_to(timezone.now() + 2 * TOOL_CALL_TIMEOUT)
    assert [MAIL in rendering.detail for rendering in codex.due()] == [True]


def test_outputs_of_the_largest_size_are_delivered_whole_in_separate_replies(codex):
    page_footer_bytes = 100
    assert CODEX.default_bytes - MARGIN_BYTES + page_footer_bytes <= MAX_OUTPUT_CHARACTERS
    pages = ["x" * MAX_OUTPUT_CHARACTERS, "語" * (MAX_OUTPUT_CHARACTERS // 3)]
    for page in pages:
        report_output(codex, page)
    record_result(codex, "")

    assert [codex.hook("Stop").partition("\n")[2] for _ in range(3)] == [*pages, ""]
