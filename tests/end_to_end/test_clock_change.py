"""A real server whose wall clock is set back."""

import signal

import pytest

from tests.support.waiting import until

# `coral`, with a handler that sets the process's wall clock back by an hour at SIGUSR1.
PROGRAM = """
import signal, time, time_machine
from coral_site.command import main

def set_clock_back(*arguments):
    from twisted.internet import reactor
    reactor.callLater(0.2, print, "The timer fired.", flush=True)
    time_machine.travel(time.time() - 3600).start()

signal.signal(signal.SIGUSR1, set_clock_back)
main()
"""


@pytest.fixture
def server(make_coral):
    coral = make_coral()
    (coral.folder / "coral.py").write_text(PROGRAM)
    return coral.start(program=coral.folder / "coral.py")


def test_sweeps_and_reactor_timers_continue_after_clock_is_set_back(server):
    server.api.post("board/team/subscribe", session_id="one", job_title="One")
    server.process.send_signal(signal.SIGUSR1)
    until(lambda: "The timer fired." in server.log)

    server.api.post("board/team/wait", session_id="one", timeout_seconds=1)
    # Only a sweep expires a wait that nobody polls.
    until(lambda: not server.query("SELECT 1 FROM boards_wait WHERE outcome = ''"))
