"""From a post until its text is in the request that the real CLI sends to the model."""

import random
import statistics
import time
from collections.abc import Callable, Iterator

from benchmarks.ratio import Ratio
from benchmarks.servers import PEER, Ours, Peer, running
from tests.lab.lab import REAL_CLIS
from tests.support.server import Coral
from tests.support.terminal import Terminal
from tests.support.waiting import until

ROUNDS = 9
FLOOR = "a bare paste and Enter"
# Gemini CLI takes an Enter straight after a paste for part of it.
SETTLE_SECONDS = {"gemini": 0.1}


def rounds(server: Coral, send: Callable[[str], object], rest: Callable[[], float]) -> tuple[float, float]:
    """The median milliseconds, and model calls, until a text that was sent reaches the model."""
    times, calls = [], []
    for _ in range(ROUNDS):
        time.sleep(rest())
        text = f"marker{random.getrandbits(64)}"
        began = time.time()
        send(text)
        # Rarely, so that looking takes nothing from what is measured. The model notes the time itself.
        time.sleep(1)
        arrived = until(lambda text=text: server.lab.model_calls(text), 90)[0]["t"]
        times.append((arrived - began) * 1000)
        calls.append(sum(began <= call["t"] <= arrived for call in server.lab.model_calls()))
    return statistics.median(times), statistics.median(calls)


def typed_into(terminal: Terminal, cli: str) -> Callable[[str], None]:
    def send(text: str) -> None:
        terminal.coral.tmux("set-buffer", text, ";", "paste-buffer", "-p", "-t", terminal.target)
        time.sleep(SETTLE_SECONDS.get(cli, 0))
        terminal.press("Enter")

    return send


def peers_figures() -> tuple[float, float]:
    with running(Peer()) as peer:
        peer.lab.on("unread message", "[[run coral-board read]]")
        team = {"board_name": "team", "working_dir": str(peer.lab.work), "flags": peer.lab.flags("claude")}
        peer.api.post(
            "sessions/launch-team", agents=[{"name": "Dev", "prompt": "Wait for messages."}], **team
        )
        peer.join("sender", "team")
        until(peer.lab.model_calls, 60)
        # It polls, so posts come at random points of its cycle, and after it has seen the last one read.
        return rounds(
            peer, lambda text: peer.post(f"@Dev {text}", session_id="sender"), lambda: random.uniform(6, 11)
        )


def measure() -> Iterator[Ratio]:
    their_time, their_calls = peers_figures()
    for cli in REAL_CLIS:
        with running(Ours()) as coral:
            (dev,) = coral.launch("Dev", agent_type=cli)
            time.sleep(3)
            ours, calls = rounds(coral, lambda text, coral=coral: coral.post(f"@Dev {text}"), lambda: 1)
            floor, _ = rounds(coral, typed_into(dev, cli), lambda: 1)
        if cli == "claude":
            yield Ratio(cli, ours, PEER, their_time)
        yield Ratio(cli, ours, FLOOR, floor)
        yield Ratio(cli, calls, "the peer with claude", their_calls, "model calls")
