"""The submit and erase keys under users' key bindings."""

import json
import subprocess
import sys

import pytest

from agents.vendors.claude import keybindings
from agents.vendors.codex import keymap


def encode_sequence(sequence):
    return f"-H {sequence.encode().hex(' ')}"


@pytest.mark.parametrize(
    ("bindings", "submit_key", "erase_key"),
    [
        ({"ctrl+j": "chat:submit"}, "Enter", "C-u"),
        ({"Enter": "chat:newline", "meta+return": "chat:submit"}, encode_sequence("\x1b[13;3u"), "C-u"),
        ({"enter": None, "hyper+x": "chat:submit"}, encode_sequence("\x1b[120;5u\x1b[13;1u"), "C-u"),
        ({"ctrl+u": "scroll:halfPageUp"}, "Enter", "BSpace"),
        (["malformed"], "Enter", "C-u"),
    ],
)
def test_claude_keys_follow_keybindings_file(tmp_path, bindings, submit_key, erase_key):
    blocks = [{"context": "Chat", "bindings": bindings}, {"context": "Select", "bindings": {"enter": None}}]
    (tmp_path / "keybindings.json").write_text(json.dumps({"bindings": blocks}))
    loaded = keybindings.load_bindings(tmp_path)
    assert (keybindings.get_submit_key(loaded), keybindings.get_erase_key(loaded)) == (submit_key, erase_key)


@pytest.mark.parametrize(
    ("config", "flags", "expected"),
    [
        ('composer.submit = ["ctrl-j", "enter"]', [], "Enter"),
        ('composer = {submit = "tab", queue = "enter"}', [], "Enter"),
        ('global.submit = "alt-enter"', [], encode_sequence("\x1b[13;3u")),
        ("composer.submit = []", [], encode_sequence("\x1b[9;1u")),
        (
            'composer.submit = "ctrl-j"',
            ["-c", "tui.keymap.composer.submit=f5", "--", "-c"],
            encode_sequence("\x1b[15;1~"),
        ),
        ("malformed", [], "Enter"),
    ],
)
def test_codex_submit_key_follows_the_configuration_of_its_process(tmp_path, config, flags, expected):
    (tmp_path / "config.toml").write_text(f"[tui.keymap]\n{config}")
    (tmp_path / "program.py").write_text("print(flush=True); input()")
    with subprocess.Popen(
        [sys.executable, "program.py", *flags],
        env={"CODEX_HOME": str(tmp_path)},
        cwd=tmp_path,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as process:
        process.stdout.readline()
        submit_key = keymap.get_submit_key(process.pid)
        process.communicate(b"\n")
    assert submit_key == expected
