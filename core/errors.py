"""The ways in which Coral says no. Each carries a slug for programs and a sentence that names the way out."""

from coral_board.errors import OUTCOME_UNKNOWN
from core import limits


class Refused(Exception):
    status = 400

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class Invalid(Refused):
    status = 400


class Unauthenticated(Refused):
    status = 401


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404


class Conflict(Refused):
    status = 409


class TooLarge(Refused):
    status = 413


class RequestTooLargeError(TooLarge):
    def __init__(self) -> None:
        super().__init__(
            "request_too_large",
            f"The request is too large. A request body has at most {limits.REQUEST_BYTES >> 20} MiB, "
            f"and a message body {limits.BODY_BYTES >> 10} KiB.",
        )


class TooMany(Refused):
    status = 429


class Unavailable(Refused):
    status = 503


class OutcomeUnknownError(Refused):
    """The request may have taken effect, or may still do so."""

    status = 504

    def __init__(self, cause: str) -> None:
        super().__init__("outcome_unknown", f"{cause} {OUTCOME_UNKNOWN}")
        # `pickle` passes these to `__init__`.
        self.args = (cause,)
