"""What a kind of notice is. Each app defines its own in its `notices` module."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from agents.models import Notice


@dataclass(frozen=True)
class Rendering:
    # What is typed: fixed words, numbers and names that went through `core.names.quote_name`. No full stop.
    line: str
    # What travels by hook, or is printed by `command`. It may hold users' text.
    detail: str = ""
    command: str = "coral-board status"
    # A JSON value that comes back to `Kind.announced` and `Kind.received`.
    receipt: Any = None
    # Whether other agents alone caused it, so that it draws on the wake budget.
    by_peer: bool = False


@dataclass(frozen=True)
class Held:
    """Why something is not being delivered, as a clause: "the board is paused"."""

    reason: str
    # Whether the operator has to act, if it lasts.
    alarming: bool = False


class Kind(ABC):
    name: str
    # False for one that never starts a turn, and only goes along with the next hook.
    wakes = True
    wakes_parked = False
    # Handed to a working agent after a tool call or at the end of its turn.
    mid_turn = False
    # Stays open, and is tried again, until it renders to nothing. Others are done once received.
    lingers = False

    @abstractmethod
    def render(self, notice: Notice, room: int) -> Rendering | Held | None:
        """None once the reason is gone. The detail should fit in `room` characters. Changes nothing."""

    def lock_rows(self, notice: Notice) -> None:  # noqa: B027
        """Take any lock that must precede the row of `notice` and those that the next two methods write."""

    def announced(self, notice: Notice, receipt: Any) -> None:  # noqa: B027
        """The line was typed, or the detail was put in a hook's reply. It may be again."""

    def received(self, notice: Notice, receipt: Any) -> None:  # noqa: B027
        """The model has the detail, or the line if there is no detail."""


KINDS: dict[str, Kind] = {}


def register[KindClass: type[Kind]](kind: KindClass) -> KindClass:
    KINDS[kind.name] = kind()
    return kind


def truncate_detail(detail: str, max_chars: int, command: str) -> str:
    """Return `detail` if it fits in `max_chars`; otherwise its start, and the `command` that prints it."""
    if len(detail) <= max_chars:
        return detail
    suffix = f"\nFor the rest, run: {command}"
    start = detail[: max(0, max_chars - len(suffix))]
    return (start.rpartition("\n")[0] or start) + suffix
