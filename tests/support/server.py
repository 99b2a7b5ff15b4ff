"""A real `coral serve`, with a data folder, tmux socket, port, home and mock model of its own.

Under scripts/with-services it is scaled out: it also has a PostgreSQL database, a Redis, a worker and beat.
"""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from itertools import chain
from pathlib import Path

import psutil

from tests.lab.lab import Lab
from tests.support.api import HttpApi, board_path
from tests.support.forking import execute
from tests.support.services import SERVICES, RedisServer, create_database, database_url, drop_database
from tests.support.terminal import LaunchedAgent, Shell
from tests.support.waiting import until

BIN = Path(sys.executable).parent
LOGIN_LINK = r"(http://\S+:(\d+))/login/\S+(?=\n)"


def migrated_database(folder):
    """A database to copy, since migrating takes longer than most tests."""
    environ = {"CORAL_DATA_DIR": str(folder), "HOME": str(folder)}
    if SERVICES:
        name = create_database()
        environ["CORAL_DATABASE_URL"] = database_url(name)
    subprocess.run([BIN / "coral", "token"], env=environ, check=True, capture_output=True)
    if SERVICES:
        return name
    with closing(sqlite3.connect(folder / "coral.sqlite3")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return folder / "coral.sqlite3"


class Coral:
    def __init__(self, database=None, scaled=bool(SERVICES), spawn=execute):
        # Not pytest's tmp_path, which is too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="coral-")).resolve()
        self.data, self.socket = self.folder / "data", str(self.folder / "tmux")
        self.data.mkdir()
        if database and not scaled:
            shutil.copy(database, self.data)
        self.lab = Lab(self.folder / "lab")
        (self.lab.bin / "coral-board").symlink_to(BIN / "coral-board")
        self.environ = {
            **self.lab.environ,
            "CORAL_DATA_DIR": str(self.data),
            "CORAL_TMUX_SOCKET": self.socket,
            # Or a call before the first start would serve on the default port.
            "CORAL_AUTOSTART": "0",
        }
        self.log_file = self.folder / "server.log"
        self.log_file.touch()
        self.spawn = spawn
        # For a test that breaks something on purpose.
        self.expects_tracebacks = False
        self.process, self.port, self.command = None, 0, ("serve",)
        # The processes beside `self.process`, by command.
        self.others = {"serve": [], "worker": [], "beat": []}
        self.redis = self.database_name = None
        if scaled:
            self.database_name = create_database(database or "template1")
            self.redis = RedisServer(self.folder / "redis")
            self.redis.start()
            self.environ["CORAL_DATABASE_URL"] = database_url(self.database_name)
            self.environ["CORAL_REDIS_URL"] = self.redis.url

    def start(self, *options, command="serve", program=BIN / "coral", beside=("worker", "beat")):
        """It keeps its port from one start to the next. `beside` counts only when it is scaled out."""
        self.command, earlier = (command, *options), len(self.log)
        self.process = self._spawn(program, *self.command, "--no-browser", "--port", str(self.port))
        if self.redis:
            self.add(*beside)

        def login_link():
            assert self.process.poll() is None, self.log
            return re.search(LOGIN_LINK, self.log[earlier:])

        found = until(login_link, 60, lambda: self.log)
        self.login_link, self.url, self.port = found[0], found[1], int(found[2])
        self.key = (self.data / "operator.key").read_text()
        self.api = self.api_with(self.key)
        return self

    def add(self, *commands):
        """Start more of `worker` and `beat`."""
        earlier = len(self.log)
        started = [self._spawn(BIN / "coral", command) for command in commands]
        for command, process in zip(commands, started, strict=True):
            self.others[command].append(process)

        def are_ready():
            assert all(process.poll() is None for process in started), self.log
            return self.log[earlier:].count(" is ready") == len(commands)

        until(are_ready, 60, lambda: self.log)

    def add_web_process(self):
        """Returns its URL."""
        earlier = len(self.log)
        self.others["serve"].append(self._spawn(BIN / "coral", "serve", "--no-browser", "--port", "0"))
        return until(lambda: re.search(LOGIN_LINK, self.log[earlier:]), 60, lambda: self.log)[1]

    def _spawn(self, *command):
        return self.spawn(command, self.environ, self.folder, self.log_file)

    def stop(self, how=signal.SIGINT):
        processes = [self.process, *chain(*self.others.values())]
        self.others = {command: [] for command in self.others}
        for process in processes:
            process.send_signal(how)
        try:
            return max((process.wait(30) for process in processes), key=abs)
        finally:
            for process in processes:
                process.kill()

    def restart(self, how=signal.SIGINT):
        self.stop(how)
        self.start(*self.command[1:], command=self.command[0])

    @property
    def log(self):
        return self.log_file.read_text()

    def api_with(self, token=None):
        return HttpApi(self.url, token)

    def api_of(self, session_id):
        return self.api_with(self.state_of(session_id)["token"])

    def state_of(self, session_id):
        return json.loads((self.data / f"board_state_{session_id}.json").read_text())

    def run(self, program, *arguments, expect=0, input=None, cwd=None, **environ):
        result = subprocess.run(
            [BIN / program, *map(str, arguments)],
            env={**self.environ, **environ},
            cwd=cwd or self.lab.work,
            input=input or "",
            capture_output=True,
            text=True,
            timeout=90,
        )
        assert result.returncode == expect, (result.returncode, result.stdout, result.stderr)
        assert "Traceback" not in result.stderr, result.stderr
        return result

    def coral(self, *arguments, **options):
        return self.run("coral", *arguments, **options)

    def cli(self, agent, *arguments, **options):
        """Run `coral-board` as the agent of this name."""
        return self.run("coral-board", *arguments, CORAL_AGENT=agent, **options)

    def tmux(self, *arguments, check=True):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *map(str, arguments)]
        return subprocess.run(command, env=self.environ, capture_output=True, text=True, check=check).stdout

    def launch(self, *agents, board="team", agent_type="scripted", flags=None, settle=True, **options):
        """Each agent is a role or a spec. With `settle`, returns once all have had their first turn."""
        launched = self.api.post(
            "sessions/launch-team",
            board_name=board,
            working_dir=str(options.pop("working_dir", self.lab.work)),
            agent_type=agent_type,
            flags=self.lab.flags(agent_type) if flags is None else flags,
            agents=[{"name": agent} if isinstance(agent, str) else agent for agent in agents],
            **options,
        )
        team = [LaunchedAgent(self, agent["session_id"]) for agent in launched["agents"]]
        for agent in team if settle else ():
            agent.wait_for("idle", seconds=60)
        return team

    def shell(self, name):
        """An ordinary tmux session, as a person would start one."""
        return Shell(self, name)

    def post(self, content, board="team", **options):
        """Post as the operator."""
        return self.api.post(board_path(board, "messages"), content=content, **options)

    def messages(self, board="team"):
        return self.api.get(board_path(board, "messages/all"))["messages"]

    def query(self, statement):
        """Return the rows of an SQL `statement` on the server's SQLite database."""
        with closing(sqlite3.connect(self.data / "coral.sqlite3")) as database:
            return database.execute(statement).fetchall()

    def close(self):
        if self.process:
            self.stop(signal.SIGKILL)
        self.kill_tmux()
        if self.redis:
            self.redis.kill()
            drop_database(self.database_name)
        self.kill_orphans()
        self.lab.close()
        shutil.rmtree(self.folder, ignore_errors=True)

    def kill_orphans(self):
        """Kill each process with this lab's HOME, such as one that an agent started during `kill_tmux`.

        A `coral-board` that outlived the data directory would start a server on the default port.
        """

        def kill_remaining():
            processes = psutil.process_iter(["environ"])
            orphans = [
                item for item in processes if (item.info["environ"] or {}).get("HOME") == str(self.lab.home)
            ]
            for orphan in orphans:
                with suppress(psutil.NoSuchProcess):
                    orphan.kill()
            return orphans

        until(lambda: not kill_remaining())

    def kill_tmux(self):
        """End its tmux server and all that runs in it, as a power cut would."""
        pid = self.tmux("display-message", "-p", "#{pid}", check=False).strip()
        with suppress(psutil.Error):
            for process in (
                [psutil.Process(int(pid)), *psutil.Process(int(pid)).children(True)] if pid else ()
            ):
                with suppress(ProcessLookupError):
                    os.kill(process.pid, signal.SIGKILL)
