"""Everything that Coral asks of tmux. No other module runs it."""

import logging
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import libtmux
from libtmux.common import escape_trailing_separator
from libtmux.exc import TmuxCommandTimeout

from core.errors import Unavailable

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 5
START_TIMEOUT_SECONDS = 20
# The tmux server's own clock, in seconds since the epoch. `display-message` and `-F` both expand this form.
SERVER_TIME = "#{T:#{l:%s}}"
PANE_FORMAT = (
    "#{pane_id} #{pane_pid} #{pane_dead} #{pane_in_mode} #{cursor_x} #{cursor_y} #{cursor_flag} "
    "#{window_activity} #{pane_synchronized} #{pane_tty} " + SERVER_TIME + " #{pane_title}"
)
# On tmux 3.3 a paste into a dead pane crashes the server, and every agent in it.
# A key sent to a synchronised pane goes to its neighbours too, whatever they show.
CANNOT_TAKE_INPUT = "#{||:#{pane_dead},#{||:#{pane_in_mode},#{pane_synchronized}}}"


# A lock for each socket whose last command timed out. Only its holder may send a command to that server.
_probe_locks: dict[str, threading.Lock] = {}


class TmuxError(Exception):
    pass


class TmuxCommandError(TmuxError):
    """The command failed, for example because its pane or the server does not exist."""


class TmuxUnresponsiveError(TmuxError, Unavailable):
    """The server does not respond, so the state of its panes is unknown."""


class TmuxTimeoutError(TmuxUnresponsiveError):
    """The command was sent and timed out. The server may have run it, or may run it later."""


@dataclass(frozen=True)
class Pane:
    id: str
    pid: int
    dead: bool = False
    in_mode: bool = False
    cursor_x: int = 0
    cursor_y: int = 0
    cursor_visible: bool = False
    last_output: int = 0
    title: str = ""
    synchronized: bool = False
    tty: str = ""
    # `SERVER_TIME` when these values were read.
    observed_at: int = field(default=0, compare=False)

    @classmethod
    def parse(cls, row: str) -> Pane:
        *values, tty, observed_at, title = row.split(" ", 11)
        pane_id, pid, dead, in_mode, x, y, visible, last_output, synchronized = values
        return cls(
            pane_id,
            int(pid),
            dead == "1",
            in_mode != "0",
            int(x),
            int(y),
            visible == "1",
            int(last_output),
            title,
            synchronized == "1",
            tty,
            int(observed_at),
        )


@dataclass(frozen=True)
class Capture:
    """A pane and its rows, colour codes included, at one instant. Blank rows at the bottom are left out."""

    pane: Pane
    rows: list[str]


