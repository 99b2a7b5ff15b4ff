"""Finding the keys that submit and erase Claude Code's input box, which its user can rebind."""

import json
from pathlib import Path

from agents.vendors.keys import ALT, CTRL, ENTER, SHIFT, SUPER, Key, encode_keys, parse_chord

MODIFIER_BITS = {
    "shift": SHIFT,
    **dict.fromkeys(("alt", "opt", "option", "meta"), ALT),
    **dict.fromkeys(("ctrl", "control"), CTRL),
    **dict.fromkeys(("cmd", "command", "super", "win"), SUPER),
}
SUBMIT_ACTIONS = ("chat:submit", "chat:queueSubmit")
DEFAULT_BINDINGS = {(ENTER,): "chat:submit", (Key("x", CTRL), ENTER): "chat:queueSubmit"}
# The contexts that are active at the input box, lowest precedence first.
CONTEXTS = ("Global", "Scroll", "Chat")

type Bindings = dict[tuple[Key, ...], object]


def load_bindings(config_directory: Path) -> Bindings:
    """Return the action of each chord. Claude Code ignores a malformed keybindings.json."""
    try:
        blocks = json.loads((config_directory / "keybindings.json").read_bytes())["bindings"]
        return DEFAULT_BINDINGS | {
            parse_chord(binding, "+", MODIFIER_BITS): action
            for context in CONTEXTS
            for block in blocks
            if block["context"] == context
            for binding, action in block["bindings"].items()
        }
    except OSError, ValueError, TypeError, KeyError, AttributeError:
        return dict(DEFAULT_BINDINGS)


def get_submit_key(bindings: Bindings) -> str:
    chords = [chord for action in SUBMIT_ACTIONS for chord in bindings if bindings[chord] == action]
    return next(filter(None, (encode_keys(*chord) for chord in chords)), "Enter")


def get_erase_key(bindings: Bindings) -> str:
    """Prefer Ctrl+U. In vim's normal mode, which has no indicator, Backspace only moves the cursor."""
    return "BSpace" if (Key("u", CTRL),) in bindings else "C-u"
