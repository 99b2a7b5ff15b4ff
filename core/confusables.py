"""Comparing names by how they look, after Unicode Technical Standard #39."""

import re
import unicodedata
from functools import cache, lru_cache

lazy from confusable_homoglyphs.confusables import confusables_data

from coral_board.text import printable
from core.text import fold

# Unicode's Default_Ignorable_Code_Point, and the other characters that fonts leave blank.
INVISIBLE = re.compile(
    r"[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u2800"
    r"\u3164\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufffc\U0001bca0-\U0001bca3\U0001d159\U0001d173-\U0001d17a"
    r"\U000e0000-\U000e0fff]"
)
# The standard's mappings within ASCII, so that ASCII names do not load its table.
ASCII_PROTOTYPES = str.maketrans({"0": "O", "1": "l", "I": "l", "|": "l", "m": "rn"})
# Variants of a Latin letter that have no decomposition, such as small capitals and squared letters.
LATIN_VARIANT = re.compile(r"(?:LATIN (?:SMALL |CAPITAL |LETTER )+|INDICATOR SYMBOL LETTER )([A-Z])\b")


@lru_cache(maxsize=4096)
def get_skeletons(name: str) -> frozenset[str]:
    """Return the comparison keys of `name`. Two names are confusable if they share one.

    There is one for its own case and one for its folded case, since a letter and its capital resemble
    different characters.
    """
    return frozenset(_get_skeleton(_strip_punctuation(spelling)) for spelling in (name, fold(name)))


def are_confusable(first: str, second: str) -> bool:
    return not get_skeletons(first).isdisjoint(get_skeletons(second))


def replace_homoglyphs(text: str) -> str:
    """Replace each non-ASCII character of `text` with the prototype of those that look like it."""
    if text.isascii():
        return text
    for form in ("NFD", "NFKD"):
        text = unicodedata.normalize(form, INVISIBLE.sub("", text)).translate(_load_prototypes())
    return text


def replace_latin_variants(text: str) -> str:
    """Replace each stylised Latin letter of `text` with its ASCII letter."""
    variants = ((LATIN_VARIANT.search(unicodedata.name(character, "")), character) for character in text)
    return "".join(variant[1] if variant else character for variant, character in variants)


def _get_skeleton(name: str) -> str:
    return " ".join(replace_homoglyphs(name).translate(ASCII_PROTOTYPES).split())


def _strip_punctuation(name: str) -> str:
    """Strip punctuation from both ends of `name`, except the `#` of a name such as `C#`."""
    punctuation = {character for character in name if unicodedata.category(character)[0] in "PZ"} - {"#"}
    return INVISIBLE.sub("", name).strip("".join(punctuation)) or name


@cache
def _load_prototypes() -> dict[int, str]:
    """Return a `str.translate` table. The library lists every pair of homoglyphs in both directions."""
    prototypes: dict[int, str] = {}
    # A prototype's entry lists its whole group, so the longest entries are applied last.
    for key, homoglyphs in sorted(confusables_data.items(), key=lambda entry: len(entry[1])):
        # Right-to-left characters are stored between direction marks.
        group = [printable(text) for text in (key, *(homoglyph["c"] for homoglyph in homoglyphs))]
        prototype = group[0] if len(group) > 2 else min(group)
        prototypes |= {ord(text): prototype for text in group if len(text) == 1 and not text.isascii()}
    return prototypes
