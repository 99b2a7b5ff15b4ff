"""The rules for an agent's name, be it a role, a session id or a name in threads."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from django.core.exceptions import ValidationError

from coral_board.names import contains_reserved_name
from core.confusables import INVISIBLE, are_confusable, replace_homoglyphs, replace_latin_variants
from core.errors import Conflict, Invalid
from core.text import fold, validate_name

# Joiners and variation selectors are part of the spelling of emoji, Persian, Indic scripts and others.
SHAPING_CONTROL = re.compile(
    r"(?<=[^\sA-Za-z])[\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]"
    r"|(?<=[^\s\x00-\u036f])[\u200c\u200d]"
)
SYSTEM_SENDERS = ("Operator", "Coral")
SINGLE_WORD = re.compile(r"[A-Za-z0-9_.-]+")
# Each @ in a name lets the mention parser scan the same text once more.
MAX_AT_SIGNS = 2
MAX_TYPED_CHARACTERS = 40
MAX_TYPED_WORDS = 3


def check_agent_name(name: str, other_names: Iterable[str] = ()) -> None:
    """Refuse `name` if it is malformed, reserved, invisible, or a look-alike of one of `other_names`.

    Call it when a name is taken and not when one is looked up, so that stored names keep working.
    """
    try:
        validate_name(name)
    except ValidationError as error:
        raise Invalid(error.code or "invalid", error.messages[0]) from None
    if is_reserved_name(name):
        raise Invalid(
            "reserved_name", f"The name '{name}' is reserved or resembles one that is. Choose another."
        )
    check_name_visible(name)
    if fold(name).count("@") > MAX_AT_SIGNS:
        raise Invalid("invalid_name", f"A name contains at most {MAX_AT_SIGNS} @ signs.")
    if other := find_confusable_name(name, other_names):
        raise Conflict(
            "name_taken", f"The name '{name}' looks like '{other}', which is in use. Choose another."
        )


def validate_agent_name(name: str) -> None:
    """Run `check_agent_name` as a validator of a model, a form or a serializer."""
    try:
        check_agent_name(name)
    except Invalid as error:
        raise ValidationError(error.detail, error.code) from None


def check_name_visible(name: str) -> None:
    if invisible := INVISIBLE.search(SHAPING_CONTROL.sub("", name)):
        code_point = f"U+{ord(invisible[0]):04X}"
        raise Invalid("invisible_name", f"The name contains the invisible character {code_point}. Remove it.")
    if all(unicodedata.category(character)[0] in "MZ" for character in INVISIBLE.sub("", name)):
        raise Invalid("invisible_name", "The name has no visible character.")


@lru_cache(maxsize=4096)
def is_reserved_name(name: str) -> bool:
    # A symbol may stand for a letter or only decorate the name, so test both readings.
    without_symbols = "".join(character for character in name if unicodedata.category(character)[0] != "S")
    spellings = {name, fold(name), without_symbols, name.replace("|", "l")}
    spellings |= set(map(replace_homoglyphs, spellings))
    return any(map(contains_reserved_name, spellings | set(map(replace_latin_variants, spellings))))


def find_confusable_name(name: str, other_names: Iterable[str]) -> str | None:
    """Return one of `other_names` that looks like `name` without being the same name."""
    return next(
        (other for other in other_names if are_confusable(name, other) and fold(other) != fold(name)), None
    )


def sanitize_name(name: str) -> str:
    """Reduce `name` to a few words that end no sentence and mean nothing to a shell or an input box."""
    text = "".join(
        character if unicodedata.category(character)[0] in "LMN" or character in "_.-" else " "
        for character in INVISIBLE.sub("", name)
    )
    words = [word for word in (word.strip(".") for word in text.split()) if word]
    return (" " if len(words) <= MAX_TYPED_WORDS else "_").join(words)[:MAX_TYPED_CHARACTERS].rstrip(" .")


@lru_cache(maxsize=4096)
def quote_name(name: str) -> str:
    """Return an agent's `name` for use in a sentence of Coral's, in quotes unless it is one ASCII word."""
    sanitized = sanitize_name(name)
    if name not in SYSTEM_SENDERS and (not sanitized or is_reserved_name(sanitized)):
        return "an agent"
    return name if name == sanitized and SINGLE_WORD.fullmatch(name) else f'"{sanitized}"'
