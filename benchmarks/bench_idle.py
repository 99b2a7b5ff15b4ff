"""What the server costs while its agents do nothing. IDLE_SECONDS=3600 shows whether it grows."""

import os
import time
from collections.abc import Iterator

import psutil

from benchmarks.ratio import Ratio
from benchmarks.servers import Ours, Peer, running
from tests.support.server import Coral

SECONDS = int(os.environ.get("IDLE_SECONDS", "60"))
AGENTS = 20


def cpu_seconds(server: Coral) -> float:
    """With the children that it has waited for, such as tmux clients."""
    return sum(psutil.Process(server.process.pid).cpu_times()[:4])


def megabytes(server: Coral) -> float:
    return psutil.Process(server.process.pid).memory_info().rss / 2**20


def measure() -> Iterator[Ratio]:
    with running(Peer()) as peer, running(Ours()) as coral:
        peer.api.post(
            "sessions/launch-team",
            board_name="team",
            working_dir=str(peer.lab.work),
            agents=[{"name": "Dev"}],
        )
        coral.launch(*(f"Agent {number}" for number in range(AGENTS)))
        time.sleep(15)
        before, memory_before = {server: cpu_seconds(server) for server in (coral, peer)}, megabytes(coral)
        time.sleep(SECONDS)
        ours, theirs = (100 * (cpu_seconds(server) - spent) / SECONDS for server, spent in before.items())
        yield Ratio(f"CPU with {AGENTS} agents", ours, "the peer with one", theirs, "% of a core")
        yield Ratio(
            f"memory with {AGENTS} agents", megabytes(coral), "the peer with one", megabytes(peer), "MB"
        )
        yield Ratio(f"memory after {SECONDS} s", megabytes(coral), "before", memory_before, "MB")
