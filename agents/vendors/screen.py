"""A captured pane as text with styles, which is all that tells a grey suggestion from a person's draft."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agents.tmux import Capture
from agents.vendors.base import Activity, Sight
from agents.vendors.limits import failure_in

# Colour codes, whose parameters are captured, and hyperlinks.
ESCAPE = re.compile(r"\x1b\[([\d;:]*)m|\x1b\][^\x07\x1b]*(?:\x1b\\|\x07)")
# One attribute in a colour code. The numbers that spell a colour are not attributes.
ATTRIBUTE = re.compile(r"[345]8;(?:5;\d+|2;\d+;\d+;\d+)|[\d:]+")
RULE = re.compile(r"─{3}.*─$")
NO_BOX = Sight(Activity.UNKNOWN, "no ordinary input box is on screen")
STARTING = Sight(Activity.UNKNOWN, "it is starting, and a dialog may follow")
SUBAGENT_BOX = Sight(Activity.UNKNOWN, "its input box belongs to a subagent")
SCROLLED = re.compile(r"[↑↓] \d+ more")


class Style(NamedTuple):
    dim: bool = False
    inverse: bool = False

    def after(self, code: str) -> Style:
        dim, inverse = self
        for attribute in ATTRIBUTE.findall(code or "0"):
            dim = attribute == "2" or (dim and attribute not in ("0", "22"))
            inverse = attribute == "7" or (inverse and attribute not in ("0", "27"))
        return Style(dim, inverse)


class Row(NamedTuple):
    text: str
    # One for each character.
    styles: list[Style]


class Box(NamedTuple):
    """An input box: its text, as `Sight.box` has it, and the rows around it."""

    text: str
    above: list[str]
    below: list[str]
    clipped: bool = False

    def idle(
        self, evidence: str, error: str = "", pid: int | None = None, shown_at: float | None = None
    ) -> Sight:
        """Return the Sight of a CLI that is idle at this box. See `failure_in` for `pid` and `shown_at`."""
        failure, resets_at = failure_in(error, pid, shown_at) if error else (None, None)
        return Sight(Activity.IDLE, evidence, self.text, failure, resets_at, self.clipped)


def styled(rows: Sequence[str]) -> Iterator[Row]:
    style = Style()  # tmux carries a style over from one row to the next.
    for row in rows:
        text, styles = "", []
        pieces = ESCAPE.split(row)
        for piece, code in zip(pieces[::2], [*pieces[1::2], None], strict=True):
            text += piece
            styles += [style] * len(piece)
            if code is not None:
                style = style.after(code)
        yield Row(text, styles)


class Screen:
    def __init__(self, capture: Capture) -> None:
        self.pane = capture.pane
        self.rows = list(styled(capture.rows))
        self.rows += [Row("", [])] * (self.pane.cursor_y + 1 - len(self.rows))
        self.lines = [row.text.rstrip(" ") for row in self.rows]
        self.text = "\n".join(self.lines)

    def ruled_box(self, marker: str) -> Box | None:
        """The box that holds the cursor, if it lies between two rules and starts with `marker`."""
        rules = [y for y, line in enumerate(self.lines) if RULE.match(line)]
        top = max((y for y in rules if y < self.pane.cursor_y), default=None)
        bottom = min((y for y in rules if y > self.pane.cursor_y), default=None)
        if top is None or bottom is None:
            return None
        indent = len(marker)
        first, *rest = (line.ljust(indent) for line in self.lines[top + 1 : bottom])
        clipped = bool(SCROLLED.search(self.lines[top] + self.lines[bottom]))
        marked = first.startswith(marker) or (clipped and first[:indent].isspace())
        if not marked or any(line[:indent].strip() for line in rest):
            return None
        at_start = (self.pane.cursor_x, self.pane.cursor_y) == (indent, top + 1)
        text = "\n".join(line[indent:] for line in (first, *rest))
        if clipped or not at_start:
            text = text or " "  # Spaces leave no mark, but they move the cursor.
        elif self.is_suggestion(top + 1, indent):
            text = ""
        return Box(text, self.lines[:top], self.lines[bottom + 1 :], clipped)

    def is_suggestion(self, y: int, indent: int, end: int | None = None) -> bool:
        text, styles = self.rows[y].text[:end], self.rows[y].styles[:end]
        # A cursor that the CLI draws itself takes the dimness from the character under it.
        start = indent + (indent < len(styles) and styles[indent].inverse)
        ink = [style for char, style in zip(text[start:], styles[start:], strict=True) if not char.isspace()]
        return bool(ink) and all(style.dim for style in ink)


def closing_error(lines: Sequence[str], entry: re.Pattern[str], error: re.Pattern[str]) -> str:
    """A transcript's last entry as one line, if that is an error. Each pattern matches an entry's start."""
    first = max((y for y, line in enumerate(lines) if entry.match(line)), default=len(lines))
    text = " ".join(" ".join(lines[first:]).split())
    return text if error.match(text) else ""
