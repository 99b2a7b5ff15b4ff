"""The whole `coral-board` process, as a launched agent runs it and as one that joined by hand does."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks.ratio import Ratio, in_turns_ms
from benchmarks.servers import PEER, PEER_BIN, SAMPLE, Ours, Peer, running
from tests.support.server import BIN, Coral

FLOOR = "importing click and requests"
COMMANDS = {"post": ["post", SAMPLE], "read": ["read", "--limit", "5"], "check": ["check"]}


def runner(server: Coral, argv: list[object], **environ: str) -> Callable[[], object]:
    return partial(subprocess.run, argv, env={**server.environ, **environ}, check=True, capture_output=True)


def measure() -> Iterator[Ratio]:
    with running(Peer()) as peer, running(Ours()) as coral:
        (launched,) = coral.launch("Launched")
        coral.api.post(
            "board/team/subscribe", session_id=launched.session_id, job_title="L", receive_mode="none"
        )
        coral.run("coral-board", "join", "team", "--as", "By hand")
        subprocess.run(
            [PEER_BIN / "coral-board", "join", "team", "--as", "A"], env=peer.environ, capture_output=True
        )
        for server in (peer, coral):
            server.fill("team", 1000)
        for name, arguments in COMMANDS.items():
            ours, by_hand, theirs, floor = in_turns_ms(
                runner(coral, [coral.data / "bin/coral-board", *arguments], CORAL_AGENT=launched.session_id),
                runner(coral, [BIN / "coral-board", *arguments]),
                runner(peer, [PEER_BIN / "coral-board", *arguments]),
                runner(coral, [sys.executable, "-c", "import click, requests"]),
                rounds=15,
            )
            yield Ratio(name, ours, PEER, theirs)
            yield Ratio(name, ours, FLOOR, floor)
            yield Ratio(f"{name}, not launched", by_hand, FLOOR, floor)
