from typing import Any

import click

from coral_board.command import Output
from coral_board.commands.threads.mode import Threads, mode, split, warnings_in
from coral_board.connection import segment
from coral_board.text import counted


@mode("thread-start")
@click.option("--subject", help="What it is about.")
@click.option("--path", metavar="GLOB", help="Agents who work under this find it, as in 'src/auth/**'.")
@click.option("--member", "members", metavar="NAME", multiple=True, help="Enrol this agent. Repeat for more.")
@click.option("--open", is_flag=True, help="Let others find a thread of two, which is otherwise private.")
def start(
    threads: Threads,
    subject: str | None = None,
    path: str | None = None,
    members: tuple[str, ...] = (),
    open: bool = False,
) -> Output:
    """Start a thread, with at least two of subject, path and members."""
    reply = threads.call("POST", subject=subject, path=path, members=split(members), open=open)
    return _done("Started" if reply["created"] else "Already started:", reply)


@mode("thread-list")
@click.option("--subject-contains", metavar="TEXT", help="Search by subject instead.")
@click.option("--include-archived", is_flag=True, help="Also list archived threads.")
@click.option("--limit", type=click.IntRange(1, 1000), help="List at most this many.  [default: 100]")
def list_threads(
    threads: Threads,
    subject_contains: str | None = None,
    include_archived: bool = False,
    limit: int | None = None,
) -> Output:
    """List your threads, and those whose path covers your folder."""
    reply = threads.call(
        "GET", subject_contains=subject_contains, include_archived=include_archived, limit=limit
    )
    lines = [
        f"{_described(thread)}, {counted(thread['message_count'], 'message')}"
        + " (not joined)" * (reply["you"] not in thread["members"])
        for thread in reply["threads"]
    ]
    notes = ["There are more. Search by subject, or raise the limit."] if reply["more"] else []
    return Output(reply, "\n".join(lines) or "No threads.", notes)


@mode("join")
@click.argument("thread")
def join(threads: Threads, thread: str) -> Output:
    """Join a thread, by id or subject."""
    return _done("Joined", threads.on(thread, "POST", "join"))


@mode("leave")
@click.argument("thread")
def leave(threads: Threads, thread: str) -> Output:
    """Leave a thread."""
    return _done("Left", threads.on(thread, "POST", "leave"))


@mode("members")
@click.argument("thread")
def members(threads: Threads, thread: str) -> Output:
    """List who is in a thread."""
    reply = threads.on(thread, "GET", "members")
    lines = [
        f"  {name}"
        + " (creator)" * (name == reply["creator"])
        + " (you)" * (name == reply["you"])
        + " (not seen yet)" * (name in reply["held"])
        for name in reply["members"]
    ]
    return Output(reply, "\n".join(lines) or "No members.")


@mode("add-member")
@click.argument("thread")
@click.argument("member")
def add_member(threads: Threads, thread: str, member: str) -> Output:
    """Add an agent to a thread that you started."""
    return _done(f"Added {member} to", threads.on(thread, "POST", "members", member=member))


@mode("remove-member")
@click.argument("thread")
@click.argument("member")
def remove_member(threads: Threads, thread: str, member: str) -> Output:
    """Remove an agent from a thread that you started. It cannot rejoin."""
    return _done(f"Removed {member} from", threads.on(thread, "DELETE", f"members/{segment(member)}"))


@mode("archive")
@click.argument("thread")
@click.option("--undo", is_flag=True, help="Unarchive it.")
def archive(threads: Threads, thread: str, undo: bool = False) -> Output:
    """Close a thread that you started to further posts."""
    reply = threads.on(thread, "DELETE" if undo else "POST", "archive")
    return _done("Unarchived" if undo else "Archived", reply)


def _done(what: str, reply: dict[str, Any]) -> Output:
    return Output(reply, f"{what} {_described(reply['thread'])}", warnings_in(reply))


def _described(thread: dict[str, Any]) -> str:
    words = [
        thread["id"],
        thread["subject"] and f"'{thread['subject']}'",
        thread["path"],
        "private" * thread["private"],
        "archived" * (not thread["active"]),
        f"[{', '.join(thread['members'])}]",
    ]
    return " ".join(filter(None, words))


MODES = [start, list_threads, join, leave, members, add_member, remove_member, archive]
