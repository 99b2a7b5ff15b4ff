"""The Gemini CLI configurations that change its input box or title, and their captured screens.

Capture them again from the pinned CLI: python -m tests.vendors.gemini_matrix [CONFIGURATION...]
It waits for fixed times, because the captures are what `look()` is then tested against.
"""

import json
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from agents.tmux import Capture, Pane
from agents.vendors import BUILT_IN
from agents.vendors.base import Moment
from agents.vendors.settings import merged
from tests.lab.lab import select_tmux
from tests.vendors.bench import Bench

CAPTURE_DIRECTORY = Path(__file__).parent / "screens" / "gemini" / "configurations"
SIZES = ((32, 14), (120, 40))
# In the alternate buffer, a shorter pane hides the end of a long paste.
ALTERNATE_BUFFER_SIZES = ((32, 22), (120, 40))
DRAFT = "half a thought"
LONG_PASTE = "[coral] " + " ".join(f"word{number}" for number in range(50))
VIM = {"general": {"vimMode": True}}
NO_TITLE = {"ui": {"hideWindowTitle": True}}
SCREEN_READER = {"ui": {"accessibility": {"screenReader": True}}}
# With 24-bit colour, the box has borders of half blocks.
TRUE_COLOR = {"COLORTERM": "truecolor"}
BOX_DURING_APPROVAL = {"ui": {"collapseDrawerDuringApproval": False}}


@dataclass
class Configuration:
    settings: dict = field(default_factory=dict)
    environ: dict = field(default_factory=dict)
    flags: tuple = ()
    project_settings: dict = field(default_factory=dict)
    # Pressed and submitted once, at the first empty box.
    keys: tuple = ()
    command: str = ""
    tmux_version: str = "newest"
    window_style: str = ""
    sizes: tuple = SIZES


CONFIGURATIONS = {
    "vim-insert": Configuration(VIM, tmux_version="system"),
    "vim-normal": Configuration(VIM, TRUE_COLOR, keys=("Escape",)),
    "vim-borderless": Configuration(merged(VIM, {"ui": {"theme": "ANSI"}}), tmux_version="system"),
    "auto-edit-light-background": Configuration(
        environ=TRUE_COLOR, flags=("--approval-mode=auto_edit",), window_style="bg=#ffffff"
    ),
    "plan-no-background": Configuration(
        {"ui": {"useBackgroundColor": False}}, flags=("--approval-mode=plan",)
    ),
    "yolo-no-footer": Configuration(
        {"ui": {"hideFooter": True, "showStatusInTitle": True}}, flags=("--yolo",)
    ),
    "no-color-static-title": Configuration({"ui": {"dynamicWindowTitle": False}}, {"NO_COLOR": "1"}),
    "16-colors-no-title": Configuration(merged(VIM, NO_TITLE), {"FORCE_COLOR": "1"}),
    "alternate-buffer": Configuration(
        {"ui": {"useAlternateBuffer": True}}, TRUE_COLOR, sizes=ALTERNATE_BUFFER_SIZES
    ),
    "terminal-buffer": Configuration(
        {"ui": {"terminalBuffer": True, "useAlternateBuffer": True}}, sizes=ALTERNATE_BUFFER_SIZES
    ),
    "project-no-title-no-spinner": Configuration(
        BOX_DURING_APPROVAL,
        TRUE_COLOR,
        project_settings=merged(NO_TITLE, {"ui": {"showSpinner": False, "loadingPhrases": "all"}}),
    ),
    "minimal-ui-no-title": Configuration(NO_TITLE, keys=("Tab Tab",)),
    "voice": Configuration({"experimental": {"voiceMode": True}}, command="/voice"),
    "screen-reader": Configuration(SCREEN_READER, tmux_version="system"),
    "screen-reader-plan-vim-no-title": Configuration(
        merged(merged(VIM, NO_TITLE), BOX_DURING_APPROVAL),
        {"NO_COLOR": "1"},
        flags=("--screen-reader", "--approval-mode=plan"),
    ),
}


