"""Locating Gemini CLI's input box, in its standard layout and in its screen reader layout."""

import re

from agents.vendors.screen import Box, Screen

# The marker is * in YOLO mode, and a microphone precedes it in voice mode. Shell mode has another marker.
MARKER = re.compile(r" (?P<microphone>🎤 ?)?[>*]( |$)")
SCREEN_READER_MARKER = re.compile(r"(🎤 +)?(>(  |$)|(Accepting edits|Plan mode|YOLO mode)( |$))")
MARKER_WIDTH = 3
MICROPHONE_WIDTH = 3
# Half blocks, or rules when there is no background colour. Some themes and terminals have no border.
BORDER = re.compile(r"[▄▀─]{3,}$")
# Longer text scrolls inside the box.
MAX_VISIBLE_ROWS = 10
# With ui.terminalBuffer, a box that scrolls has a scrollbar.
SCROLLBAR = re.compile(r" [█▀▄]$", re.MULTILINE)
# Without whitespace, since they wrap. In vim's NORMAL mode a paste and the submit key act as in INSERT mode.
PLACEHOLDERS = {
    "".join(placeholder.split())
    for placeholder in (
        "Type your message or @path/to/file",
        "Press 'Esc' for NORMAL mode.",
        "Press 'i' for INSERT mode.",
        "Type your message or hold space to talk (Esc to exit)",
        "Type your message or space to talk (Esc to exit)",
    )
}


def find_standard_box(screen: Screen) -> Box | None:
    """Return the box that holds the cursor. Gemini CLI moves the cursor out of a box without the focus."""
    lines, cursor_x, cursor_y = screen.lines, screen.pane.cursor_x, screen.pane.cursor_y
    if cursor_x < MARKER_WIDTH:
        return None
    top = next((y for y in range(cursor_y, 0, -1) if lines[y][:MARKER_WIDTH].strip()), 0)
    bottom = next((y for y in range(cursor_y + 1, len(lines)) if lines[y][:MARKER_WIDTH].strip()), len(lines))
    has_border = bottom < len(lines) and BORDER.match(lines[bottom])
    marker = MARKER.match(lines[top])
    # In a short pane, a long text pushes the marker off the top.
    if not marker and not (has_border and not lines[top][:MARKER_WIDTH].strip()):
        return None
    indent = MARKER_WIDTH + (MICROPHONE_WIDTH if marker and marker["microphone"] else 0)
    if not has_border:
        # The footer follows, and may be indented further than the text.
        bottom = next(
            (y for y in range(cursor_y + 1, bottom) if not lines[y][indent : indent + 1].strip()), bottom
        )
    first_row = lines[top][marker.end() if marker else indent :]
    text = "\n".join([first_row, *(line[indent:] for line in lines[top + 1 : bottom])]).rstrip()
    is_empty = marker and _is_placeholder(text) and (cursor_x, cursor_y) == (indent, top)
    is_clipped = not marker or bottom - top >= MAX_VISIBLE_ROWS
    if is_clipped:
        text = SCROLLBAR.sub("", text)
    return Box("" if is_empty else text or " ", lines[:top], lines[bottom:], is_clipped)


def find_screen_reader_box(screen: Screen) -> Box | None:
    """Return the box that ends the output. In this layout the cursor is always at the end of the output."""
    lines, cursor_y = screen.lines, screen.pane.cursor_y
    if screen.pane.cursor_visible or any(lines[cursor_y + 1 :]):
        return None
    # The terminal may wrap each of the box's rows once more.
    for top in range(cursor_y, max(cursor_y - 2 * MAX_VISIBLE_ROWS, -1), -1):
        if marker := SCREEN_READER_MARKER.match(lines[top]):
            text = "\n".join(lines[top : cursor_y + 1])[marker.end() :]
            is_clipped = cursor_y + 1 - top >= MAX_VISIBLE_ROWS
            return Box("" if _is_placeholder(text) else text.rstrip() or " ", lines[:top], [], is_clipped)
    return None


def _is_placeholder(text: str) -> bool:
    return text.startswith("  ") and "".join(text.split()) in PLACEHOLDERS
