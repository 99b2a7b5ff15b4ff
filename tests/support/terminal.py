"""Terminals on a test's tmux server, handled as a person would."""

import time
import uuid
from contextlib import suppress

from agents.tmux import Tmux
from agents.vendors import BUILT_IN
from tests.support.waiting import until


def submit_paste(tmux, pane):
    """Press Enter, and again if a busy Gemini CLI takes it for part of the paste, or for a completion."""

    def geminis_box():
        """None in any other CLI."""
        capture = tmux.capture(pane)
        return BUILT_IN["gemini"].look(capture, capture.pane.pid).box

    until(lambda: geminis_box() != "")
    time.sleep(0.3)
    text = geminis_box()
    for _ in range(4):
        tmux.press(pane, "Enter")
        with suppress(AssertionError):
            return until(lambda: not text or geminis_box() != text, seconds=5)
    raise AssertionError(f"Gemini CLI did not take {text!r}.")


class Terminal:
    def __init__(self, coral, session_id):
        self.coral, self.session_id, self.target = coral, session_id, f"={session_id}:"

    def screen(self):
        return self.coral.tmux("capture-pane", "-p", "-J", "-t", self.target)

    def shows(self, text, seconds=20):
        until(lambda: text in self.screen(), seconds, self.screen)

    def press(self, *keys):
        self.coral.tmux("send-keys", "-t", self.target, *keys)

    def type(self, text):
        self.coral.tmux(
            "set-buffer", "-b", "test", text, ";", "paste-buffer", "-p", "-b", "test", "-t", self.target
        )
        self.shows(text[:30])

    def prompt(self, text):
        self.type(text)
        pane = self.coral.tmux("display-message", "-p", "-t", self.target, "#{pane_id}").strip()
        submit_paste(Tmux(self.coral.socket), pane)

    @property
    def pid(self):
        return int(self.coral.tmux("display-message", "-p", "-t", self.target, "#{pane_pid}"))

    def live(self):
        """Its row in GET /api/sessions/live."""
        return next(
            row for row in self.coral.api.get("sessions/live") if row["session_id"] == self.session_id
        )

    def wait_for(self, state, seconds=20):
        until(lambda: self.live()["state"] == state, seconds, self.explain)

    def wait_until_held(self, reason, seconds=20):
        until(lambda: reason in self.live()["held_reason"], seconds, self.explain)

    def explain(self):
        screen = self.coral.tmux("capture-pane", "-p", "-t", self.target, check=False).strip()
        return f"\n{self.live()}\n{screen}\n{self.coral.log}"


class LaunchedAgent(Terminal):
    def cli(self, *arguments, **options):
        """Run `coral-board` with its identity, from outside its terminal."""
        return self.coral.cli(self.session_id, *arguments, **options)


class Shell(Terminal):
    def __init__(self, coral, name):
        super().__init__(coral, name)
        coral.tmux("new-session", "-d", "-s", name, "-x", 160, "-y", 45, "-c", coral.lab.work, "bash --norc")

    def run(self, command):
        """Type a command, and return what it printed."""
        done = self.coral.folder / uuid.uuid4().hex
        self.coral.tmux(
            "send-keys", "-t", self.target, "-l", f"{{ {command}; }} >{done}.out 2>&1; mv {done}.out {done}\n"
        )
        until(done.exists, 30, self.screen)
        return done.read_text().rstrip("\n")
