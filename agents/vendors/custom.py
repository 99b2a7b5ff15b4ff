"""A CLI that an operator defines by its command and the look of its input line. It has no hooks."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from agents.tmux import Capture
from agents.vendors.base import Activity, Command, Launch, Sight, Vendor
from agents.vendors.patterns import Matcher, PatternError
from agents.vendors.process import program_of
from agents.vendors.screen import NO_BOX, Screen

PLACEHOLDER = re.compile(r"\{(role|prompt)\}")
# Common in prompts, and of no use at the start of a regular expression.
PLAIN_STARTS = tuple("?*+$|")
FRAME = " │┃"
# A capture does not tell the pane's width. A row shorter than this is taken to have ended, not wrapped.
SHORTEST_WRAPPED_ROW = 70
MAX_MARKER_LENGTH = 200


class CustomVendor(Vendor):
    settle_seconds = 0.3

    def __init__(self, name: str, command: str, empty_line: str, busy: str = "") -> None:
        self.name = self.label = name
        self.template = parse_command(command)
        self.program = self.template[0]
        self.placeholders = set(PLACEHOLDER.findall(command))
        self.takes_first_prompt = "prompt" in self.placeholders
        self.empty_line = parse_patterns(empty_line, "empty input line")
        self.busy = parse_patterns(busy, "working text") if busy.strip() else []
        # Of "> Ask anything", only the symbols stay on screen once there is text.
        symbols = re.match(r"[^\w\\^]+(?= \w)", empty_line.strip())
        self.markers = [*self.empty_line, *([re.escape(symbols[0])] if symbols else [])]

    def validate_patterns(self) -> None:
        """Raise PatternError for a pattern that exceeds a limit regardless of the screen.

        The constructor accepts such a pattern, so that a stored one affects only the agents of its own CLI.
        """
        matcher = Matcher()
        for pattern in [*self.empty_line, *self.busy]:
            matcher.search(pattern, "")

    def recognises(self, argv: Sequence[str]) -> bool:
        return program_of(argv).name == program_of(self.template).name

    def prepare(self, launch: Launch) -> Command:
        values = {"role": launch.role_prompt, "prompt": launch.first_prompt}
        if "role" not in self.placeholders:
            values["prompt"] = f"{launch.role_prompt}\n\n{launch.first_prompt}".strip()
        argv = [PLACEHOLDER.sub(lambda found: values[found[1]], argument) for argument in self.template]
        return Command([*argv, *launch.flags])

    def look(self, capture: Capture, pid: int) -> Sight:
        screen, matcher = Screen(capture), Matcher()
        try:
            is_busy = any(matcher.search(pattern, screen.text) for pattern in self.busy)
            box = self._read_box(screen, matcher)
        except PatternError as error:
            field = "Busy" if error.pattern in self.busy else "Empty line"
            return Sight(
                Activity.UNKNOWN, f"the {field} pattern of its CLI {error.reason}: edit it in the admin"
            )
        if is_busy:
            return Sight(Activity.WORKING, "its working text is on screen", box)
        return NO_BOX if box is None else Sight(Activity.IDLE, "the cursor is on its input line", box)

    def _read_box(self, screen: Screen, matcher: Matcher) -> str | None:
        lines = [line.rstrip(FRAME) for line in screen.lines]
        x, y = screen.pane.cursor_x, screen.pane.cursor_y
        # Once a line is submitted it stays on screen, with the cursor on a blank row under it.
        if not lines[y]:
            return None
        # One less than the widest: a capture drops a space at the end of a row.
        full_width = max(SHORTEST_WRAPPED_ROW, max(map(len, lines)) - 1)
        # Only an indented or wrapped row continues the previous one, so no earlier row needs matching.
        first = y
        while (
            first and lines[first - 1] and (lines[first][0] in FRAME or len(lines[first - 1]) >= full_width)
        ):
            first -= 1
        # From the top, because a later row of a draft may look like an input line.
        for top in range(first, y + 1):
            if (indent := self._find_indent(matcher, lines[top])) is None:
                continue
            rows = self._collect_rows(screen, matcher, lines, top, indent, full_width)
            if top + len(rows) <= y:
                continue
            if top == y and x < indent - 1:
                return None
            if len(rows) == 1 and x <= indent and self._is_empty(screen, matcher, lines[y], indent):
                return ""
            return "\n".join(rows) or " "  # Spaces leave no mark, but they move the cursor.
        return None

    def _collect_rows(
        self, screen: Screen, matcher: Matcher, lines: list[str], top: int, indent: int, full_width: int
    ) -> list[str]:
        """The text on an input line, and on the rows that the CLI indents or the terminal wraps under it."""
        rows = [lines[top][indent:]]
        for y, line in enumerate(lines[top + 1 :], top + 1):
            if not line or screen.is_suggestion(y, 0):
                break
            if not line[:indent].strip(FRAME):
                rows.append(line[indent:])
            elif (
                y <= screen.pane.cursor_y
                and len(lines[y - 1]) >= full_width
                and self._find_indent(matcher, line) is None
            ):
                rows.append(line)
            else:
                break
        return rows

    def _find_indent(self, matcher: Matcher, line: str) -> int | None:
        """The column at which text starts, if this row begins as the input line does."""
        start = len(line) - len(line.lstrip(FRAME))
        for end in range(start + 1, min(len(line), start + MAX_MARKER_LENGTH) + 1):
            if matches_line(matcher, self.markers, line[:end]):
                return end + (line[end : end + 1] in ("", " ", "\xa0"))
        return None

    def _is_empty(self, screen: Screen, matcher: Matcher, line: str, indent: int) -> bool:
        return matches_line(matcher, self.empty_line, line) or screen.is_suggestion(
            screen.pane.cursor_y, indent, len(line)
        )


def parse_command(command: str) -> list[str]:
    try:
        argv = shlex.split(command)
    except ValueError as error:
        raise ValueError(f"The command cannot be split into arguments: {str(error).lower()}.") from None
    if not argv or not argv[0] or PLACEHOLDER.search(argv[0]):
        raise ValueError("The command must start with a program.")
    return argv


def parse_patterns(text: str, field_name: str) -> list[str]:
    """Return the patterns for `text`: as a literal and, where it can be one, as a regular expression."""
    text = text.strip()
    patterns = [re.escape(text)]
    if text not in patterns and not text.startswith(PLAIN_STARTS):
        try:
            re.compile(text)
        except (re.error, OverflowError) as error:
            raise ValueError(
                f"The pattern for the {field_name} is not a regular expression: {error}."
            ) from None
        patterns.append(text)
    with suppress(PatternError):  # `validate_patterns` and `look` report it.
        if any(Matcher().has_full_match(pattern, [""]) for pattern in patterns):
            raise ValueError(f"The pattern for the {field_name} must not match a blank line.")
    return patterns


def matches_line(matcher: Matcher, patterns: Sequence[str], text: str) -> bool:
    """A capture drops the space that ends a prompt, and a pattern may leave out the frame."""
    variants = {text, f"{text} ", text.lstrip(FRAME), f"{text.lstrip(FRAME)} "}
    return any(matcher.has_full_match(pattern, variants) for pattern in patterns)
