"""What goes wrong. Each method causes one fault, and undoes what a person would have to."""

import os
import random
import signal
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from subprocess import CalledProcessError

import psutil

from tests.support.server import Coral
from tests.support.terminal import LaunchedAgent

DRAFT = "unfinished-thought"
OPEN_A_DIALOG = "please open a dialog"


class Faults:
    def __init__(
        self, coral: Coral, team: list[LaunchedAgent], seed: int, call: Callable[..., object]
    ) -> None:
        self.coral, self.team, self.chance, self.call = coral, team, random.Random(seed), call

    def kill_the_server(self) -> None:
        self.coral.restart(signal.SIGKILL)

    def lock_the_database(self) -> None:
        """Sometimes for longer than a hook waits."""
        with closing(sqlite3.connect(self.coral.data / "coral.sqlite3", timeout=60)) as database:
            database.execute("BEGIN IMMEDIATE")
            time.sleep(self.chance.choice([0.5, 1, 4]))

    def fill_the_disk(self) -> None:
        """A size limit of zero makes the server's every write to a file fail, as a full disk does."""
        server = psutil.Process(self.coral.process.pid)
        before = server.rlimit(psutil.RLIMIT_FSIZE)
        server.rlimit(psutil.RLIMIT_FSIZE, (0, before[1]))
        time.sleep(self.chance.uniform(0.3, 2))
        server.rlimit(psutil.RLIMIT_FSIZE, before)

    def open_a_dialog(self) -> None:
        self.call(
            "POST",
            "board/team/messages",
            content=f"@{self.chance.choice(self.team).session_id} {OPEN_A_DIALOG}",
        )

    def leave_a_draft(self) -> None:
        agent = self.chance.choice(self.team)
        # tmux itself checks that the pane is alive and that the cursor is at the start of its box.
        is_free = "#{&&:#{==:#{pane_dead},0},#{==:#{cursor_x},2}}"
        self.coral.tmux(
            "if", "-F", "-t", agent.target, is_free, f"send-keys -l -t {agent.target} {DRAFT}", check=False
        )

    def kill_an_agent(self) -> None:
        with suppress(ProcessLookupError, CalledProcessError):
            agent = self.chance.choice(self.team)
            if "Pane is dead" not in agent.screen():
                os.kill(agent.pid, signal.SIGKILL)

    def look_after_the_agents(self) -> None:
        """As the operator would: refuse the dialogs, clear the drafts and start the dead again."""
        for agent in self.team:
            with suppress(CalledProcessError):
                screen = agent.screen()
                if "Run this command?" in screen:
                    agent.press("Escape")
                elif DRAFT in screen:
                    agent.press("C-u")
        self.call("POST", "sessions/live/team/team/wake")
