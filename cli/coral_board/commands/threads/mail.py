import math
import time
from typing import IO, Any

import click

from coral_board.command import Output
from coral_board.commands.body import body_from, body_options
from coral_board.commands.messages import PAGE
from coral_board.commands.threads.mode import Threads, mode, split, warnings_in
from coral_board.commands.waiting import HOLD_SECONDS
from coral_board.connection import segment
from coral_board.text import counted, indented, local_time

type Reply = dict[str, Any]
cursor_option = click.option("--cursor", metavar="ID", help="Go on from where the last page ended.")


@mode("post")
@click.argument("thread")
@click.argument("subject")
@body_options
@click.option("--reply-to", metavar="ID", help="The message that this answers.")
def post(
    threads: Threads,
    thread: str,
    subject: str,
    body: str | None = None,
    file: IO[str] | None = None,
    reply_to: str | None = None,
) -> Output:
    """Post a one-line SUBJECT, which members see, and a body, which they fetch."""
    body = body_from(body, file)
    reply = threads.on(thread, "POST", "messages", subject=subject, body=body, reply_to=reply_to)
    return Output(reply, f"Posted {reply['message_id']} to {reply['thread']}", warnings_in(reply))


@mode("history")
@click.argument("thread")
@click.option("--since-hours", type=click.FloatRange(0), help="Only what is this recent.")
@click.option("--limit", type=PAGE, help="List at most this many.  [default: 100]")
@cursor_option
def history(threads: Threads, thread: str, **query: Any) -> Output:
    """List a thread's newest headlines."""
    page = threads.on(thread, "GET", "messages", peek=threads.peek, **query)
    notes = [f"There are older ones: --cursor {page['next_cursor']}"] if page["next_cursor"] else []
    return Output(page, "\n".join(map(_headline, page["messages"])) or "No messages.", notes)


@mode("message")
@click.argument("id")
def message(threads: Threads, id: str) -> Output:
    """Print one message with its body."""
    found = threads.call("GET", f"message/{segment(id)}", peek=threads.peek)
    body = f"\n    {indented(found['body'])}" if found["body"].strip() else ""
    return Output(found, f"{_thread_of(found)}\n{_headline(found)}{body}")


@mode("inbox")
@click.option("--thread", help="Only this thread's mail.")
@click.option("--mark-read", is_flag=True, help="Ack what is listed.")
@click.option("--limit", type=PAGE, help="List at most this many.  [default: 200]")
@cursor_option
def inbox(threads: Threads, mark_read: bool = False, **query: Any) -> Output:
    """List the headlines that you have not acked, oldest first."""
    page = threads.call("GET", "inbox", peek=threads.peek, **query)
    if not mark_read or not page["messages"]:
        return _listed(page, "Your inbox is empty.")
    output = _listed(page, "")
    ids = [headline["id"] for headline in page["messages"]]
    output.data = {**page, "unread": page["unread"] - len(ids)}
    output.confirmation = threads.build_confirmation("POST", "ack", message_ids=ids)
    output.recovery_note = "Acking these messages. To list them again: coral-board agents history THREAD"
    return output


@mode("wait")
@click.option("--thread", help="Only this thread's mail.")
@click.option("--timeout-secs", type=click.IntRange(0, 300), default=30, show_default=True)
@cursor_option
def wait(threads: Threads, timeout_secs: int = 30, **query: Any) -> Output:
    """List your inbox as soon as there is something in it."""
    deadline = time.monotonic() + timeout_secs
    # In short holds, so that one that a restart cuts off does not begin the whole wait again.
    while True:
        seconds = min(max(0, math.ceil(deadline - time.monotonic())), HOLD_SECONDS)
        page = threads.call("GET", "wait", timeout_secs=seconds, timeout=seconds + 15, peek=True, **query)
        if page["messages"] or time.monotonic() >= deadline:
            break
    output = _listed(page, f"No mail within {timeout_secs} s.")
    if page["messages"]:
        # Only now do they stop being a reason to wake the agent: nobody may have been listening.
        output.confirmation = threads.build_confirmation("GET", "inbox", limit=len(page["messages"]), **query)
    return output


@mode("ack")
@click.argument("ids", nargs=-1)
@click.option("--message-id", "message_ids", metavar="ID", multiple=True, help="The same as an ID argument.")
@click.option("--thread", help="With --to-seq: clear this thread.")
@click.option("--to-seq", type=click.IntRange(0), metavar="N", help="Up to and with its message #N.")
def ack(
    threads: Threads, ids: tuple[str, ...] = (), message_ids: tuple[str, ...] = (), **position: Any
) -> Output:
    """Clear messages from your inbox, by id or up to a position."""
    reply = threads.call("POST", "ack", message_ids=split((*message_ids, *ids)), **position)
    return Output(reply, f"Acked {counted(reply['acked'], 'message')}; {reply['unread']} unread.")


def _headline(message: Reply) -> str:
    reply = f" (re {message['reply_to']})" if message["reply_to"] else ""
    when = local_time(message["created_at"])
    return f"{message['id']} #{message['seq']} [{when}] {message['from']}{reply}: {message['subject']}"


def _thread_of(message: Reply) -> str:
    return f"{message['thread']} '{message['thread_subject']}'".removesuffix(" ''")


def _listed(page: Reply, if_none: str) -> Output:
    by_thread: dict[str, list[str]] = {}
    for headline in page["messages"]:
        by_thread.setdefault(_thread_of(headline), []).append(f"  {_headline(headline)}")
    text = "\n".join(line for thread, lines in by_thread.items() for line in (thread, *lines))
    notes = [f"You also have mail in {path}. Ask from there." for path in page.get("elsewhere", ())]
    if page["next_cursor"]:
        notes.append(f"{page['unread']} unread in all. For the next page: --cursor {page['next_cursor']}")
    if not text and page["unread"]:
        if_none = f"Nothing after that cursor; {page['unread']} unread before it."
    return Output(page, text or if_none, notes)


MODES = [post, history, message, inbox, wait, ack]
