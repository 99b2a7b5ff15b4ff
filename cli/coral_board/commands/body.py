"""The options that give a task or a thread's message its body."""

from collections.abc import Callable
from typing import IO

import click

from coral_board.command import TEXT_FILE, Output, read_stdin, read_text


def body_options(callback: Callable[..., Output]) -> Callable[..., Output]:
    for option in (
        click.option("--file", type=TEXT_FILE, help="Take the body from this file."),
        click.option(
            "--body", callback=_text_or_stdin, help="The full text, in single quotes; - reads stdin."
        ),
    ):
        callback = option(callback)
    return callback


def _text_or_stdin(context: click.Context, option: click.Parameter, text: str | None) -> str | None:
    return read_stdin() if text == "-" else text


def body_from(body: str | None, file: IO[str] | None) -> str | None:
    if file and body is not None:
        raise click.UsageError("Give --body or --file, not both.")
    return read_text(file) if file else body
