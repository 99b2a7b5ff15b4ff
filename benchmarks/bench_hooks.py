"""A hook as a CLI runs it: the client's whole process, with the server's work."""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import psutil

from benchmarks.ratio import Ratio, median_ms
from benchmarks.servers import Ours, running

FLOOR = "a bare interpreter"


def measure() -> Iterator[Ratio]:
    floor = median_ms(partial(subprocess.run, ["bash", "-c", shlex.join([sys.executable, "-IS", "-c", ""])]))
    with running(Ours()) as coral:
        (dev,) = coral.launch("Dev")
        argv = psutil.Process(dev.pid).cmdline()
        hook = partial(
            subprocess.run,
            ["bash", "-c", argv[argv.index("--hook") + 1]],
            input=json.dumps({"hook_event_name": "PostToolUse", "tool_response": "x" * 10_000}).encode(),
            capture_output=True,
            check=True,
        )
        yield Ratio("one hook", median_ms(hook), FLOOR, floor)
        coral.stop()
        yield Ratio("one hook, with the server down", median_ms(hook), FLOOR, floor)
