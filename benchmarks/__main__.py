"""python -m benchmarks [NAME…]: run the benchmarks that are named, or all of them."""

import os
import sys
from importlib import import_module
from pathlib import Path

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark '{min(unknown)}'. There are: {', '.join(NAMES)}.")

if not os.environ.get("BENCHMARKS_ARE_SEALED"):
    # The peer checks for updates, so all runs in a network namespace that has only loopback.
    os.environ["BENCHMARKS_ARE_SEALED"] = "1"
    inside = [
        "sh",
        "-c",
        'PATH="$PATH:/sbin" ip link set lo up && exec "$@"',
        "sh",
        sys.executable,
        "-m",
        "benchmarks",
    ]
    os.execvp("unshare", ["unshare", "--map-root-user", "--net", *inside, *sys.argv[1:]])

for name in sys.argv[1:] or NAMES:
    print(f"\n{name}", flush=True)
    for ratio in import_module(f"benchmarks.bench_{name}").measure():
        print(f"  {ratio}", flush=True)
