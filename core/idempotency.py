"""Running a write at most once for each Idempotency-Key."""

import hashlib
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction

from core import limits
from core.errors import Conflict, Invalid
from core.locks import try_lock
from core.models import StoredReply

RECORD_LIFETIME = timedelta(days=1)


@dataclass
class JobReference:
    """Identifies the job that a write waits for. All attempts with one key get the same `id`."""

    id: str
    may_have_run: bool = False


_job_reference: ContextVar[JobReference | None] = ContextVar("job_reference", default=None)


def take_job_reference() -> JobReference | None:
    """Return the reference for the job of the current `Attempt.run`, once. Return None outside of one."""
    reference = _job_reference.get()
    _job_reference.set(None)
    return reference


class Attempt:
    """One arrival of a write that may have arrived before."""

    def __init__(self, caller: str, key: str, request: bytes) -> None:
        if len(key) > limits.NAME_CHARACTERS or not key.isprintable():
            raise Invalid("bad_idempotency_key", "An Idempotency-Key is at most 200 printable characters.")
        self.identity = {"caller": caller, "key": key}
        self.digest = hashlib.sha256(request).hexdigest()

    def run_atomically(self, write: Callable[[], Any]) -> Any:
        """The key is taken in the write's own transaction, so both are stored or neither is."""
        try:
            with transaction.atomic():
                reply = StoredReply.objects.create(**self.identity, request_digest=self.digest)
                reply.body = write()
                reply.save(update_fields=["body"])
        except IntegrityError:
            if earlier := self._earlier():
                return earlier.body
            raise
        return reply.body

    def run(self, write: Callable[[], Any]) -> Any:
        """Run a `write` that waits for a job, and so cannot hold a transaction.

        The key is stored first, and is released only if the job did not run or refused the request. Until
        there is a reply, each retry calls `write` again, which then waits for the job of the first attempt.
        """
        with try_lock(f"request.{self.identity}") as is_acquired:
            record = self._earlier()
            if record and record.body is not None:
                return record.body
            if not is_acquired:
                raise Conflict("in_progress", "This request is still running. Repeat it to get its result.")
            is_retry = record is not None
            record = record or StoredReply.objects.create(**self.identity, request_digest=self.digest)
            job = JobReference(f"{record.pk}.{record.created_at.timestamp()}", may_have_run=is_retry)
            try:
                with _job_reference.set(job):
                    record.body = write()
            except Exception:
                if not job.may_have_run:
                    record.delete()
                raise
            record.save(update_fields=["body"])
            return record.body

    def _earlier(self) -> StoredReply | None:
        earlier = StoredReply.objects.filter(**self.identity).first()
        if earlier and earlier.request_digest != self.digest:
            raise Conflict(
                "idempotency_key_reused", "This Idempotency-Key was used for another request. Send a new one."
            )
        return earlier
