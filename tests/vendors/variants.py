"""The settings and terminals that change the input box of Claude Code or Codex."""

import os
import pty
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from agents.vendors import BUILT_IN
from tests.vendors.bench import Bench

SMALL, LARGE = (50, 16), (200, 60)
NO_COLOR = {"NO_COLOR": "1"}
TRUE_COLOR = {"COLORTERM": "truecolor"}
DARK_STYLE, LIGHT_STYLE = "bg=#101010,fg=#e0e0e0", "bg=#ffffff,fg=#000000"
COLOR_REPLIES = {
    b"\x1b]10;?": b"\x1b]10;rgb:e0e0/e0e0/e0e0\x1b\\",
    b"\x1b]11;?": b"\x1b]11;rgb:1010/1010/1010\x1b\\",
}


@dataclass(frozen=True)
class Variant:
    vendor_name: str
    name: str
    environ: dict = field(default_factory=dict)
    # Settings by path in the home directory.
    files: dict = field(default_factory=dict)
    flags: tuple = ()
    window_style: str = ""
    has_client: bool = False
    # Pressed before each paste, to enter a mode.
    mode_key: str = ""

    def __str__(self):
        return f"{self.vendor_name}-{self.name}"


def create_codex_variant(name, tui=None, config=None, **fields):
    return Variant(
        "codex", name, files={".codex/config.toml": {"tui": tui or {}, **(config or {})}}, **fields
    )


def create_claude_variant(name, settings=None, global_config=None, bindings=None, **fields):
    files = {".claude/settings.json": settings or {}, ".claude.json": global_config or {}}
    if bindings:
        files[".claude/keybindings.json"] = {"bindings": [{"context": "Chat", "bindings": bindings}]}
    return Variant("claude", name, files=files, **fields)


STATUS_LINE = {"statusLine": {"type": "command", "command": r"printf '\033[32mmain\033[0m\nsecond row'"}}
VARIANTS = [
    create_codex_variant("default"),
    create_codex_variant("no-color", environ=NO_COLOR),
    create_codex_variant("dark-window-style", window_style=DARK_STYLE),
    create_codex_variant("light-theme", {"theme": "github"}, window_style=LIGHT_STYLE, environ=TRUE_COLOR),
    create_codex_variant("attached-client", has_client=True, environ=TRUE_COLOR),
    create_codex_variant("ultra-effort", config={"model_reasoning_effort": "ultra"}, window_style=DARK_STYLE),
    create_codex_variant("inline", flags=("--no-alt-screen",), environ=NO_COLOR),
    create_codex_variant("raw-output", {"raw_output_mode": True, "fullscreen_transcript": False}),
    create_codex_variant("no-status-line", {"status_line": [], "animations": False}, environ=NO_COLOR),
    create_codex_variant(
        "long-status-line",
        {"status_line": ["model", "git-branch", "context-remaining", "current-dir"], "terminal_title": []},
        window_style=DARK_STYLE,
    ),
    create_codex_variant("vim-insert", {"vim_mode_default": True}, environ=NO_COLOR),
    create_codex_variant("vim-normal", {"vim_mode_default": True}, mode_key="Escape", has_client=True),
    create_codex_variant(
        "keymap",
        {"keymap": {"composer": {"submit": "ctrl-enter"}, "chat": {"interrupt_turn": "f12"}}},
        environ=NO_COLOR,
    ),
    create_codex_variant("plan-mode", mode_key="BTab", environ=NO_COLOR),
    create_claude_variant("default"),
    create_claude_variant("no-color", environ=NO_COLOR | {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "true"}),
    create_claude_variant("no-color-status-line", STATUS_LINE, environ=NO_COLOR),
    create_claude_variant("light-theme", global_config={"theme": "light"}, window_style=LIGHT_STYLE),
    create_claude_variant("ansi-theme", global_config={"theme": "dark-ansi"}, environ={"TERM": "linux"}),
    create_claude_variant(
        "attached-client", global_config={"theme": "auto"}, has_client=True, environ=TRUE_COLOR
    ),
    create_claude_variant("classic-renderer", {"tui": "default", **STATUS_LINE}, flags=("--name", "keeper")),
    create_claude_variant(
        "reduced-motion",
        {"prefersReducedMotion": True, "showTurnDuration": False},
        environ={"CLAUDE_CODE_ACCESSIBILITY": "1"},
    ),
    create_claude_variant("screen-reader", {"axScreenReader": True}),
    create_claude_variant("vim-insert", global_config={"editorMode": "vim"}),
    create_claude_variant(
        "vim-normal", global_config={"editorMode": "vim"}, mode_key="Escape", environ=NO_COLOR
    ),
    create_claude_variant("keybindings", bindings={"enter": "chat:newline", "ctrl+enter": "chat:submit"}),
    create_claude_variant("newline-on-enter", {"tui": "default"}, bindings={"enter": "chat:newline"}),
    create_claude_variant("plan-mode", {"useAutoModeDuringPlan": False}, flags=("--permission-mode", "plan")),
]
VARIANTS_BY_ID = {str(variant): variant for variant in VARIANTS}


class VariantBench(Bench):
    """A Bench whose CLI starts with the settings of `variant`, in a terminal of `size`."""

    def __init__(self, variant, size, directory):
        super().__init__(BUILT_IN[variant.vendor_name], directory)
        self.variant, self.size, self.client = variant, size, None
        for name, settings in variant.files.items():
            self.lab.configure(name, settings)

    def launch(self, **changes):
        flags = [*self.lab.flags(self.vendor.name), *self.variant.flags]
        super().launch(self.variant.environ, flags=flags, **changes)

    def start(self, argv, environ):
        """Hold the CLI until the terminal is configured, because it queries the colours once."""
        fifo = self.folder / "start.fifo"
        os.mkfifo(fifo)
        super().start(["/bin/sh", "-c", 'read _ <"$0"; exec "$@"', str(fifo), *argv], environ)
        self.resize(*self.size)
        if self.variant.window_style:
            self.tmux.server.cmd("set-option", "-g", "window-style", self.variant.window_style)
        if self.variant.has_client:
            self._attach_client()
        fifo.write_text("\n")
        fifo.unlink()

    def _attach_client(self):
        """Attach a terminal that answers tmux's colour queries, which tmux 3.4 introduced."""
        controller, terminal = pty.openpty()
        self.client = subprocess.Popen(
            ["tmux", "-u", "-S", self.socket, "attach-session", "-t", self.pane.id],
            stdin=terminal,
            stdout=terminal,
            stderr=terminal,
            env=self.lab.environ | {"TERM": "xterm-256color"},
        )
        os.close(terminal)
        has_drawn = threading.Event()

        def answer_queries():
            with os.fdopen(controller, "r+b", buffering=0) as stream, suppress(OSError):
                while output := stream.read(65536):
                    stream.write(b"".join(reply for query, reply in COLOR_REPLIES.items() if query in output))
                    has_drawn.set()

        threading.Thread(target=answer_queries, daemon=True).start()
        self.until(lambda: has_drawn.is_set() and self.tmux.server.cmd("list-clients").stdout)

    def close(self):
        if self.client:
            self.client.kill()
            self.client.wait()
        super().close()
