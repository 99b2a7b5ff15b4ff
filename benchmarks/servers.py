"""Coral and its peer, agent-coral 4.4.1, each with a home, data folder, port and tmux server of its own."""

import os
import socket
import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import requests

from tests.support.server import Coral
from tests.support.waiting import until

PEER = "the peer"
PEER_BIN = (Path(__file__).parents[1] / ".lab" / "peer" / "bin").resolve()
SAMPLE = "The migration is done and the tests pass. The new column is nullable, so deploy in either order. #"


class Ours(Coral):
    def fill(self, board: str, count: int) -> None:
        """Add messages from the operator, as unread by all. Posting so many would take minutes."""
        with closing(sqlite3.connect(self.data / "coral.sqlite3", timeout=60)) as database, database:
            log, seq = database.execute(
                "SELECT id, last_seq FROM boards_log JOIN boards_board ON id = log_ptr_id WHERE name = ?",
                [board],
            ).fetchone()
            database.executemany(
                "INSERT INTO boards_message (log_id, seq, session_id, job_title, subject, content,"
                " created_at, quiet, to_operator, ask)"
                " VALUES (?, ?, 'operator', 'Operator', '', ?, datetime(), 0, 0, 0)",
                ((log, seq + number, f"{SAMPLE}{number}") for number in range(1, count + 1)),
            )
            database.execute(
                "UPDATE boards_log SET last_seq = last_seq + ?1, message_count = message_count + ?1"
                " WHERE id = ?2",
                [count, log],
            )
            database.execute(
                "UPDATE boards_subscription SET unread = unread + ? WHERE board_id = ?", [count, log]
            )

    def join(self, name: str, board: str) -> dict[str, str]:
        """Returns the headers with which the new member makes requests."""
        self.cli(name, "join", board, "--as", name, "--receive-mode", "mentions")
        return self.api_of(name).headers


class Peer(Coral):
    def start(self) -> Peer:
        if "BENCHMARKS_ARE_SEALED" not in os.environ:
            raise RuntimeError("The peer runs only under `python -m benchmarks`, which cuts off the network.")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.socket = str(self.folder / f"tmux-{os.getuid()}" / "default")
        (self.lab.bin / "coral-board").unlink()
        # It puts these three folders first unless they are there already, and its panes run a login shell.
        path = f"{self.lab.bin}:{PEER_BIN}:/usr/bin:/bin:/opt/homebrew/bin:/usr/local/bin:/opt/local/bin"
        (self.lab.home / ".bash_profile").write_text(f"export PATH={path}\n")
        self.lab.configure(".claude/settings.json", {"permissions": {"allow": ["Bash(coral-board:*)"]}})
        self.environ |= {"PATH": path, "TMUX_TMPDIR": str(self.folder), "CORAL_URL": self.url}
        self.environ["CORAL_PORT"] = str(self.port)
        command = [
            PEER_BIN / "coral-dashboard",
            "--host",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--no-browser",
        ]
        self.process = subprocess.Popen(
            command, env=self.environ, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.api = self.api_with()
        until(self._answers, 60)
        return self

    def _answers(self) -> bool:
        with suppress(requests.ConnectionError):
            return self.api.get("board/projects") == []
        return False

    def fill(self, board: str, count: int) -> None:
        with closing(sqlite3.connect(self.data / "messageboard.db", timeout=60)) as database, database:
            database.executemany(
                "INSERT INTO board_messages (project, session_id, content, created_at)"
                " VALUES (?, 'operator', ?, datetime())",
                ((board, f"{SAMPLE}{number}") for number in range(1, count + 1)),
            )

    def join(self, name: str, board: str) -> dict[str, str]:
        self.api.post(f"board/{board}/subscribe", session_id=name, job_title=name, receive_mode="mentions")
        return {}


@contextmanager
def running(server: Coral) -> Iterator[Coral]:
    try:
        yield server.start()
    finally:
        server.close()
