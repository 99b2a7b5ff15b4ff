"""Finding the key that submits Gemini CLI's input box, which its user can rebind."""

import re
from pathlib import Path

from agents.vendors.gemini.configuration import read_json
from agents.vendors.keys import ALT, CTRL, SHIFT, SUPER, Key, encode_keys

SUBMIT, NEWLINE = "input.submit", "input.newline"
DEFAULT_BINDINGS = {
    SUBMIT: ["enter"],
    NEWLINE: ["ctrl+enter", "cmd+enter", "alt+enter", "shift+enter", "ctrl+j"],
}
MODIFIER_BITS = {
    "shift": SHIFT,
    "alt": ALT,
    "option": ALT,
    "opt": ALT,
    "ctrl": CTRL,
    "cmd": SUPER,
    "meta": SUPER,
}
# A plus sign separates modifiers, unless it is the key itself.
SEPARATOR = re.compile(r"\+(?=.)")


def get_submit_key(config_directory: Path) -> str | None:
    """Return the tmux `send-keys` arguments that submit the box, or None if no binding can be encoded."""
    bindings = _load_bindings(config_directory / "keybindings.json")
    # A key that is bound to both commands inserts a newline.
    keys = [key for key in bindings[SUBMIT] if key not in bindings[NEWLINE]]
    return next(filter(None, map(encode_keys, keys)), None)


def _load_bindings(path: Path) -> dict[str, list[Key]]:
    """Return the keys of SUBMIT and NEWLINE, defaults first. Gemini CLI ignores a malformed file."""
    bindings = {command: list(map(_parse_key, keys)) for command, keys in DEFAULT_BINDINGS.items()}
    try:
        entries = [
            (str(entry["command"]), _parse_key(str(entry["key"])))
            for entry in read_json(path, list, is_lenient=True)
        ]
    except ValueError, TypeError, KeyError:
        return bindings
    for command, key in entries:
        if command in bindings:
            bindings[command].append(key)
        elif (name := command.removeprefix("-")) in bindings:
            bindings[name] = [bound_key for bound_key in bindings[name] if bound_key != key]
    return bindings


def _parse_key(binding: str) -> Key:
    *modifiers, name = SEPARATOR.split(binding.strip())
    if len(name) == 1 and name.isupper():
        modifiers.append("shift")
    return Key(name.lower(), sum({MODIFIER_BITS[modifier.lower()] for modifier in modifiers}))
