from typing import Any

import click

from coral_board.client import Client
from coral_board.command import Duration, Number, Output, command
from coral_board.errors import Refused
from coral_board.text import local_time

HOLD_SECONDS = 25


@command()
@click.option("--from", "teammate", metavar="ROLE", help="Wait for a message from this teammate.")
@click.option("--task", type=Number(), metavar="N", help="Wait for this task to end.")
@click.option("--operator", "question", metavar="QUESTION", help="Ask the operator, and wait for the answer.")
@click.option("--timeout", type=Duration(), help="Give up after this long.  [default: 2h]")
@click.option("--block", is_flag=True, help="Return only when the wait ends.")
@click.option("--status", is_flag=True, help="Show your wait.")
@click.option("--cancel", is_flag=True, help="End your wait.")
def wait(
    client: Client,
    teammate: str | None = None,
    task: int | None = None,
    question: str | None = None,
    timeout: int | None = None,
    block: bool = False,
    status: bool = False,
    cancel: bool = False,
) -> Output:
    """Be woken when something happens: by default, any message. A mention of you ends any wait."""
    if sum(choice not in (None, False) for choice in (teammate, task, question, status, cancel)) > 1:
        raise click.UsageError("Give only one of --from, --task, --operator, --status and --cancel.")
    if status or cancel:
        try:
            return _described(client.on_board("GET" if status else "DELETE", "wait"))
        except Refused as refusal:
            if refusal.code != "not_waiting":
                raise
            return Output(None, "You are not waiting.")

    state = client.on_board(
        "POST",
        "wait",
        teammate=teammate,
        task_id=task,
        question=question,
        timeout_seconds=timeout,
        block=block,
    )
    if state["mode"] == "parked":
        return _described(state, " End your turn now: Coral will wake you.")
    own_id = state["id"]
    try:
        while not state["outcome"]:
            state = client.on_board("GET", "wait", hold_seconds=HOLD_SECONDS, timeout=HOLD_SECONDS + 15)
    except KeyboardInterrupt:
        # A cancelled MCP call gets here only after its poll, when the agent may have begun another wait.
        latest = client.on_board("GET", "wait")
        if latest["id"] == own_id and not latest["outcome"]:
            client.on_board("DELETE", "wait")
        raise
    return _described(state)


def _described(state: dict[str, Any], advice: str = "") -> Output:
    notes = ["The board is paused: no message ends a wait until it is resumed."] if state["paused"] else []
    if not state["outcome"]:
        notes += absence_notes(state["target"], state["teammate_state"])
        return Output(
            state, f"Waiting for {state['target']} until {local_time(state['expires_at'])}.{advice}", notes
        )
    ended = {"expired": "Wait expired", "cancelled": "Wait cancelled"}.get(state["outcome"], "Wait ended")
    reason = "" if state["outcome"] == "cancelled" else f": {state['summary']}"
    return Output(state, f"{ended}{reason}." + " Run: coral-board read" * bool(state["message_id"]), notes)


def absence_notes(name: str, state: str | None) -> list[str]:
    return (
        [f"Warning: {name} is {state}, so will do nothing for now."] if state in ("offline", "asleep") else []
    )
