"""A real server whose terminal jobs, or whose whole process, stall."""

import signal
from concurrent.futures import ThreadPoolExecutor, as_completed

import pytest
from filelock import FileLock

from tests.support.server import BIN
from tests.support.waiting import until

# Runs the program named by the first argument, with a short timeout for each write.
WITH_SHORT_TIMEOUT = """
import runpy, sys, requests
send = requests.Session.send
def send_with_short_timeout(session, request, **options):
    return send(session, request, **options | ({} if request.method == "GET" else {"timeout": (60, 0.2)}))
requests.Session.send = send_with_short_timeout
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def run_until_timeout(coral, program, *arguments, **environ):
    command = ["python", "-c", WITH_SHORT_TIMEOUT, BIN / program, *arguments]
    error = coral.run(*command, expect=3, CORAL_RETRY_SECONDS="0", **environ).stderr
    assert "outcome is unknown" in error
    assert "same command again" in error


def test_repeating_timed_out_post_posts_once(coral):
    coral.cli("dev", "join", "team", "--as", "Dev")
    coral.process.send_signal(signal.SIGSTOP)
    run_until_timeout(coral, "coral-board", "post", "done", CORAL_AGENT="dev")
    coral.process.send_signal(signal.SIGCONT)

    for expected_contents in (["done"], ["done", "done"]):
        coral.cli("dev", "post", "done")
        assert [message["content"] for message in coral.messages()] == expected_contents


@pytest.mark.also_scaled
def test_stalled_terminal_jobs_delay_no_post_or_wake_up_and_repeated_add_launches_once(coral):
    [dev] = coral.launch("Dev")

    def wake_team():
        api = coral.api_with(coral.key)
        return api.send("POST", "/api/sessions/live/team/team/wake", "", "{}", api.headers)

    with ThreadPoolExecutor(17) as pool, FileLock(coral.data / "launch.lock"):
        calls = [pool.submit(wake_team) for _ in range(17)]
        assert next(as_completed(calls)).result().json()["code"] == "too_many_terminal_calls"
        coral.post("@Dev hello")
        until(lambda: coral.lab.model_calls("@Dev hello"), explain=dev.explain)
    assert sorted(call.result().status_code for call in calls) == [200] * 16 + [503]

    with FileLock(coral.data / "launch.lock"):
        run_until_timeout(coral, "coral", "add", "team", "QA")
    assert "Launched QA" in coral.coral("add", "team", "QA").stdout
    assert sorted(agent["name"] for agent in coral.api.get("sessions/live")) == ["Dev", "QA"]
