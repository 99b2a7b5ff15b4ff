"""One agent CLI in a private tmux, with a hook sink in place of the server."""

import json
import shlex
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from uuid import uuid4

import psutil

from agents.tmux import Tmux
from agents.vendors.base import Activity, Launch, Moment
from agents.vendors.screen import Screen
from tests.lab.lab import FLAGS, Lab
from tests.support.terminal import submit_paste
from tests.support.waiting import until

TOKEN = "token-for-the-hook-sink"
# Like the real one, it needs its variables and a loopback connection.
CORAL_BOARD = """#!/bin/bash
url=${CORAL_URL:-$GEMINI_CLI_CORAL_URL}
: 3<>"/dev/tcp/127.0.0.1/${url##*:}" && echo "board: ${CORAL_AGENT:-$GEMINI_CLI_CORAL_AGENT} ran $*"
"""


def launch_in(folder, **changes):
    (folder / "agent").mkdir(exist_ok=True)
    fields = {
        "folder": folder / "agent",
        "working_dir": folder,
        "role_prompt": "You are the lighthouse keeper.",
        "first_prompt": "",
        "conversation_id": "",
        "flags": [],
        "hook_url": "http://127.0.0.1:1/hooks",
        "token": TOKEN,
        "environ": {"HOME": str(folder), "PATH": "/usr/bin:/bin"},
    }
    return Launch(**fields | changes)


class HookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        allowed = self.headers["Authorization"] == f"Bearer {TOKEN}"
        body = json.dumps(self.server.reply_to(payload) if allowed else {"detail": "refused"}).encode()
        self.send_response(200 if allowed else 401)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class HookSink(ThreadingHTTPServer):
    """Keeps its hooks, and hands over each context once, at its moment. A briefing goes with every start."""

    def __init__(self, vendor):
        super().__init__(("127.0.0.1", 0), HookHandler)
        self.vendor, self.payloads, self.hooks, self.contexts = vendor, [], [], {}
        self.briefing, self.owed = "", ""
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def reply_to(self, payload):
        self.payloads.append(payload)
        if not (hook := self.vendor.parse_hook(payload)):
            return {}
        self.hooks.append(hook)
        context = self.contexts.pop(hook.moment, "")
        if hook.moment in (Moment.START, Moment.COMPACTED):
            self.owed = self.briefing
        if hook.moment in (Moment.START, Moment.SUBMIT):
            context, self.owed = context + self.owed, ""
        return self.vendor.hook_reply(hook, context) if context else {}

    def at(self, moment):
        return [hook for hook in self.hooks if hook.moment is moment]

    def close(self):
        self.shutdown()
        self.server_close()


class Bench:
    def __init__(self, vendor, folder):
        lab = Lab(folder)
        self.vendor, self.lab, self.folder = vendor, lab, folder
        self.sink = HookSink(vendor)
        self.tmux = Tmux(f"coral-vendors-{uuid4().hex}")
        self.socket = None
        self.pane = None
        (lab.bin / "coral-board").write_text(CORAL_BOARD)
        (lab.bin / "coral-board").chmod(0o755)

    def launch(self, environ=None, **changes):
        environ = self.lab.environ | {"CORAL_AGENT": "keeper", "CORAL_URL": self.sink.url} | (environ or {})
        fields = {"working_dir": self.lab.work, "hook_url": f"{self.sink.url}/hooks", "environ": environ}
        fields["flags"] = self.lab.flags(self.vendor.name) if self.vendor.name in FLAGS else []
        command = self.vendor.prepare(launch_in(self.folder, **fields | changes))
        assert TOKEN not in repr(command)
        self.start(command.argv, environ | command.environ)

    def start(self, argv, environ):
        self.stop()
        variables = shlex.join(f"{name}={value}" for name, value in environ.items())
        script = self.folder / "start.sh"
        script.write_text(
            f'cd {shlex.quote(str(self.lab.work))}\nexec env -i TERM="$TERM" {variables} {shlex.join(argv)}\n'
        )
        self.socket, self.pane = self.tmux.start_session(uuid4().hex, script)

    def screen(self):
        return Screen(self.tmux.capture(self.pane.id)).text

    def look(self):
        return self.vendor.look(self.tmux.capture(self.pane.id), self.pane.pid)

    def until(self, condition, seconds=40):
        return until(condition, seconds, lambda: f"{self.look()}\n{self.screen()}")

    def sees(self, activity, **fields):
        def matching():
            sight = self.look()
            expected = {"activity": activity, **fields}
            return sight if all(getattr(sight, name) == value for name, value in expected.items()) else None

        return self.until(matching)

    def paste(self, text):
        self.tmux.paste(self.pane.id, text)
        self.until(lambda: "".join((self.look().box or "").split()) == "".join(text.split()))

    def press(self, key, times=1):
        self.tmux.press(self.pane.id, key, times)

    def submit(self, text):
        self.sees(Activity.IDLE, box="")
        self.paste(text)
        submit_paste(self.tmux, self.pane.id)

    def take_turn(self, text):
        """Submit a prompt, and return all that the model was sent last in that turn."""
        ended = len(self.sink.at(Moment.TURN_END))
        self.submit(text)
        return self.after_turns(ended + 1)

    def after_turns(self, count):
        self.until(lambda: len(self.sink.at(Moment.TURN_END)) >= count)
        self.sees(Activity.IDLE, box="")
        return self.lab.model_calls()[-1]["text"]

    def press_until(self, key, condition):
        """A dialog ignores keys at first, in case they were meant for the box."""
        for _ in range(10):
            self.press(key)
            with suppress(AssertionError):
                return self.until(condition, seconds=1.5)
        return self.until(condition)

    def resize(self, width, height):
        self.tmux.server.cmd("resize-window", "-t", self.pane.id, "-x", str(width), "-y", str(height))

    def stop(self):
        if self.pane:
            with suppress(psutil.NoSuchProcess):
                root = psutil.Process(self.pane.pid)
                for process in [root, *root.children(recursive=True)]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            self.pane = None

    def close(self):
        self.stop()
        self.tmux.server.cmd("kill-server")
        if self.socket:
            Path(self.socket).unlink(missing_ok=True)
        self.sink.close()
        self.lab.close()
