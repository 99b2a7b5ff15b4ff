"""A terminal call that times out says whether its job started, and a retry never runs the job twice."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.core.cache import caches
from django.db import OperationalError, connections

from core import terminal
from core.errors import Conflict, OutcomeUnknownError, Unavailable
from core.idempotency import Attempt
from core.models import StoredReply
from core.terminal import run_terminal_call, terminal_call


@pytest.fixture
def worker(transactional_db, monkeypatch):
    """Runs jobs on a thread if `is_up`, and otherwise collects them. A job finishes at `may_finish`."""
    state = SimpleNamespace(is_up=True, queued=[], run_count=0, may_finish=threading.Event(), error=None)
    started = threading.Event()

    @terminal_call(timeout=0.05)
    def launch_agent():
        state.run_count += 1
        started.set()
        assert state.may_finish.wait(60)
        if state.error:
            raise state.error
        return ["launched"]

    def run_job(*arguments):
        run_terminal_call(*arguments)
        connections.close_all()

    def enqueue_job(*arguments):
        if state.is_up:
            started.clear()
            state.job = pool.submit(run_job, *arguments)
            assert started.wait(60)
        else:
            state.queued.append(arguments)

    def finish_job():
        state.may_finish.set()
        state.job.result()

    state.send_request = lambda: Attempt("caller", "key", b"request").run(launch_agent)
    state.finish_job = finish_job
    monkeypatch.setattr(terminal.run_terminal_call, "delay", enqueue_job)
    with ThreadPoolExecutor(2) as pool:
        yield state
        state.may_finish.set()


def test_retry_of_timed_out_job_gets_its_result(worker):
    for _ in range(2):
        with pytest.raises(OutcomeUnknownError, match="outcome is unknown"):
            worker.send_request()
    worker.finish_job()
    assert worker.send_request() == worker.send_request() == ["launched"]
    assert worker.run_count == 1


def test_job_that_has_not_started_is_cancelled_and_releases_key(worker):
    worker.is_up = False
    with pytest.raises(Unavailable, match="nothing was changed"):
        worker.send_request()
    run_terminal_call(*worker.queued[0])
    assert worker.run_count == 0

    worker.is_up = True
    with pytest.raises(OutcomeUnknownError):
        worker.send_request()
    assert worker.run_count == 1


def test_late_refusal_is_returned_to_retry_and_releases_key(worker):
    worker.error = Conflict("team_exists", "The team exists.")
    with pytest.raises(OutcomeUnknownError):
        worker.send_request()
    worker.finish_job()
    with pytest.raises(Conflict, match="team exists"):
        worker.send_request()
    assert not StoredReply.objects.exists()


def test_job_whose_outcome_was_lost_is_reported_and_not_repeated(worker):
    with pytest.raises(OutcomeUnknownError):
        worker.send_request()
    worker.finish_job()
    caches["shared"].clear()
    for _ in range(2):
        with pytest.raises(Conflict, match="outcome is unknown"):
            worker.send_request()
    assert worker.run_count == 1


def test_database_error_in_non_atomic_write_is_reported_as_unknown_outcome(operator, monkeypatch):
    def raise_error(*arguments, **options):
        raise OperationalError("connection lost")

    monkeypatch.setattr("teams.api.queries.team_on", raise_error)
    assert operator.delete("sessions/live/team/team", expect=504)["code"] == "outcome_unknown"
