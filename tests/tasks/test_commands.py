"""The commands' own logic, on the API in this process."""

import pytest

from agents.models import State
from coral_board.destination import Destination
from coral_board.mcp_tools import TOOLS


class Client:
    def __init__(self, member):
        self.member = member
        self.notes, self.destination = [], Destination()

    def on_board(self, method, path, timeout=None, **arguments):
        given = {name: value for name, value in arguments.items() if value is not None}
        return self.member.call(method, path, **given)

    def call(self, tool, mode, **arguments):
        return TOOLS[tool].call(self, {"mode": mode, **arguments})[0]


@pytest.mark.parametrize("state", [State.ASLEEP, State.OFFLINE, State.WORKING])
def test_whoever_counts_on_an_absent_teammate_is_warned(queue, state):
    queue.dev.become(state)
    lead, number = Client(queue.lead), queue.add()
    for text in (
        lead.call("task", "add", title="More", assignee="Dev"),
        lead.call("task", "reassign", task_id=number, assignee="Dev"),
        lead.call("task", "nudge", task_id=number),
        lead.call("board", "wait", teammate="Dev"),
    ):
        assert (f"Warning: Dev is {state}" in text) == (state != State.WORKING)


@pytest.mark.parametrize(("waits_again", "outcome"), [(False, "cancelled"), (True, "")])
def test_an_interrupted_wait_cancels_itself_and_never_a_later_one(queue, waits_again, outcome):
    class Interrupted(Client):
        def on_board(self, method, path, **arguments):
            if "hold_seconds" not in arguments:
                return super().on_board(method, path, **arguments)
            if waits_again:
                self.member.call("POST", "wait", block=True)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Interrupted(queue.dev).call("board", "wait", block=True)
    assert queue.dev.call("GET", "wait")["outcome"] == outcome


def test_a_reminder_is_removed_with_none(queue):
    number = queue.add(remind_at="2h")
    Client(queue.lead).call("task", "edit", task_id=number, remind_at="none")
    assert queue.task(number)["remind_at"] is None
