"""The keyboard and the screen."""

import asyncio
import codecs
import os
import re
import termios
import tty
from collections import deque
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple
from unicodedata import east_asian_width

ENTER, ESCAPE, BACKSPACE, CTRL_C, CTRL_U = "\r", "\x1b", "\x7f", "\x03", "\x15"
# A whole paste, an escape sequence, or one character. A paste that has only begun does not match.
INPUT = re.compile(r"\x1b\[200~(.*?)\x1b\[201~|(?!\x1b\[200~)(?:\x1b[\[O][\d;]*[@-~]|.)", re.DOTALL)
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


class Key(NamedTuple):
    text: str
    pasted: bool = False


@contextmanager
def full_screen() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0)
    write("\x1b[?1049h\x1b[?2004h")  # The alternate screen, and bracketed paste.
    try:
        yield
    finally:
        write("\x1b[?2004l\x1b[?1049l")
        termios.tcsetattr(0, termios.TCSADRAIN, saved)


async def keys() -> AsyncIterator[Key]:
    chunks: asyncio.Queue[bytes] = asyncio.Queue()
    asyncio.get_running_loop().add_reader(0, lambda: chunks.put_nowait(os.read(0, 65536)))
    decoder, pending = codecs.getincrementaldecoder("utf-8")("replace"), ""
    while chunk := await chunks.get():
        pending += decoder.decode(chunk)
        while found := INPUT.match(pending):
            pending = pending[found.end() :]
            yield Key(found[0]) if found[1] is None else Key(found[1].replace("\r", "\n"), pasted=True)


def write(text: str) -> None:
    with open(1, "w", encoding="utf-8", errors="replace", closefd=False) as out:
        out.write(text)


def cells(text: str) -> int:
    return len(text) + sum(east_asian_width(char) in "WF" for char in text)


def wrapped(marker: str, text: str, width: int) -> list[str]:
    """Rows with `marker` before the first. The others are indented, so no text can pass for a marker."""
    rows, room = [], max(width - 3, 2)
    for line in CONTROL.sub(" ", text).split("\n"):
        while True:
            length = room
            while cells(line[:length]) > room:
                length -= 1
            rows.append(line[:length])
            if not (line := line[length:]):
                break
    return [f"{marker} {rows[0]}", *(f"  {row}" for row in rows[1:])]


class Display:
    def __init__(self) -> None:
        self.transcript: deque[tuple[str, str]] = deque(maxlen=60)

    def draw(self, marker: str, panel: str, status: str) -> None:
        """The transcript, then the input box or a dialog between two rules, then the status line."""
        width, height = os.get_terminal_size(1)
        rule = "─" * width
        panel_rows = wrapped(marker, panel, width)
        footer = [rule, *panel_rows, rule, f"scripted agent · {status}"[:width]]
        rows = [*self._latest(width, height), *footer][-height:]
        frame = "".join(f"\x1b[{y};1H\x1b[K{row}" for y, row in enumerate(rows, 1))
        write(f"{frame}\x1b[J\x1b[{len(rows) - 2};{cells(panel_rows[-1]) + 1}H")

    def _latest(self, width: int, height: int) -> Sequence[str]:
        rows: list[str] = []
        for marker, text in reversed(self.transcript):
            rows[:0] = wrapped(marker, text, width)
            if len(rows) >= height:
                break
        return rows
