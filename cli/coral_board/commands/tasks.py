from collections.abc import Callable, Sequence
from typing import IO, Any

import click

from coral_board.client import Client
from coral_board.command import Number, Output, command, shared_options
from coral_board.commands.body import body_from, body_options
from coral_board.commands.waiting import absence_notes
from coral_board.errors import Refused
from coral_board.moments import EXAMPLES, moment_in
from coral_board.text import indented, local_time

type Task = dict[str, Any]
PRIORITY = click.Choice(["critical", "high", "medium", "low"], case_sensitive=False)
OPEN = ("in_progress", "pending", "blocked")
STATUS = click.Choice([*OPEN, "completed", "failed", "cancelled"], case_sensitive=False)
LATEST_FINISHED = 5
TITLE_IN_A_LIST = 100
number = click.argument("task_id", type=Number(), metavar="N")


def field_options(callback: Callable[..., Output]) -> Callable[..., Output]:
    for option in (
        click.option("--remind-at", metavar="WHEN", help=f"Remind once: {EXAMPLES}."),
        click.option("--blocked-by", metavar="1,2", help="Tasks that must be completed first."),
        click.option("--assignee", "--to", metavar="ROLE", help="Who is to do it."),
        click.option("--priority", type=PRIORITY),
        body_options,
    ):
        callback = option(callback)
    return callback


@command()
@click.argument("title", nargs=-1, required=True)
@field_options
def add(client: Client, title: Sequence[str], **options: Any) -> Output:
    """Add a task. With no assignee, anyone may claim it."""
    added = client.on_board("POST", "tasks", **_fields(" ".join(title), **options))
    notes = [f"It is blocked by {_numbers(added['blockers'])}."] if added["blockers"] else []
    if added["remind_at"]:
        notes.append(f"Its reminder is at {local_time(added['remind_at'])}.")
    return Output(added, f"Created Task #{added['id']}: {added['title']}", notes + _absence(added))


@command()
@number
@click.option("--title")
@field_options
def edit(client: Client, task_id: int, **options: Any) -> Output:
    """Change task N. --blocked-by none and --remind-at none remove those."""
    fields = _fields(**options)
    if all(value is None for value in fields.values()):
        raise click.UsageError("Give something to change, such as --priority high.")
    edited = client.on_board("PATCH", f"tasks/{task_id}", **fields)
    return Output(edited, _line(edited), _absence(edited))


@command()
@click.argument("task_id", type=Number(), metavar="[N]", required=False)
def claim(client: Client, task_id: int | None = None) -> Output:
    """Take task N, or else your next task."""
    try:
        claimed = client.on_board("POST", "tasks/claim", task_id=task_id)
    except Refused as refusal:
        if refusal.code != "no_available_tasks":
            raise
        return Output(None, "No available tasks")
    return Output(claimed, f"Claimed {_in_full(claimed)}")


@command("list")
@click.option("--status", type=STATUS, help="Only tasks with this status.")
@click.option("--all", "everything", is_flag=True, help="Up to 1000 finished tasks, and not just 5.")
def list_tasks(client: Client, status: str | None = None, everything: bool = False) -> Output:
    """List the open tasks, and the latest to have ended."""
    limit = 1000 if everything or status else LATEST_FINISHED
    found = client.on_board("GET", "tasks", status=status, limit=limit)
    tasks = sorted(found["tasks"], key=lambda row: (*OPEN, row["status"]).index(row["status"]))
    return Output(found, "\n".join(map(_line, tasks)) or "No tasks.")


@command()
def current(client: Client) -> Output:
    """Print the task that you hold."""
    held = client.on_board("GET", "tasks/current")["tasks"]
    return Output(held[0], _in_full(held[0])) if held else Output(None, "You hold no task.")


@command()
@number
def detail(client: Client, task_id: int) -> Output:
    """Print task N with its history."""
    found = client.on_board("GET", f"tasks/{task_id}")
    history = [
        f"[{local_time(event['at'])}] {event['by']}: {event['kind'].replace('_', ' ')}"
        + (f" ({indented(event['note'])})" if event["note"] else "")
        for event in found["history"]
    ]
    return Output(found, "\n".join([_in_full(found), f"Status: {_standing(found)}", *history]))


