"""Confirming that newly started CLIs keep running."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from agents.tmux import Capture, Tmux
from agents.vendors.base import Activity, Vendor
from agents.vendors.screen import Screen
from core.errors import Invalid

# The kind of alert for a CLI that exits while its state is `starting`.
ALERT_KIND = "start_failed"
TIMEOUT_SECONDS = 30
# A CLI whose screen is not recognised counts as started if it runs for this long after its first output.
OUTPUT_GRACE_SECONDS = 3
POLL_INTERVAL_SECONDS = 0.1
MAX_OUTPUT_CHARS = 1000


class StartedProcess(NamedTuple):
    agent_name: str
    vendor: Vendor
    socket: str
    pane_id: str


def wait_until_started(processes: Sequence[StartedProcess]) -> None:
    """Wait up to `TIMEOUT_SECONDS` for each CLI's screen. Raise with the output of a CLI that exits."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    first_output_times: dict[StartedProcess, float] = {}

    def has_started(process: StartedProcess) -> bool:
        capture = Tmux(process.socket).capture(process.pane_id)
        if capture is None or capture.pane.dead:
            raise Invalid("cli_exited", _describe_exit(process))
        if not _get_output(capture):
            return False
        if process.vendor.look(capture, capture.pane.pid).activity is not Activity.UNKNOWN:
            return True
        now = time.monotonic()
        return now - first_output_times.setdefault(process, now) > OUTPUT_GRACE_SECONDS

    while processes and time.monotonic() < deadline:
        time.sleep(POLL_INTERVAL_SECONDS)
        processes = [process for process in processes if not has_started(process)]


def _describe_exit(process: StartedProcess) -> str:
    capture = Tmux(process.socket).capture(process.pane_id, history=1000)
    output = _get_output(capture) if capture else ""
    if len(output) > MAX_OUTPUT_CHARS:
        # CLIs print the error either before or after their usage text.
        output = f"{output[: MAX_OUTPUT_CHARS // 2]} … {output[-MAX_OUTPUT_CHARS // 2 :]}"
    return f"{process.agent_name}: {process.vendor.label} exited at start-up. Its output: {output or 'none'}"


def _get_output(capture: Capture) -> str:
    return " ".join(Screen(capture).text.split())
