"""How much later an agent hears of a post when its board is on another server."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from benchmarks.ratio import Ratio
from tests.support.server import Coral, migrated_database
from tests.support.terminal import LaunchedAgent
from tests.support.waiting import until

ROUNDS = 15


def wake_ms(board: Coral, agent: LaunchedAgent, word: str) -> float:
    """From the start of a post to the model call that carries it."""
    began = time.time()
    board.post(word)
    calls = until(lambda: agent.coral.lab.model_calls(word))
    until(lambda: not agent.live()["held"])
    agent.wait_for("idle")
    time.sleep(0.3)
    return (calls[0]["t"] - began) * 1000


def measure() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        database = migrated_database(Path(folder))
        with closing(Coral(database)) as host, closing(Coral(database)) as home:
            [agent] = home.start().launch("Dev")
            local = [wake_ms(home, agent, f"local-{number:02}") for number in range(ROUNDS)]
            host.start().cli("lead", "join", "team", "--as", "Lead")
            invite = host.coral("invite", "team").stdout
            agent.cli("leave")
            agent.cli("join", "team", "--as", "Dev", "--server", host.url, "--token", invite)
            remote = [wake_ms(host, agent, f"remote-{number:02}") for number in range(ROUNDS)]
    for name, pick in (("median", statistics.median), ("slowest", max)):
        yield Ratio(
            f"Post to model call on another server, {name}", pick(remote), "a local board", pick(local)
        )
