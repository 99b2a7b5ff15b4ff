"""A subagent shares its parent's token, but not its conversation."""

COMMAND = {"tool_input": {"command": "coral-board agents inbox --mark-read"}}


def test_subagent_acks_the_mail_of_an_alias_but_not_its_parents(alice, teammate):
    parent = teammate("QA")
    alias = parent.speaking_as("helper")
    alias.inbox()
    thread = alice.start("review", "QA", "helper")
    message_id = alice.post(thread, "hello")

    parent.member.hook("PreToolUse", agent_id="subagent", **COMMAND)
    assert parent.ack(message_id, expect=409)["code"] == "read_outside_conversation"
    assert parent.ack(thread=thread, to_seq=1, expect=409)["code"] == "read_outside_conversation"
    assert alias.ack(message_id)["acked"] == 1

    parent.member.hook("PreToolUse", **COMMAND)
    assert parent.ack(message_id)["acked"] == 1
