import json
from collections.abc import Sequence
from typing import IO, Any

import click

from coral_board.client import Client
from coral_board.command import TEXT_FILE, Number, Output, command, read_stdin, read_text
from coral_board.connection import segment
from coral_board.output import Confirmation, get_size_bytes
from coral_board.text import counted, indented, local_time

type Message = dict[str, Any]
PAUSED = "Reads are paused by the operator."
PAGE = click.IntRange(1, 1000)
# For a caller that is no known agent CLI, and may be another.
MAX_READ_BYTES = 24_000
MORE_UNREAD = "{} more unread. Run `coral-board read` again."


def _words_or_stdin(context: click.Context, argument: click.Parameter, words: Sequence[str]) -> Sequence[str]:
    return [read_stdin().rstrip("\n")] if words == ("-",) else words


@command()
@click.argument("text", nargs=-1, callback=_words_or_stdin)
@click.option("--file", type=TEXT_FILE, help="Post this file's text.")
@click.option("--to", metavar="A,B", help="Mention these roles.")
@click.option("--reply-to", type=Number(), metavar="N", help="The message that this answers.")
@click.option("--ask", is_flag=True, help="Keep it open until it is answered.")
@click.option("--quiet", is_flag=True, help="Wake nobody.")
def post(
    client: Client,
    text: Sequence[str],
    file: IO[str] | None = None,
    to: str | None = None,
    reply_to: int | None = None,
    ask: bool = False,
    quiet: bool = False,
) -> Output:
    """Post a message. Put TEXT in single quotes; - reads it from stdin."""
    if bool(text) == bool(file):
        raise click.UsageError("Give the text, or - for stdin, or --file.")
    content = read_text(file).rstrip("\n") if file else " ".join(text)
    names = [name for name in (to or "").split(",") if name.strip()]
    posted = client.on_board(
        "POST", "messages", content=content, to=names, reply_to=reply_to, ask=ask, quiet=quiet
    )
    notes = [f"Warning: {warning}" for warning in posted["warnings"]]
    return Output(posted, f"Message #{posted['id']} posted to '{posted['project']}'", notes)


@command()
@click.option("--limit", type=PAGE, default=50, help="Print at most this many.")
@click.option("--last", type=PAGE, metavar="N", help="Print the newest N instead, read or not.")
@click.option("--start", type=Number(), metavar="N", help="Print from message N on instead, read or not.")
def read(client: Client, limit: int = 50, last: int | None = None, start: int | None = None) -> Output:
    """Print your unread messages."""
    if last and start:
        raise click.UsageError("Give only one of --last and --start.")
    if last:
        return _history(client, "No messages.", limit=last)
    if start:
        return _history(client, "No messages.", limit=limit, after_id=start - 1)
    fetched = client.on_board("GET", "messages", limit=limit, advance="false")
    if not fetched:
        return Output([], PAUSED if client.on_board("GET", "paused")["paused"] else "No new messages.")
    messages = _select_fitting_messages(client, fetched)
    notes = [note for message in messages if (note := _format_answer_prompt(message))]
    may_be_more = len(messages) < len(fetched) or len(fetched) == limit
    if may_be_more and (more := client.on_board("GET", "messages/check")["total"] - len(messages)) > 0:
        notes.append(MORE_UNREAD.format(more))
    cursor_path = f"board/{segment(client.board)}/cursor"
    return Output(
        messages,
        "\n".join(map(_line, messages)),
        notes,
        Confirmation("POST", cursor_path, {"last_read_id": messages[-1]["id"]}),
        recovery_note=f"Marking {counted(len(messages), 'message')} as read. "
        f"To print them again: coral-board read --start {messages[0]['id']}",
        page_confirmation=Confirmation("POST", cursor_path, {"last_read_id": 0}),
    )


@command()
@click.argument("text", nargs=-1, required=True)
@click.option("--limit", type=PAGE, default=20, help="Print at most this many.")
def search(client: Client, text: Sequence[str], limit: int = 20) -> Output:
    """Print the newest messages that contain TEXT."""
    return _history(client, "No matches.", limit=limit, q=" ".join(text))


@command()
@click.option("--quiet", "-q", is_flag=True, help="Print only the number.")
def check(client: Client, quiet: bool = False) -> Output:
    """Count your unread messages."""
    counts = client.on_board("GET", "messages/check")
    unread, others = counts["unread"], counts["total"] - counts["unread"]
    if quiet:
        return Output(counts, str(unread))
    if counts.get("paused"):
        return Output(counts, PAUSED)
    text = f"{counted(unread, 'unread message')} in '{client.board}'" if unread else "No unread messages."
    return Output(counts, text, [f"{others} more to read, outside your receive mode."] if others else [])


@command()
@click.argument("message_id", type=Number(), metavar="N")
def receipts(client: Client, message_id: int) -> Output:
    """Show who was notified of your message N, has read it and has answered."""
    found = client.on_board("GET", f"messages/{message_id}/receipts")
    return Output(found, "\n".join(map(_receipt_line, found)) or "It has no recipients.")


@command()
@click.argument("message_id", type=Number(), metavar="N")
def retract(client: Client, message_id: int) -> Output:
    """Withdraw your message N. Whoever has read it is told."""
    reply = client.on_board("POST", f"messages/{message_id}/retract")
    told = f"Told {', '.join(reply['told'])}, who had read it." if reply["told"] else "Nobody had read it."
    return Output(reply, f"Retracted message #{message_id}. {told}")


def _history(client: Client, if_none: str, **query: Any) -> Output:
    page = client.on_board("GET", "messages/all", **query)
    text = PAUSED if page.get("paused") else "\n".join(map(_line, page["messages"])) or if_none
    notes = []
    if page["messages"] and page["limit"] < query["limit"]:
        notes.append(f"Only {len(page['messages'])} fit in one reply. For others, use read --start N.")
    return Output(page["messages"], text, notes)


def _line(message: Message) -> str:
    return f"[{local_time(message['created_at'])}] {message['job_title']}: {indented(message['content'])}"


def _format_answer_prompt(message: Message) -> str:
    if not message.get("asks_you"):
        return ""
    return f"{message['job_title']} is asking. Answer with: post --reply-to {message['id']}"


def _select_fitting_messages(client: Client, messages: list[Message]) -> list[Message]:
    """Return the first messages that fit in one output, and at least one."""
    destination, size_bytes = client.destination, len(MORE_UNREAD) + 20
    for index, message in enumerate(messages):
        text = json.dumps(message, ensure_ascii=False) if destination.as_json else _line(message)
        size_bytes += get_size_bytes(text + _format_answer_prompt(message)) + 3
        fits = (
            destination.has_capacity(size_bytes) if destination.is_limited else size_bytes <= MAX_READ_BYTES
        )
        if index and not fits:
            return messages[:index]
    return messages


def _receipt_line(receipt: dict[str, Any]) -> str:
    steps = [step for step in ("notified", "read", "answered") if receipt[step]]
    if not receipt["read"]:
        steps.append(f"not read ({receipt['held'] or receipt['state'].replace('_', ' ')})")
    return f"  {receipt['job_title']}: {', '.join(steps)}"