class Tmux:
    """One tmux server, named as `tmux -L` names it or by the path of its socket.

    Every method raises `TmuxUnresponsiveError` if the server hangs. After a timeout, and until the server
    responds again, one command at a time is sent to it and the others fail at once.
    """

    def __init__(self, socket: str) -> None:
        self.socket = socket
        self.server = (
            libtmux.Server(socket_path=socket) if "/" in socket else libtmux.Server(socket_name=socket)
        )

    def _run(self, *arguments: str, timeout_seconds: float | None = None) -> list[str]:
        problem = f"The tmux server at {self.socket} does not respond"
        probe_lock = _probe_locks.get(self.socket)
        if probe_lock and not probe_lock.acquire(blocking=False):
            raise TmuxUnresponsiveError("tmux_unresponsive", f"{problem}. The command was not sent.")
        try:
            # -u: without a UTF-8 locale tmux would turn the symbols in a title into underscores.
            result = self.server.cmd("-u", *arguments, timeout=timeout_seconds or TIMEOUT_SECONDS)
        except TmuxCommandTimeout:
            if self.socket not in _probe_locks:
                logger.warning("%s.", problem)
            _probe_locks.setdefault(self.socket, threading.Lock())
            detail = f"{problem}. The outcome is unknown: it may still run the command."
            raise TmuxTimeoutError("tmux_timeout", detail) from None
        finally:
            if probe_lock:
                probe_lock.release()
        _probe_locks.pop(self.socket, None)
        # tmux exits with 0 when it cannot create its socket.
        if result.returncode or (result.stderr and not result.stdout):
            raise TmuxCommandError(" ".join(result.stderr))
        return result.stdout

    def start_session(self, name: str, script: Path) -> tuple[str, Pane]:
        """Run a shell script in a new session. Returns the server's socket path and the pane."""
        socket, row = self._run(
            # A personal tmux.conf could end detached sessions or restore old ones.
            "-f", "/dev/null", "start-server", ";",
            "set-option", "-g", "remain-on-exit", "on", ";",
            "set-option", "-g", "history-limit", "10000", ";",
            "set-option", "-s", "escape-time", "10", ";",
            "new-session", "-d", "-s", name, "-x", "160", "-y", "45",
            "-P", "-F", "#{socket_path}\n" + PANE_FORMAT, "/bin/sh", str(script),
            timeout_seconds=START_TIMEOUT_SECONDS,
        )  # fmt: skip
        return socket, Pane.parse(row)

    def end_session(self, name: str) -> None:
        with suppress(TmuxCommandError):
            self._run("kill-session", "-t", f"={name}")

    def panes(self) -> dict[str, Pane]:
        try:
            rows = self._run("list-panes", "-a", "-F", PANE_FORMAT)
        except TmuxCommandError:
            return {}
        return {pane.id: pane for pane in map(Pane.parse, rows)}

    def capture(self, pane_id: str, history: int = 0) -> Capture | None:
        try:
            facts, *rows = self._run(
                "display-message", "-p", "-t", pane_id, PANE_FORMAT, ";",
                "capture-pane", "-p", "-e", "-S", str(-history), "-t", pane_id,
            )  # fmt: skip
        except TmuxCommandError:
            return None
        return Capture(Pane.parse(facts), rows)

    def paste(self, pane_id: str, text: str) -> bool:
        """Paste with bracketing, which a program takes as text and never as keys. False if it was refused."""
        buffer = f"coral-{uuid.uuid4().hex}"
        return self._guarded(
            pane_id,
            f"paste-buffer -p -d -b {buffer} -t {pane_id}",
            before=("set-buffer", "-b", buffer, "--", escape_trailing_separator(text), ";"),
            otherwise=f"delete-buffer -b {buffer} ; ",
        )

    def press(self, pane_id: str, key: str, times: int = 1) -> bool:
        """Press a key that tmux knows by name, such as Enter. False if it was refused."""
        return self._guarded(pane_id, f"send-keys -N {times} -t {pane_id} {key}")

    def press_if_unmoved(self, pane: Pane, key: str, times: int = 1) -> bool:
        """Like `press`, but refused if the cursor has moved or `pane` was read over `TIMEOUT_SECONDS` ago.

        A dialog or a keystroke moves the cursor. The age limit stops a hung server from pressing `key` later.
        """
        moved = f"#{{!=:#{{cursor_x}} #{{cursor_y}},{pane.cursor_x} {pane.cursor_y}}}"
        expired = f"#{{e|>:{SERVER_TIME},{pane.observed_at + TIMEOUT_SECONDS}}}"
        unless = f"#{{||:{CANNOT_TAKE_INPUT},#{{||:{moved},{expired}}}}}"
        return self._guarded(pane.id, f"send-keys -N {times} -t {pane.id} {key}", unless=unless)

    def _guarded(
        self,
        pane_id: str,
        command: str,
        before: tuple[str, ...] = (),
        otherwise: str = "",
        unless: str = CANNOT_TAKE_INPUT,
    ) -> bool:
        refusal = f"{otherwise}display-message -p refused"
        try:
            return not self._run(*before, "if-shell", "-F", "-t", pane_id, unless, refusal, command)
        except TmuxCommandError:
            return False
