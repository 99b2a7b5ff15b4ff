import subprocess
import sys

import pytest

from core import heartbeat

ASK = "from coral_site import setup; setup.load_django(); from core import heartbeat as h; "


def test_a_mark_shows_that_jobs_are_taken():
    assert not heartbeat.terminal_worker_is_up()
    heartbeat.mark_terminal_worker.delay()
    assert heartbeat.terminal_worker_is_up()
    assert not heartbeat.sweeps_are_running()


@pytest.mark.also_scaled
def test_another_process_sees_the_workers_of_a_server(coral):
    command = [sys.executable, "-c", f"{ASK}print(h.terminal_worker_is_up(), h.sweeps_are_running())"]
    assert subprocess.check_output(command, env=coral.environ, text=True) == "True True\n"