def load_captures(name):
    """Return the captures of configuration `name`, each with its state and pane width."""
    records = map(json.loads, (CAPTURE_DIRECTORY / f"{name}.jsonl").read_text().splitlines())
    return [
        (item["state"], item["width"], Capture(Pane("%0", 0, **item["pane"]), item["rows"]))
        for item in records
    ]


class Recorder:
    def __init__(self, bench, sizes):
        self.bench, self.records, self.sizes = bench, [], list(sizes)

    def capture(self, state):
        for width, height in self.sizes:
            self.bench.resize(width, height)
            time.sleep(1.5)
            if not self.bench.screen().strip():
                # Toggling Markdown rendering twice redraws the screen reader layout.
                self.press("M-m")
                self.press("M-m")
            capture = self.bench.tmux.capture(self.bench.pane.id)
            pane = {name: getattr(capture.pane, name) for name in ("cursor_x", "cursor_y", "cursor_visible")}
            # Without a title from the CLI, tmux reports the host name.
            pane["title"] = capture.pane.title.strip() if " " in capture.pane.title else "host"
            self.records.append({"state": state, "width": width, "pane": pane, "rows": capture.rows})
        self.sizes.reverse()

    def paste(self, text):
        self.bench.tmux.paste(self.bench.pane.id, text)
        time.sleep(1)

    def press(self, key, times=1):
        self.bench.press(key, times)
        time.sleep(1)

    def submit(self, text):
        self.paste(text)
        self.press("Enter")

    def record_states(self, configuration):
        bench = self.bench
        bench.until(lambda: bench.sink.hooks, 120)
        time.sleep(4)
        for key in configuration.keys:
            self.press(key)
        if configuration.command:
            self.submit(configuration.command)
        self.capture("empty")
        for state, text in {"draft": DRAFT, "long-paste": LONG_PASTE}.items():
            self.paste(text)
            self.capture(state)
            self.press("C-c")
        self.submit("go [[sleep 8]] [[ask]]")
        self.capture("working")
        bench.until(lambda: bench.sink.at(Moment.PROMPT))
        self.capture("question")
        self.press("Escape")
        self.submit("go [[say Done (esc to cancel, 1s)]]")
        bench.until(lambda: bench.lab.model_calls("[[say Done"))
        time.sleep(3)
        self.capture("after-turn")
        self.submit("/model")
        self.capture("menu")
        self.press("Escape")
        if configuration.flags in ((), ("--approval-mode=auto_edit",)):
            self.submit("go [[run mktemp]]")
            bench.until(lambda: len(bench.sink.at(Moment.PROMPT)) > 1)
            self.capture("permission")
            self.press("Escape")
        self.submit("go [[error 429]]")
        self.capture("usage-limit")


def capture_configuration(name):
    configuration = CONFIGURATIONS[name]
    with (
        select_tmux(configuration.tmux_version),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        closing(Bench(BUILT_IN["gemini"], Path(directory).resolve())) as bench,
    ):
        bench.lab.configure(".gemini/settings.json", configuration.settings)
        bench.lab.configure(bench.lab.work / ".gemini/settings.json", configuration.project_settings)
        bench.launch(configuration.environ, flags=[*bench.lab.flags("gemini"), *configuration.flags])
        if configuration.window_style:
            bench.tmux.server.cmd("set-option", "-g", "window-style", configuration.window_style)
        recorder = Recorder(bench, configuration.sizes)
        recorder.record_states(configuration)
    CAPTURE_DIRECTORY.mkdir(exist_ok=True)
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in recorder.records)
    (CAPTURE_DIRECTORY / f"{name}.jsonl").write_text("".join(lines))


if __name__ == "__main__":
    for name in sys.argv[1:] or CONFIGURATIONS:
        capture_configuration(name)
