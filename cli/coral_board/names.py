"""The names that no agent may have. The server shares these rules, and adds Unicode look-alikes."""

import re

RESERVED_NAMES = ("operator", "coral")
# The mentions that address every member of a board.
EVERYONE = ("all", "notify-all", "notify_all")
# A message shows as "Name: text" or "Name (note): text", so a name must not contain such a label either.
SEGMENT_SEPARATOR = re.compile(r"[:;,()\[\]{}<>]|[.!?]\s")
SIMILAR_LETTERS = str.maketrans("01i", "oll")


def contains_reserved_name(name: str) -> bool:
    """Return whether a segment of `name` spells a reserved name, ignoring case and punctuation."""
    segments = SEGMENT_SEPARATOR.split(name.casefold().translate(SIMILAR_LETTERS))
    return name.casefold() in EVERYONE or any(
        "".join(filter(str.isalnum, segment)) in RESERVED_NAMES for segment in segments
    )
