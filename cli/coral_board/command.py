"""What every `coral-board` command shares: --server, --json, and how results and errors are printed."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from typing import IO, Any

import click

from coral_board import allowance, home
from coral_board.client import Client
from coral_board.destination import inspect_stdout
from coral_board.errors import Refused
from coral_board.output import Output, Page, add_output_report, get_first_page, get_size_bytes
from coral_board.text import BODY_BYTES, seconds_in

# Text such as "- first point" starts with a dash, and is no option.
DASHED_TEXT = re.compile(r"-[^=\s]*\s")
# No argument can hold this, so it can hide such a dash from the parser.
SHIELD = "\0"
TEXT_FILE = click.File(encoding="utf-8-sig")


def shared_options() -> list[click.Parameter]:
    def keep(context: click.Context, option: click.Parameter, value: object) -> None:
        if value:
            context.meta[option.name or ""] = value

    options: dict[str, Any] = {"expose_value": False, "callback": keep}
    return [
        click.Option(["--server"], metavar="URL", help="The Coral server to use.", **options),
        click.Option(["--json"], is_flag=True, help="Print JSON.", **options),
    ]


class Command(click.Command):
    """Wraps an operation, `callback(client, **arguments) -> Output`, which MCP tools call as well."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += shared_options()

    def operation(self, client: Client, **arguments: Any) -> Page:
        assert self.callback
        if file := arguments.get("file"):
            allowance.check_input_file(client.identity, file)
        result = self.callback(client, **arguments)
        result = replace(result, notes=[*client.notes, *result.notes])
        page = result if isinstance(result, Page) else get_first_page(client, result)
        return add_output_report(client, page)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        rest = super().parse_args(ctx, [SHIELD + arg if DASHED_TEXT.match(arg) else arg for arg in args])
        ctx.params = {name: _unshielded(value) for name, value in ctx.params.items()}
        return rest

    def invoke(self, ctx: click.Context) -> None:
        as_json, client = bool(ctx.meta.get("json")), Client(ctx.meta.get("server"))
        try:
            is_launched = bool(home.setting("CORAL_AGENT")) and client.identity.is_launched
            client.destination = inspect_stdout(as_json, is_launched)
            page = self.operation(client, **ctx.params)
            if client.destination.can_interleave(get_size_bytes(page.text)):
                page = page.merge_notes(as_json)
            if page.warning:
                click.echo(page.warning, err=True)
            if page.text:
                click.echo(page.text)
            for note in page.notes:
                click.echo(note, err=True)
            if page.after:
                page.after()
        except Refused as refusal:
            if as_json:
                click.echo(json.dumps({"detail": refusal.message, "code": refusal.code}, ensure_ascii=False))
            raise
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from None


def _unshielded(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_unshielded, value))
    return value.removeprefix(SHIELD) if isinstance(value, str) else value


def command(name: str | None = None) -> Callable[[Callable[..., Output | Page]], Command]:
    return click.command(name, cls=Command)


def read_text(file: IO[str], max_bytes: int = BODY_BYTES) -> str:
    """Return the text of `file`. One far above `max_bytes` is refused without being read to its end."""
    try:
        text = file.read(2 * max_bytes)
    except UnicodeDecodeError:
        raise Refused("not_utf8", f"{file.name} is not UTF-8 text. Save it as UTF-8.") from None
    if len(text) == 2 * max_bytes:
        raise Refused(
            "body_too_large",
            f"{file.name} exceeds the limit of {max_bytes // 1024} KiB. Send its path instead.",
        )
    return text


def read_stdin() -> str:
    """Call it from an option's callback, which an MCP call, having no stdin of its own, never runs."""
    allowance.check_stdin()
    return read_text(click.open_file("-", encoding="utf-8-sig"))


class Duration(click.ParamType):
    """Seconds, written as 90, 30s, 10m, 2h, 3d or 1h30m."""

    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        return seconds_in(str(value)) or self.fail(f"'{value}' is no length of time, such as 30s, 10m or 2h.")


class Number(click.ParamType):
    """The number of a message or task, with or without its #."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        digits = re.fullmatch(r"#?([0-9]{1,18})", str(value).strip())
        return int(digits[1]) if digits else self.fail(f"'{value}' is no number, such as 12.")
