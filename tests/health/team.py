from agents.models import Alert, State
from health import jobs
from tests.tasks.team import Queue


class Watched(Queue):
    def __init__(self, operator, join, clock, board="team"):
        super().__init__(operator, join, board)
        self.clock = clock

    def configure(self, expect=None, **health):
        return self.call("PUT", "settings", health=health, expect=expect)

    def after(self, **elapsed):
        self.clock.move(**elapsed)
        jobs.sweep()

    def report(self):
        return self.call("GET", "health")

    def items(self):
        return [(item["kind"], item["agent"], item["task"]) for item in self.report()["items"]]

    def posts(self):
        return [message["content"] for message in self.call("GET", "messages/all")["messages"]]

    def assign(self, member, **fields):
        """A task that the member has been told of, and has not claimed."""
        number = self.add(assigned_to=member.session_id, **fields)
        member.wake()
        return number

    def take_turn(self, member, **lasting):
        member.become(State.WORKING)
        self.clock.move(**lasting or {"seconds": 5})
        member.become(State.IDLE)


def park(member, **awaited):
    member.call("POST", "wait", timeout_seconds=7 * 86400, **awaited)
    member.become(State.WAITING)


def alerts(kind):
    return list(Alert.objects.showing().filter(kind=kind).values_list("text", flat=True))
