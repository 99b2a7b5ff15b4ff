"""Which agent is calling, and its state file."""

import fcntl
import os
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any

from coral_board import home
from coral_board.errors import Refused
lazy from coral_board.names import contains_reserved_name
lazy from coral_board.processes import find, pid_of
lazy from coral_board.whereabouts import whereabouts


@dataclass
class Identity:
    session_id: str
    # Always `token`. Once it has joined a board: `project`, `job_title` and `server_url`.
    # If that server is not ours: `remote`, and the `remote_token` that it gave.
    # If Coral launched it, `working_dir`. If not, `enrolment`: what tells the server which process it is.
    state: dict[str, Any]

    @property
    def is_launched(self) -> bool:
        return "enrolment" not in self.state

    def remember(self, **changes: Any) -> None:
        """Update the state file. None removes a key."""
        state = {name: value for name, value in {**self.state, **changes}.items() if value is not None}
        if state != self.state:
            self.state = state
            home.write_json(_file(self.session_id), state)


def identify() -> Identity:
    name = home.setting("CORAL_AGENT")
    state = home.read_json(_file(name)) if name else {}
    if state and "enrolment" not in state:
        return Identity(name, state)
    names, enrolment = whereabouts(name)
    enrolment["has_automatic_id"] = not name
    if not name:
        names = [*filterfalse(contains_reserved_name, names)] or [f"agent-{pid_of(enrolment['holder'])}"]
    return _held(names, enrolment["holder"]) or _take(names, enrolment)


def _held(names: list[str], holder: str) -> Identity | None:
    for name in names:
        state = home.read_json(_file(name))
        if state.get("enrolment", {}).get("holder") == holder:
            return Identity(name, state)
    return None


def _take(names: list[str], enrolment: dict[str, Any]) -> Identity:
    """The first name whose holder has ended. The server learns of it with our first request."""
    home.data_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
    with (home.data_dir() / "identity.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if identity := _held([*names, *_earlier_names()], enrolment["holder"]):
            return identity
        for name in names:
            state = home.read_json(_file(name))
            if not state or ("enrolment" in state and not find(state["enrolment"]["holder"])):
                identity = Identity(name, {})
                token, is_chosen = f"coral_{os.urandom(32).hex()}", name == home.setting("CORAL_AGENT")
                identity.remember(session_id=name, token=token, enrolment=enrolment, chosen=is_chosen or None)
                return identity
            if name == home.setting("CORAL_AGENT"):
                # Whoever gives the same name means the same agent.
                return Identity(name, state)
    raise Refused("session_taken", f"'{names[0]}' is another agent's id. Choose one with CORAL_AGENT.")


def _earlier_names() -> list[str]:
    """All that were not chosen with CORAL_AGENT, in case our tmux session has been renamed."""
    files = () if home.setting("CORAL_AGENT") else home.data_dir().glob("board_state_*.json")
    return [
        state["session_id"]
        for state in map(home.read_json, files)
        if "enrolment" in state and "chosen" not in state
    ]


def _file(session_id: str) -> Path:
    return home.state_file(home.data_dir(), session_id)
