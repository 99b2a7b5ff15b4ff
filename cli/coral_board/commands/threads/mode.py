"""What the modes of `coral-board agents` share."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

import click

from coral_board.client import Client
from coral_board.command import Command, Output, command
from coral_board.connection import segment
from coral_board.folder import working_dir
from coral_board.output import Confirmation


@dataclass(frozen=True)
class Threads:
    """The threads of the caller's repository, which are always on its own server."""

    client: Client
    as_agent: str | None

    def call(self, method: str, route: str = "", /, **arguments: Any) -> Any:
        return self.client.call(
            method,
            f"threads/{route}".rstrip("/"),
            via=self.client.home,
            working_dir=working_dir(),
            as_agent=self.as_agent,
            **arguments,
        )

    def build_confirmation(self, method: str, route: str, /, **arguments: Any) -> Confirmation:
        arguments |= {"working_dir": working_dir(), "as_agent": self.as_agent}
        return Confirmation(method, f"threads/{route}", arguments, is_local=True)

    @property
    def peek(self) -> bool | None:
        """Set where the output may not reach the model, so that its headlines still wake the agent."""
        return self.client.destination.is_lost or None

    def on(self, thread: str, method: str, route: str, /, **arguments: Any) -> Any:
        return self.call(method, f"{segment(thread)}/{route}", **arguments)


def mode(name: str) -> Callable[[Callable[..., Output]], Command]:
    """Make a command of `function(threads, **arguments)`, and give it --as-agent."""

    def decorate(function: Callable[..., Output]) -> Command:
        @wraps(function)
        def operation(client: Client, as_agent: str | None = None, **arguments: Any) -> Output:
            return function(Threads(client, as_agent), **arguments)

        as_agent = click.option("--as-agent", metavar="NAME", help="Act under this name, as for a subagent.")
        return as_agent(command(name)(operation))

    return decorate


def warnings_in(reply: dict[str, Any]) -> list[str]:
    return [f"Warning: {warning}" for warning in reply["warnings"]]


def split(values: tuple[str, ...]) -> list[str]:
    """An option may be repeated, or list its values with commas."""
    return [part.strip() for value in values for part in value.split(",") if part.strip()]
