"""Finding Codex's input box on its screen.

The box is a marker row and indented rows, with one padding row above and one below. The padding rows
are rules only if Codex uses colour and does not know the terminal's background. Otherwise they are blank.
"""

import re

from agents.vendors.screen import RULE, Box, Screen

INDENT = 2
# The second marker is that of the "ultra" reasoning effort.
MARKER = re.compile(r"[›»]( |$)")
PLACEHOLDER = "Ask Codex to do anything"
# A suggested prompt replaces the placeholder. A dialog's text field looks the same, but has other hints.
INPUT_BOX_HINT = re.compile(r"for shortcuts|for agents|context left")
# With some models, an animation draws these dots on the blank cells of the box.
ANIMATION_DOTS = dict.fromkeys(map(ord, "⠁⠂⠄⠈⠐⠠⡀⢀"), " ")
SCROLL_ARROW = re.compile(r"[↑↓]$")
PANEL_DIVIDER = "│"


def find_input_box(screen: Screen) -> Box | None:
    """Return the input box that has the cursor, or None."""
    pane = screen.pane
    lines = _get_focused_lines(screen)
    if not pane.cursor_visible or not lines:
        return None
    top = next((y for y in range(pane.cursor_y, 0, -1) if lines[y][:INDENT].strip()), 0)
    # The marker is dim in the transcript, and in a box that takes no input.
    if not MARKER.match(lines[top]) or screen.rows[top].styles[0].dim:
        return None
    bottom = _find_bottom_padding(lines, pane.cursor_y)
    rows, footer = [line[INDENT:] for line in lines[top:bottom]], lines[bottom + 1 :]
    if (top and not _is_padding(lines[top - 1])) or any(
        line[:INDENT].strip() for line in lines[top + 1 : bottom]
    ):
        return None
    above = lines[: max(top - 1, 0)]
    if (pane.cursor_x, pane.cursor_y) == (INDENT, top) and screen.is_suggestion(top, INDENT, len(lines[top])):
        is_input_box = PLACEHOLDER.startswith(rows[0]) or any(map(INPUT_BOX_HINT.search, footer))
        return Box("", above, footer) if is_input_box else None
    has_arrow = False
    for index in {0, len(rows) - 1}:
        if (arrow := SCROLL_ARROW.search(rows[index])) and _is_last_character_dim(screen, top + index, lines):
            rows[index], has_arrow = rows[index][: arrow.start()].rstrip(), True
    if not any(footer) and not has_arrow and "" in rows[1:]:
        return None  # The cursor is in the footer, as in a history search.
    # Outside the alternate screen there is no arrow, and text that does not fit displaces the footer.
    is_clipped = has_arrow or (len(rows) > 1 and not any(footer))
    return Box("\n".join(rows) or " ", above, footer, is_clipped)


def _get_focused_lines(screen: Screen) -> list[str]:
    """Return the lines of the main conversation's panel, or [] if the cursor is in a side panel."""
    lines = [line.translate(ANIMATION_DOTS) for line in screen.lines]
    if all(PANEL_DIVIDER in line for line in lines[1:]):
        lines = [line.partition(PANEL_DIVIDER)[0] for line in lines]
        if screen.pane.cursor_x > len(lines[screen.pane.cursor_y]):
            return []
    return [line.rstrip(" ") for line in lines]


def _find_bottom_padding(lines: list[str], cursor_y: int) -> int:
    """Return the index of the padding row above the footer. A draft can have blank rows too."""
    last_text_y = max(y for y, line in enumerate(lines) if line or y == cursor_y)
    return max(
        (y for y in range(cursor_y + 1, last_text_y + 1) if _is_padding(lines[y])), default=last_text_y + 1
    )


def _is_padding(line: str) -> bool:
    return not line or bool(RULE.match(line))


def _is_last_character_dim(screen: Screen, y: int, lines: list[str]) -> bool:
    return screen.rows[y].styles[len(lines[y]) - 1].dim
