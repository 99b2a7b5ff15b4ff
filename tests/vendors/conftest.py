from contextlib import ExitStack, closing

import pytest

from agents.vendors import BUILT_IN
from tests.lab.lab import select_tmux
from tests.vendors.bench import Bench


@pytest.fixture
def bench_for(tmp_path):
    """Return a function that creates a Bench for a vendor, or for the name of a built-in one."""
    with ExitStack() as stack:

        def create_bench(vendor, tmux_version="system"):
            stack.enter_context(select_tmux(tmux_version))
            return stack.enter_context(closing(Bench(BUILT_IN.get(vendor, vendor), tmp_path)))

        yield create_bench
