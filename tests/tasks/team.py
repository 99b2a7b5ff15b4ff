from datetime import UTC, datetime, timedelta

from tests.support.api import board_path


class Queue:
    """A board with an orchestrator and two workers. Its methods act as the operator."""

    def __init__(self, operator, join, board="team"):
        self.api, self.board = operator, board
        self.lead, self.dev, self.qa = (
            join(role, board, receive_mode="mentions") for role in ("Orchestrator", "Dev", "QA")
        )
        self.members = [self.lead, self.dev, self.qa]

    def call(self, method, path, /, **arguments):
        return self.api.call(method, board_path(self.board, path), **arguments)

    def add(self, title="Work", by=None, **fields):
        return (by or self).call("POST", "tasks", expect=201, title=title, **fields)["id"]

    def start(self, member, **fields):
        """A task that the member holds."""
        return claim(member, task_id=self.add(assigned_to=member.session_id, **fields))["id"]

    def task(self, number):
        return self.call("GET", f"tasks/{number}")


def claim(member, **arguments):
    return member.call("POST", "tasks/claim", **arguments)


def do(actor, verb, number, **arguments):
    return actor.call("POST", f"tasks/{number}/{verb}", **arguments)


def told(member):
    """The lines that wake it now."""
    return [rendering.line for rendering in member.wake()]


class Clock:
    """Stands still until it is moved."""

    def __init__(self, time_machine):
        self.time_machine = time_machine
        time_machine.move_to(datetime(2027, 3, 1, 12, tzinfo=UTC), tick=False)

    def move(self, **elapsed):
        self.time_machine.shift(timedelta(**elapsed))
