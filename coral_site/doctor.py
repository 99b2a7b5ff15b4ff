"""The checks behind `coral doctor`. Import it once Django is loaded."""

import shutil
import socket
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Literal, NamedTuple

from django.conf import settings
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from libtmux import common as libtmux
from libtmux.exc import LibTmuxException

from agents.vendors import BUILT_IN
from coral_board.errors import Refused
from coral_site import backup, service
from core import heartbeat
from core.sweeps import STALL_SECONDS

AGENT_CLIS = {
    "claude": "@anthropic-ai/claude-code",
    "gemini": "@google/gemini-cli",
    "codex": "@openai/codex",
}
LEAST_FREE_BYTES = 200 * 1024 * 1024


class Finding(NamedTuple):
    # A note is something that Coral can do without.
    verdict: Literal["ok", "note", "problem"]
    check: str
    text: str


def findings() -> Iterator[Finding]:
    yield _data_folder()
    yield _tmux()
    yield from _programs()
    yield (database := _database())
    if server := service.running():
        yield _server(server)
        # Workers run no jobs without the database.
        if database.verdict != "problem":
            yield from _workers(server)
    else:
        yield Finding("note", "server", "Not running. Start it with `coral start`.")
        yield _port(service.usual_port())


def _data_folder() -> Finding:
    folder = settings.CORAL_DATA_DIR
    if (free := shutil.disk_usage(folder).free) < LEAST_FREE_BYTES:
        return Finding("problem", "data folder", f"{folder} has {free >> 20} MiB left. Free some space.")
    return Finding("ok", "data folder", str(folder))


def _tmux() -> Finding:
    fix = f"Install tmux {libtmux.TMUX_MIN_VERSION} or later: `apt install tmux` or `brew install tmux`."
    try:
        libtmux.has_minimum_version()
    except LibTmuxException:
        return Finding("problem", "tmux", f"{'Too old' if shutil.which('tmux') else 'Not on PATH'}. {fix}")
    return Finding("ok", "tmux", f"{shutil.which('tmux')} ({libtmux.get_version()})")


def _programs() -> Iterator[Finding]:
    fixes = {
        BUILT_IN[name].program: f"To launch {BUILT_IN[name].label}: npm install -g {package}"
        for name, package in AGENT_CLIS.items()
    }
    for program, fix in {**fixes, "git": "Install it to give agents worktrees."}.items():
        found = shutil.which(program)
        yield Finding("ok", program, found) if found else Finding("note", program, f"Not on PATH. {fix}")
    if find_spec("mcp"):
        yield Finding("ok", "mcp", "The SDK is installed.")
    else:
        yield Finding("note", "mcp", "`coral-board mcp` needs the SDK. Install Coral with its [mcp] extra.")


def _database() -> Finding:
    name, is_file = connection.settings_dict["NAME"], connection.vendor == "sqlite"
    if problem := backup.check_live_file():
        return Finding("problem", "database", problem)
    if service.lacks_database():
        return Finding("ok", "database", f"{name} is made at the first start.")
    try:
        if damage := backup.damage():
            raise DatabaseError(damage)
        executor = MigrationExecutor(connection)
        pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
    except DatabaseError as error:
        fix = "Load a backup with `coral restore FILE --force`." if is_file else "Check CORAL_DATABASE_URL."
        return Finding("problem", "database", f"{name}: {' '.join(str(error).split())}. {fix}")
    if pending:
        return Finding("note", "database", f"{name} is of an older Coral. The next start upgrades it.")
    return Finding("ok", "database", str(name))


def _server(server: service.Running) -> Finding:
    try:
        server.agents()
    except Refused as refusal:
        fix = "" if refusal.code == "database_file_lost" else " Run `coral stop`, then `coral start`."
        return Finding("problem", "server", refusal.message + fix)
    return Finding("ok", "server", f"{server.url} (pid {server.process.pid})")


def _workers(server: service.Running) -> Iterator[Finding]:
    restart = f"See {service.log_file()}, then run `coral stop` and `coral start`."
    scaled_out = bool(settings.CORAL_REDIS_URL)
    # Heartbeats are missing for a moment after the server starts, and after the clock is set.
    uptime_seconds = max(0, time.time() - server.process.create_time())
    timeout_seconds = max(heartbeat.FADES_AFTER_SECONDS - uptime_seconds, heartbeat.PULSE_SECONDS + 1)
    deadline = time.monotonic() + timeout_seconds
    if _becomes_true(heartbeat.terminal_worker_is_up, deadline):
        yield Finding("ok", "terminal worker", "It takes jobs.")
    else:
        fix = "Run `coral worker` on the machine that holds the agents." if scaled_out else restart
        yield Finding("problem", "terminal worker", f"None takes jobs, so no agent is woken. {fix}")
    if name := heartbeat.get_stalled_sweep():
        fix = "Restart `coral worker`." if scaled_out else restart
        yield Finding("problem", "sweeps", f"{name} has been running for over {STALL_SECONDS} s. {fix}")
    elif _becomes_true(heartbeat.sweeps_are_running, deadline):
        yield Finding("ok", "sweeps", "They run.")
    else:
        fix = "Run `coral beat` and `coral worker`." if scaled_out else restart
        yield Finding("problem", "sweeps", f"They do not run, so no wait expires. {fix}")


def _becomes_true(condition: Callable[[], bool], deadline: float) -> bool:
    while not (is_true := condition()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return is_true


def _port(port: int) -> Finding:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        fix = "End what listens there, or choose another with `coral start --port N`."
        return Finding("problem", "port", f"{port} is taken. {fix}")
    return Finding("ok", "port", f"{port} is free.")
