"""Encoding the keys of a user's key bindings as arguments of tmux's `send-keys`."""

from collections.abc import Mapping
from typing import NamedTuple

# The bits of a CSI sequence's modifier parameter.
SHIFT, ALT, CTRL, SUPER = 1, 2, 4, 8
CODE_POINTS = {"enter": 13, "tab": 9, "space": 32}
FUNCTION_KEY_CODES = {
    f"f{number}": code
    for number, code in enumerate((11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24), start=1)
}


class Key(NamedTuple):
    name: str
    modifier_bits: int = 0


ENTER = Key("enter")


def parse_chord(binding: str, separator: str, modifier_bits: Mapping[str, int]) -> tuple[Key, ...]:
    """Parse a `binding` such as "ctrl+x enter". Return () if it has a modifier not in `modifier_bits`."""
    keys = []
    for stroke in binding.lower().split():
        *modifiers, name = stroke.split(separator)
        if not modifier_bits.keys() >= set(modifiers):
            return ()
        bits = sum({modifier_bits[modifier] for modifier in modifiers})
        keys.append(Key("enter" if name == "return" else name, bits))
    return tuple(keys)


def encode_keys(*keys: Key) -> str | None:
    """Return the `send-keys` arguments that press `keys` in order, or None if one has no encoding."""
    if keys == (ENTER,):
        return "Enter"
    sequences = [_get_sequence(key) for key in keys]
    return f"-H {''.join(sequences).encode().hex(' ')}" if sequences and all(sequences) else None


def _get_sequence(key: Key) -> str:
    """Return the CSI sequence of `key`, or "". Given a key name, tmux drops some modifiers."""
    if key.name in FUNCTION_KEY_CODES:
        return f"\x1b[{FUNCTION_KEY_CODES[key.name]};{key.modifier_bits + 1}~"
    if key.name in CODE_POINTS or len(key.name) == 1:
        return f"\x1b[{CODE_POINTS.get(key.name) or ord(key.name)};{key.modifier_bits + 1}u"
    return ""
