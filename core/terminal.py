"""Work that must be done on the agents' machine while a request waits.

A Celery result cannot tell a job that has not started from one that is still running, and the thread pool
cannot revoke a job. So each call has a ticket in the shared cache. The worker deletes it to start the job,
and the caller deletes it to cancel the job; only one of them succeeds. The cache also carries the outcome.
"""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.core.cache import caches
from kombu.exceptions import OperationalError as BrokerError

from core.errors import Conflict, OutcomeUnknownError, Refused, Unavailable
from core.heartbeat import PULSE_SECONDS, terminal_worker_is_up
from core.idempotency import RECORD_LIFETIME, JobReference, take_job_reference
from core.locks import try_lock
from core.queues import TERMINAL_CALLS, job
from core.thread_pool import BlockingSection

NO_WORKER = "No worker takes terminal jobs. Run `coral doctor` to see why."
INTERRUPTED = "job_interrupted"
PENDING_CALLS = BlockingSection(16, "too_many_terminal_calls", "terminal calls")
MIN_POLL_SECONDS, MAX_POLL_SECONDS = 0.005, 0.1

_functions: dict[str, Callable[..., Any]] = {}


@dataclass(frozen=True)
class Outcome:
    result: Any = None
    error: Refused | None = None


def terminal_call[**Arguments, Result](
    timeout: float = 20,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Make a function run as a terminal job, while its caller waits for the result or the refusal.

    Arguments and result are JSON values. Never call one in a transaction, which the job would wait for.
    After `timeout` seconds, the call raises Unavailable if the job has not started and never will, and
    OutcomeUnknownError otherwise. A request that repeats an Idempotency-Key waits for the same job.
    """

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        name = f"{function.__module__}.{function.__qualname__}"
        _functions[name] = function

        @wraps(function)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            terminal_job = TerminalJob(take_job_reference(), timeout)
            with PENDING_CALLS.acquire_slot():
                return terminal_job.get_result(name, args, kwargs)

        return call

    return decorate


@job(TERMINAL_CALLS)
def run_terminal_call(job_id: str, outcome_seconds: float, name: str, args: Any, kwargs: Any) -> None:
    """Call the function `name` unless the job was cancelled, and keep its outcome for `outcome_seconds`."""
    # A caller holds this lock briefly to test whether the job is running.
    while caches["shared"].has_key(f"ticket.{job_id}"):
        with try_lock(f"job.{job_id}") as is_acquired:
            if is_acquired and caches["shared"].delete(f"ticket.{job_id}"):
                outcome = Outcome(error=_build_interrupted_error())
                try:
                    outcome = Outcome(_functions[name](*args, **kwargs))
                except Refused as error:
                    outcome = Outcome(error=error)
                finally:
                    caches["shared"].set(f"outcome.{job_id}", outcome, outcome_seconds)
                return
        time.sleep(MIN_POLL_SECONDS)


class TerminalJob:
    """The caller's side of one job. `reference` is None if the request has no Idempotency-Key."""

    def __init__(self, reference: JobReference | None, timeout_seconds: float) -> None:
        self.is_repeatable = reference is not None
        self.reference = reference or JobReference(uuid.uuid4().hex)
        self.timeout_seconds = timeout_seconds
        self.ticket_key, self.outcome_key = f"ticket.{self.reference.id}", f"outcome.{self.reference.id}"

    def get_result(self, name: str, args: Any, kwargs: Any) -> Any:
        if self.reference.may_have_run and not self._cancel():
            outcome = self._wait_for_outcome(is_resumed=True)
        else:
            self._enqueue(name, args, kwargs)
            outcome = self._wait_for_outcome(is_resumed=False)
        if outcome is None:
            raise self._build_timeout_error()
        if outcome.error:
            self.reference.may_have_run = outcome.error.code == INTERRUPTED
            raise outcome.error
        return outcome.result

    def _enqueue(self, name: str, args: Any, kwargs: Any) -> None:
        is_eager = run_terminal_call.app.conf.task_always_eager
        if not is_eager and not _wait_for_worker():
            raise Unavailable("no_terminal_worker", NO_WORKER)
        # The ticket also expires, in case this process ends before it can cancel the job.
        ticket_seconds = self.timeout_seconds + PULSE_SECONDS
        outcome_seconds = RECORD_LIFETIME.total_seconds() if self.is_repeatable else ticket_seconds
        try:
            caches["shared"].set(self.ticket_key, True, ticket_seconds)
        except Exception:
            raise Unavailable("no_terminal_worker", NO_WORKER) from None
        self.reference.may_have_run = True
        try:
            run_terminal_call.delay(self.reference.id, outcome_seconds, name, args, kwargs)
        except BrokerError:
            # The broker may have accepted the message before the connection failed.
            raise self._build_timeout_error() from None

    def _wait_for_outcome(self, is_resumed: bool) -> Outcome | None:
        """Return None after `timeout_seconds`."""
        started_at = time.monotonic()
        while (elapsed_seconds := time.monotonic() - started_at) < self.timeout_seconds:
            has_ended = is_resumed and not self._is_running()
            # Redis's errors have no class that can be imported without it.
            with suppress(Exception):
                if outcome := caches["shared"].get(self.outcome_key):
                    if not self.is_repeatable:
                        caches["shared"].delete(self.outcome_key)
                    return outcome
                if has_ended:
                    return Outcome(error=_build_interrupted_error())
            time.sleep(min(MIN_POLL_SECONDS + elapsed_seconds / 20, MAX_POLL_SECONDS))
        return None

    def _is_running(self) -> bool:
        with try_lock(f"job.{self.reference.id}") as is_acquired:
            return not is_acquired

    def _cancel(self) -> bool:
        """Return True if the job has not started, in which case it never will."""
        with suppress(Exception):
            self.reference.may_have_run = not caches["shared"].delete(self.ticket_key)
        return not self.reference.may_have_run

    def _build_timeout_error(self) -> Refused:
        if self._cancel():
            return Unavailable(
                "job_not_started",
                f"No worker started the terminal job within {self.timeout_seconds:g} s, so it was cancelled "
                "and nothing was changed. Run `coral doctor` to see why.",
            )
        return OutcomeUnknownError(f"The terminal job did not finish within {self.timeout_seconds:g} s.")


def _build_interrupted_error() -> Refused:
    return Conflict(
        INTERRUPTED,
        "The terminal job ended without a result, so its outcome is unknown. "
        "Check with `coral ps` what it did before you repeat it.",
    )


def _wait_for_worker() -> bool:
    """Return whether a terminal worker is up. After a broker restart, its heartbeat may take two pulses."""
    deadline = time.monotonic() + 2 * PULSE_SECONDS
    while not (is_up := terminal_worker_is_up()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return is_up
