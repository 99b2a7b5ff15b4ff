"""Comparing the screen that the operator saw with the screen that a key would reach."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property

from agents.tmux import Pane
from agents.vendors.base import Activity
from agents.vendors.screen import Row, styled

# What changes by itself, even beside an open dialog: a blinking bullet, spinners, timers and token counts.
ANIMATION = re.compile(
    r"^[●⏺·✢✳✶✻✽*](?= )(?! \d+\. )|[⠀-⣿]"
    r"|(?:(?<=\()|(?<=[·,] )|(?<=  ))(?:\d+[hm] )*\d+s\b|(?<![\d.])[\d.]++k? tokens\b"
)
SELECTION_MARKER = re.compile(r"^[│ ]*[❯›●>]", re.MULTILINE)
SELECTED_OPTION = re.compile(r"^[│ ]*[❯›●>] +\d+\. (.*)", re.MULTILINE)
# What a program adds when it wraps text.
PADDING = re.compile(r"[\s│]")


@dataclass(frozen=True)
class ScreenState:
    pane: Pane
    # With scrollback and colour codes.
    rows: list[str]
    activity: Activity
    # The text in the input box, or None if keys go elsewhere.
    box: str | None

    @property
    def digest(self) -> str:
        """Identifies this screen. Of a working agent only the input box counts, as its output streams."""
        is_streaming = self.activity is Activity.WORKING and self.box is not None
        return self._box_digest if is_streaming else self._content_digest

    @property
    def context_digest(self) -> str:
        """Identifies what receives keys. Editing the input box or moving a selection does not change it."""
        return self._hash("box" if self.box is not None else SELECTION_MARKER.sub("", self._text).split())

    def matches(self, digest: str) -> bool:
        return digest == self._content_digest or (self.box is not None and digest == self._box_digest)

    def get_successor_digest(self, previous: ScreenState) -> str:
        """Return the digest for a key pressed before the page showed this screen: "" in a new context."""
        if self.context_digest != previous.context_digest:
            return ""
        return self._content_digest if self.box is None else self._box_digest

    def is_ready_to_submit(self, text: str, previous: ScreenState) -> bool:
        """Whether Enter would submit `text`, pasted at the screen `previous`, and confirm nothing else."""
        if previous.box is not None:
            return bool(self.box) and self.box != previous.box
        pasted, before, after = (PADDING.sub("", it) for it in (text, previous._text, self._text))
        if (
            not pasted
            or self.activity is not previous.activity
            or after.count(pasted) <= before.count(pasted)
        ):
            return False
        # Codex takes the text as a note on the option that stays selected.
        labels = SELECTED_OPTION.findall(self._text) if self.activity is Activity.AT_PROMPT else []
        return not labels or pasted.startswith(PADDING.sub("", labels[-1]))

    @cached_property
    def _styled_rows(self) -> list[Row]:
        return list(styled(self.rows))

    @cached_property
    def _text(self) -> str:
        return "\n".join(ANIMATION.sub("", row.text) for row in self._styled_rows)

    @cached_property
    def _content_digest(self) -> str:
        # A menu may mark its selection by inverse video alone.
        inverse_text = "".join(
            character
            for row in self._styled_rows
            for character, style in zip(row.text, row.styles, strict=True)
            if style.inverse
        )
        return self._hash([line.split() for line in self._text.split("\n")], inverse_text.split())

    @property
    def _box_digest(self) -> str:
        return self._hash("box", self.box)

    def _hash(self, *values: object) -> str:
        return hashlib.sha256(json.dumps([self.pane.pid, *values]).encode()).hexdigest()
