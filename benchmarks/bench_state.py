"""How long an agent's state is wrong after the events for which a CLI sends no hook."""

import os
import signal
import time
from collections.abc import Callable, Iterator

from benchmarks.ratio import Ratio
from benchmarks.servers import Ours, running
from tests.lab.lab import REAL_CLIS
from tests.support.terminal import LaunchedAgent
from tests.support.waiting import until

BOUND_SECONDS = 5


def lags(agent: LaunchedAgent) -> dict[str, float]:
    def lag(event: Callable[[], object], shows: str) -> float:
        # A dialog ignores keys at first.
        time.sleep(1.5)
        event()
        began = time.monotonic()
        until(lambda: shows in "{state} {evidence}".format(**agent.live()), explain=agent.explain)
        return time.monotonic() - began

    def after(prompt: str, state: str, key: str, shows: str) -> float:
        agent.prompt(prompt)
        agent.wait_for(state)
        return lag(lambda: agent.press(key), shows)

    found = {"Esc": after("go [[run coral-board check]] [[sleep 60]]", "working", "Escape", "idle")}
    found["a denial"] = after("go [[run touch x]]", "at_prompt", "Escape", "idle")
    found["an approval"] = after("go [[run touch x; sleep 4]]", "at_prompt", "Enter", "working")
    agent.wait_for("idle")
    found["an API error"] = lag(lambda: agent.prompt("go [[error 400]]"), "API error")
    found["a usage limit"] = lag(lambda: agent.prompt("go [[error 429]]"), "limited")
    found["a kill"] = lag(lambda: os.kill(agent.pid, signal.SIGKILL), "offline")
    return found


def measure() -> Iterator[Ratio]:
    for cli in REAL_CLIS:
        with running(Ours()) as coral:
            found = lags(*coral.launch("Dev", agent_type=cli))
        worst = max(found, key=found.__getitem__)
        yield Ratio(f"{cli}, at worst (after {worst})", found[worst], "its bound", BOUND_SECONDS, "s")
