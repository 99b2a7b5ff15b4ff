"""MCP tools, each a set of `coral-board` commands. Schemas and checks come from the commands' own options."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import click

from coral_board.client import Client
from coral_board.command import Command, Number
from coral_board.commands.paging import more
from coral_board.commands.tasks import task
from coral_board.commands.threads import agents
from coral_board.main import main

JSON_TYPES: dict[type[click.ParamType], str] = {
    click.types.BoolParamType: "boolean",
    click.types.IntParamType: "integer",
    click.types.FloatParamType: "number",
    Number: "integer",
}
# On a command line these gather the words of one text. Here each is a string.
WORDS = ("text", "title")
BOARD_MODES = ("status", "join", "leave", "projects", "post", "read", "search", "wait", "receipts", "retract")


@dataclass(frozen=True)
class Tool:
    purpose: str
    commands: Mapping[str, click.Command | None]
    # Other names that models give an argument.
    synonyms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def description(self) -> str:
        return f"{self.purpose} Modes (? is optional): {'; '.join(map(self._signature, self.commands))}"

    def schema(self) -> dict[str, Any]:
        properties = {
            name: _schema_of(option) for mode in self.commands for name, option in self._options(mode)
        }
        mode = {"type": "string", "enum": list(self.commands)}
        return {
            "type": "object",
            "properties": {"mode": mode, **properties, "json": {"type": "boolean"}},
            "required": ["mode"],
        }

    def call(self, client: Client, arguments: Mapping[str, Any]) -> tuple[str, Callable[[], object] | None]:
        """The result, and what to do once it is made."""
        # Some models fill in every property of a schema.
        given = {name: value for name, value in arguments.items() if value not in (None, "", [])}
        mode, as_json = str(given.pop("mode", "")).replace("-", "_"), given.pop("json", False)
        if not isinstance(command := self.commands.get(mode), Command):
            raise click.UsageError(f"mode: Give one of {', '.join(self.commands)}.")
        client.destination = replace(client.destination, as_json=bool(as_json), is_agent=True, is_mcp=True)
        page = command.operation(client, **self._checked(mode, given))
        return page.merge_notes(bool(as_json)).text, page.after

    def _checked(self, mode: str, given: dict[str, Any]) -> dict[str, Any]:
        checked = {}
        for name, option in self._options(mode):
            if spelling := next((key for key in (name, *self.synonyms.get(name, ())) if key in given), None):
                checked[name] = _converted(option, given.pop(spelling))
            elif _is_required(option):
                raise click.UsageError(f"{name} is missing. Use {self._signature(mode)}.")
        if unknown := [name for name, value in given.items() if value]:
            raise click.UsageError(f"{mode} takes no {', '.join(unknown)}. Use {self._signature(mode)}.")
        return checked

    def _options(self, mode: str) -> Iterator[tuple[str, click.Parameter]]:
        command = self.commands[mode]
        for option in command.params if command else ():
            # `ids` repeats `message_ids`, for the command line's sake.
            if (
                option.name not in (None, "ids")
                and option.expose_value
                and not isinstance(option.type, click.File)
            ):
                yield str(option.name), option

    def _signature(self, mode: str) -> str:
        names = [
            name + "?" * (not _is_required(option))
            for name, option in self._options(mode)
            if name != "as_agent"
        ]
        return f"{mode}({' '.join(names)})" if names else mode


def _gathers_words(option: click.Parameter) -> bool:
    return option.nargs == -1 and option.name in WORDS


def _is_required(option: click.Parameter) -> bool:
    return option.required or _gathers_words(option)


def _schema_of(option: click.Parameter) -> dict[str, Any]:
    if option.multiple:
        return {"type": "array", "items": {"type": "string"}}
    if isinstance(option.type, click.Choice):
        return {"type": "string", "enum": list(option.type.choices)}
    return {
        "type": next((name for kind, name in JSON_TYPES.items() if isinstance(option.type, kind)), "string")
    }


def _converted(option: click.Parameter, value: Any) -> Any:
    """Checked as if it had been typed."""
    values = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict | list) for item in values):
        raise click.UsageError(f"{option.name}: Give a plain {_schema_of(option)['type']}.")
    try:
        if option.multiple or _gathers_words(option):
            return tuple(option.type.convert(str(item), None, None) for item in values)
        return option.type.convert(",".join(map(str, values)), None, None)
    except click.BadParameter as error:
        raise click.UsageError(f"{option.name}: {error.message}") from None


def _modes_of(group: click.Group) -> dict[str, click.Command]:
    return {name.replace("-", "_"): command for name, command in group.commands.items()} | {"more": more}


TOOLS = {
    "agents": Tool(
        "Threads with the other agents in this repository. A thread is named by id or subject, and starts "
        "with two of subject, path (a glob) and members; one member and no path is private. inbox, history "
        "and wait give headlines, message a body; only ack clears the inbox. Any mode takes as_agent, a "
        "subagent's name.",
        _modes_of(agents),
        {
            "id": ("message_id",),
            "member": ("id", "agent"),
            "members": ("member",),
            "message_ids": ("message_id", "id", "ids"),
            "skills": ("skill",),
        },
    ),
    "board": Tool(
        "Your team's message board. @Role in a post wakes that teammate. wait's timeout is like 30s or 2h.",
        {name: main.get_command(click.Context(main), name) for name in (*BOARD_MODES, "more")},
        {"text": ("content", "message"), "project": ("board",), "message_id": ("id",), "teammate": ("from",)},
    ),
    "task": Tool(
        "Your board's task queue.",
        _modes_of(task),
        {"task_id": ("id",), "assignee": ("to",), "to": ("assignee",)},
    ),
}
