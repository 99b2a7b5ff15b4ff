"""Finding the key that submits Codex's input box, which its user can rebind."""

from itertools import takewhile
from pathlib import Path

import psutil

from agents.vendors.codex.configuration import load_configuration
from agents.vendors.keys import ALT, CTRL, ENTER, SHIFT, Key, encode_keys, parse_chord
from agents.vendors.settings import SettingsLayers, get_setting

MODIFIER_BITS = {"shift": SHIFT, "alt": ALT, "option": ALT, "ctrl": CTRL, "control": CTRL}


def get_submit_key(pid: int) -> str:
    """Return the `send-keys` arguments that submit the box of the idle Codex process `pid`."""
    try:
        process = psutil.Process(pid)
        arguments = list(takewhile(lambda argument: argument != "--", process.cmdline()[1:]))
        configuration = load_configuration(process.environ(), Path(process.cwd()), arguments)
    except psutil.Error, OSError, ValueError:
        return "Enter"
    # While no turn runs, "queue" submits too.
    chords = [*_get_chords(configuration, "submit", "enter"), *_get_chords(configuration, "queue", "tab")]
    if (ENTER,) in chords:
        return "Enter"
    return next(filter(None, (encode_keys(*chord) for chord in chords)), "Enter")


def _get_chords(configuration: SettingsLayers, action: str, default: str) -> list[tuple[Key, ...]]:
    fallback = get_setting(configuration, "tui", "keymap", "global", action, default=default)
    bindings = get_setting(configuration, "tui", "keymap", "composer", action, default=fallback)
    bindings = bindings if isinstance(bindings, list) else [bindings]
    return [parse_chord(str(binding), "-", MODIFIER_BITS) for binding in bindings]
