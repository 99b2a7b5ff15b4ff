import click

OUTCOME_UNKNOWN = "The outcome is unknown: the request may have taken effect, or may still do so."


class Refused(click.ClickException):
    """The server said no, or we know that it would."""

    exit_code = 1

    def __init__(self, code: str, detail: str) -> None:
        super().__init__(detail)
        self.code = code


class Unreachable(Refused):
    exit_code = 3


class OutcomeUnknownError(Unreachable):
    """A write was sent, and the server did not confirm it."""

    def __init__(self, cause: str, hint: str = "Check that before you repeat it.") -> None:
        super().__init__("outcome_unknown", f"{cause} {OUTCOME_UNKNOWN} {hint}")
        self.cause = cause