@command()
@number
@click.option("--message", "-m", help="What changed, and how you checked it.")
@click.option("--failed", is_flag=True, help="It could not be done.")
def complete(client: Client, task_id: int, message: str | None = None, failed: bool = False) -> Output:
    """End task N, which you hold."""
    ended = client.on_board("POST", f"tasks/{task_id}/complete", message=message, failed=failed)
    following = ended["next_task_id"]
    notes = [f"Task #{following} is ready. Run: coral-board task claim"] if following else []
    return Output(ended, f"{ended['status'].title()} Task #{task_id}: {ended['title']}", notes)


@command()
@number
@click.option("--message", "-m", help="Why.")
def cancel(client: Client, task_id: int, message: str | None = None) -> Output:
    """End task N, which is no longer wanted."""
    ended = client.on_board("POST", f"tasks/{task_id}/cancel", message=message)
    return Output(ended, f"Cancelled Task #{task_id}: {ended['title']}")


@command()
@number
@click.option("--to", "--assignee", "to", metavar="ROLE", help="Its new assignee.")
@click.option("--unassign", is_flag=True, help="Give it back to the queue.")
@click.option("--message", "-m", help="Why.")
def reassign(
    client: Client, task_id: int, to: str | None = None, unassign: bool = False, message: str | None = None
) -> Output:
    """Move task N to a teammate or back to the queue. A failed task is tried again."""
    if bool(to) == unassign:
        raise click.UsageError("Give either --to ROLE or --unassign.")
    moved = client.on_board("POST", f"tasks/{task_id}/reassign", assignee=to or "", message=message)
    return Output(
        moved, f"Reassigned Task #{task_id} to {moved['assigned_to'] or 'the queue'}", _absence(moved)
    )


@command()
@number
def nudge(client: Client, task_id: int) -> Output:
    """Remind the assignee of task N. For the orchestrator."""
    nudged = client.on_board("POST", f"tasks/{task_id}/nudge")
    return Output(nudged, f"Nudged {nudged['assigned_to']} about Task #{task_id}", _absence(nudged))


def _fields(
    title: str | None = None,
    body: str | None = None,
    file: IO[str] | None = None,
    priority: str | None = None,
    assignee: str | None = None,
    blocked_by: str | None = None,
    remind_at: str | None = None,
) -> dict[str, Any]:
    body = body_from(body, file)
    fields: dict[str, Any] = {"title": title, "body": body, "priority": priority, "assigned_to": assignee}
    if blocked_by is not None:
        parts = [] if blocked_by.lower() == "none" else blocked_by.replace(",", " ").split()
        fields["blocked_by"] = [Number().convert(part, None, None) for part in parts]
    if remind_at and remind_at.lower() == "none":
        fields["remind_at"] = ""
    elif remind_at is not None:
        # Here, since a clock time is one in the caller's zone.
        if not (moment := moment_in(remind_at)):
            raise click.UsageError(f"--remind-at: '{remind_at}' is no time. Write one such as {EXAMPLES}.")
        fields["remind_at"] = moment.isoformat()
    return fields


def _absence(row: Task) -> list[str]:
    return absence_notes(row["assigned_to"], row["assignee_state"])


def _numbers(task_ids: Sequence[int]) -> str:
    return ", ".join(f"#{task_id}" for task_id in sorted(task_ids))


def _standing(row: Task) -> str:
    status = f"blocked by {_numbers(row['blockers'])}" if row["status"] == "blocked" else row["status"]
    return f"{status}, {row['assigned_to'] or 'unassigned'}"


def _line(row: Task) -> str:
    title = row["title"][:TITLE_IN_A_LIST] + "…" * (len(row["title"]) > TITLE_IN_A_LIST)
    return f"#{row['id']} [{_standing(row)}] ({row['priority']}) {title}"


def _in_full(row: Task) -> str:
    body = f"\n    {indented(row['body'])}" if row["body"].strip() else ""
    return f"Task #{row['id']} ({row['priority']}): {row['title']}{body}"


task = click.Group(
    "task",
    [add, claim, list_tasks, current, detail, complete, edit, cancel, reassign, nudge],
    params=shared_options(),
    help="The team's task queue.",
)
