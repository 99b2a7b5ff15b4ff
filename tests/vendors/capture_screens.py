"""Capture screens/ again from the pinned CLIs: python -m tests.vendors.capture_screens claude gemini codex

It waits on the clock, because what it captures is what `look()` is then tested against.
Claude Code offers a suggestion only at times, so that one screen is kept as it is.
"""

import socket
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from agents.tmux import Capture
from agents.vendors import BUILT_IN
from agents.vendors.claude import screen as claude_screen
from agents.vendors.screen import Screen
from tests.vendors.bench import Bench
from tests.vendors.screens import LONG_LINE, SIZES, SUBAGENT_CALL, path_of, save


class Camera:
    def __init__(self, bench, size):
        self.bench, self.size = bench, size

    def launch(self, **changes):
        self.bench.launch(**changes)
        self.bench.resize(*self.size)

    def keep(self, state, capture=None, after=1.2):
        time.sleep(0 if capture else after)
        save(path_of(self.bench.vendor.name, state, self.size), *self.capture_anonymized(capture))

    def capture_anonymized(self, capture=None):
        """Return `capture`, or a new one, without this machine's names, and Claude Code's status."""
        capture = capture or self.bench.tmux.capture(self.bench.pane.id)
        parent = self.bench.folder.name
        rows = [row.replace(str(self.bench.folder), "/lab").replace(parent, "lab") for row in capture.rows]
        pane = replace(capture.pane, title=capture.pane.title.replace(socket.gethostname(), "host"))
        status = claude_screen.read_status_file(self.bench.pane.pid) or {}
        status = {key: status[key] for key in ("status", "waitingFor") if key in status}
        return Capture(pane, rows), status

    def paste(self, text):
        self.bench.tmux.paste(self.bench.pane.id, text)

    def press(self, key, times=1):
        self.bench.press(key, times)
        time.sleep(0.6)

    def submit(self, text):
        self.paste(text)
        time.sleep(0.6)
        self.bench.press("Enter")


def drafts(camera):
    camera.keep("empty", after=5)
    for state, text in {"draft": "half a thought", "space": " ", "two-lines": "one\ntwo"}.items():
        camera.paste(text)
        camera.keep(state)
        if state == "draft":
            camera.press("Home")
            camera.keep("draft-cursor-at-start")
            camera.press("End")
        camera.press("BSpace", len(text))
    camera.paste(LONG_LINE[-camera.bench.vendor.line_limit :].strip())
    camera.keep("long-line")
    camera.press("BSpace", len(LONG_LINE))
    time.sleep(2)
    for state, key in {"shell-mode": "!", "history-search": "C-r"}.items():
        camera.press(key)
        camera.keep(state)
        camera.press("Escape")


def turns(camera):
    camera.submit("go [[run touch x]]")
    camera.keep("permission", after=2)
    camera.press("Escape")
    camera.keep("denied")
    camera.submit("go [[run touch x]] [[sleep 3]]")
    time.sleep(2.5)
    camera.press("Enter")
    camera.keep("approved", after=0.5)
    camera.keep("after-turn", after=4)
    camera.bench.press("Escape")
    time.sleep(0.2)
    camera.bench.press("Escape")
    camera.keep("rewind")


def failures(camera):
    camera.launch()
    time.sleep(5)
    camera.submit("go [[ask]]")
    camera.keep("question", after=2)
    camera.press("Escape")
    camera.submit("/model")
    camera.keep("menu")
    camera.press("Escape")
    camera.submit("go [[error 400]]")
    camera.keep("api-error")
    camera.submit("go [[run coral-board read]] [[say I fixed the API Error and the usage limit]]")
    camera.keep("recovered", after=2)
    camera.submit("go [[run coral-board read]] [[sleep 30]]")
    camera.keep("working", after=3)
    camera.press("Escape")
    camera.keep("interrupted")
    camera.submit("/clear")
    camera.keep("cleared", after=2)
    camera.submit("go [[error 429]]")
    camera.keep("usage-limit", after=2)


def capture_lookalikes(camera):
    """Capture, without colour, the text fields that look like the main conversation's input box."""
    bench = camera.bench
    if bench.vendor.name == "gemini":
        return
    camera.launch(environ={"NO_COLOR": "1"}, first_prompt="hello")
    bench.until(lambda: "mock done" in bench.screen())
    time.sleep(2)
    if bench.vendor.name == "claude":
        bench.lab.on("^subtask", "[[sleep 600]]")
        camera.submit(f"go {SUBAGENT_CALL}")
        bench.until(lambda: "Waiting for 1" in bench.screen())
        for key in ("Down", "Down", "Enter", "Up", "Up"):
            camera.press(key)
        camera.keep("subagent-conversation")
        return
    camera.press("C-r")
    camera.keep("history-search-no-color")
    camera.press("Escape")
    camera.submit("/rename")
    time.sleep(1)
    camera.keep("rename")
    camera.press("C-u")
    camera.keep("rename-empty")
    camera.press("Escape")
    camera.submit("/side")
    camera.keep("side-conversation", after=3)
    camera.press("C-_")
    camera.keep("beside-side-conversation")


def particulars(camera):
    bench = camera.bench
    if bench.vendor.name == "claude":
        camera.launch(environ={"ANTHROPIC_API_KEY": "", "CLAUDE_CODE_OAUTH_TOKEN": "dummy-token"})
        time.sleep(2)
        camera.submit("go [[error 429]]")
        camera.keep("subscription-limit", after=3)
    bench.lab.work = bench.folder / "untrusted"
    subprocess.run(["git", "init", "--quiet", bench.lab.work], env=bench.lab.environ, check=True)
    camera.launch()
    if bench.vendor.name == "codex":

        def loading():
            capture = bench.tmux.capture(bench.pane.id)
            return capture if "Ask Codex" in Screen(capture).text and capture.pane.cursor_visible else None

        camera.keep("loading", bench.until(loading))
    camera.keep("trust", after=5)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for size in SIZES:
            with (
                tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
                closing(Bench(BUILT_IN[name], Path(folder).resolve())) as bench,
            ):
                camera = Camera(bench, size)
                camera.launch()
                for scene in (drafts, turns, failures, capture_lookalikes, particulars):
                    scene(camera)
