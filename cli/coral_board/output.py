"""A command's result, and its division into pages that an agent CLI passes on whole.

The text after the first page waits in a file of the data directory. Whatever the output marks as read is
marked only after its last page.
"""

import json
import math
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self
lazy import hashlib

from coral_board import home
from coral_board.client import Client
from coral_board.connection import is_local
from coral_board.errors import Refused
from coral_board.text import printable

PAGES_TTL_SECONDS = 86400
NOT_CONFIRMED = "Nothing was marked as read: the output is redirected, late or over your limit. Run it alone."


@dataclass(frozen=True)
class Confirmation:
    """The API call that marks an output as read."""

    method: str
    path: str
    arguments: dict[str, Any]
    # Whether it goes to the agent's own server even if its board is on another.
    is_local: bool = False

    def send(self, client: Client) -> None:
        client.call(self.method, self.path, via=client.home if self.is_local else None, **self.arguments)


@dataclass
class Output:
    data: Any
    text: str
    notes: Sequence[str] = ()
    confirmation: Confirmation | None = None
    # Tells a script, whose pipe may have dropped what it confirms, how to get that again.
    recovery_note: str = ""
    # If set, running the command again gives the next page, like `coral-board more`. It is sent after each
    # page but the last, and fails for a subagent, whose pages its parent must not skip.
    page_confirmation: Confirmation | None = None


@dataclass(frozen=True)
class Page:
    """What one command prints."""

    text: str
    notes: Sequence[str] = ()
    # Printed first, so that it survives `2>&1 | head`.
    warning: str = ""
    # To be called once the text has been written.
    after: Callable[[], object] | None = None

    def merge_notes(self, as_json: bool) -> Self:
        """Return this page for a single stream: its notes follow the text, or are omitted if that is JSON."""
        return replace(self, text=self.text if as_json else "\n".join([self.text, *self.notes]), notes=())


def get_first_page(client: Client, output: Output) -> Page:
    """Return all of `output` if its destination takes that much. Otherwise store it, and return a page."""
    destination = client.destination
    text = json.dumps(output.data, ensure_ascii=False) if destination.as_json else printable(output.text)
    notes = [printable(note) for note in output.notes]
    whole = "\n".join([text, *notes])
    fits = destination.has_capacity(get_size_bytes(whole))
    # A page of JSON does not parse, and an agent's script cannot be told from its model.
    if not output.confirmation and (fits or (destination.as_json and not destination.is_mcp)):
        return Page(text, notes)
    if output.confirmation and fits:
        if destination.can_lose(get_size_bytes(whole)):
            return Page(text, notes, NOT_CONFIRMED)
        warning = output.recovery_note if destination.is_redirected else ""
        return Page(text, notes, warning, partial(output.confirmation.send, client))

    # A restarted agent has a new token, and so begins again at the first page.
    identity = f"{client.identity.state['token']}\n{output.page_confirmation}\n{text}"
    page_id = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:10]
    if not (output.page_confirmation and _get_path(page_id).exists()):
        _delete_expired_pages()
        stored = {
            "session_id": client.identity.session_id,
            "remaining_text": whole,
            "page_number": 1,
            "confirmation": output.confirmation and asdict(output.confirmation),
            "page_confirmation": output.page_confirmation and asdict(output.page_confirmation),
        }
        home.write_json(_get_path(page_id), stored)
    return get_next_page(client, page_id)


def get_next_page(client: Client, page_id: str) -> Page:
    path = _get_path(page_id)
    stored = home.read_json(path) if page_id.isalnum() else {}
    if stored.get("session_id") != client.identity.session_id:
        raise Refused(
            "no_such_page", f"No pages are left with the id '{page_id}'. Run the first command again."
        )
    # Each call may have another limit, so the text is split one page at a time.
    max_bytes, number = client.destination.max_bytes, stored["page_number"]
    text, remaining_text = split_first_page(stored["remaining_text"], max_bytes)
    page_count = number + math.ceil(get_size_bytes(remaining_text) / max_bytes)
    if number > 1:
        text = f"[Page {number} of {page_count}]\n{text}"
    if remaining_text:
        text += f"\n[End of page {number} of {page_count}. For the next, run: coral-board more {page_id}]"
    if client.destination.can_lose(get_size_bytes(text)):
        return Page(text, warning=NOT_CONFIRMED)

    def advance_page() -> None:
        if remaining_text:
            if stored["page_confirmation"]:
                Confirmation(**stored["page_confirmation"]).send(client)
            home.write_json(path, {**stored, "remaining_text": remaining_text, "page_number": number + 1})
            return
        path.unlink(missing_ok=True)
        if stored["confirmation"]:
            Confirmation(**stored["confirmation"]).send(client)

    return Page(text, after=advance_page)


def add_output_report(client: Client, page: Page) -> Page:
    """Return `page`, changed so that the server repeats what it marks as read if Codex's model misses it."""
    confirm = page.after
    # Only the server on this machine can read the transcript.
    if not confirm or not (call := client.destination.codex_call) or not is_local(client.connection.url):
        return page

    def report_and_confirm() -> None:
        location: dict[str, Any] = {"transcript_path": str(call.transcript_path), "offset": call.offset}
        client.call("POST", "sessions/me/outputs", text=page.text, call_id=call.call_id, **location)
        confirm()

    return replace(page, after=report_and_confirm)


def get_size_bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def split_first_page(text: str, max_bytes: int) -> tuple[str, str]:
    """Return at most `max_bytes` of `text`, and the rest. Only a line that is longer than that is split."""
    data = text.encode(errors="replace")
    if len(data) <= max_bytes:
        return text, ""
    if (end := data.rfind(b"\n", 1, max_bytes + 1)) >= 0:
        return data[:end].decode(), data[end + 1 :].decode()
    page = data[:max_bytes].decode(errors="ignore")
    # Indented, so that the rest of a line cannot pass for the start of another message.
    return page, f"    {text[len(page) :]}"


def _get_path(page_id: str) -> Path:
    return home.data_dir() / "pages" / f"{page_id}.json"


def _delete_expired_pages() -> None:
    for path in (home.data_dir() / "pages").glob("*.json"):
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > PAGES_TTL_SECONDS:
                path.unlink()
