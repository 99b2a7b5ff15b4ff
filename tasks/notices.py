from abc import abstractmethod

from agents.models import Notice
from agents.outbox import Held, Kind, Rendering, register, truncate_detail
from boards.models import Subscription
from boards.notices import PAUSED
from boards.queries import subscription_of
from coral_board.text import indented
from core.names import quote_name
from core.text import excerpt
from tasks import queries
from tasks.models import Status, Task


class ToMember(Kind):
    """A notice that ends when its agent leaves the board, and waits while the board is paused."""

    @abstractmethod
    def words(self, member: Subscription, key: str, room: int) -> Rendering | Held | None: ...

    def render(self, notice: Notice, room: int) -> Rendering | Held | None:
        member = subscription_of(notice.agent)
        if not member or not (rendering := self.words(member, notice.key, room)):
            return None
        return PAUSED if member.board.paused else rendering


def task_of(member: Subscription, key: str) -> Task | None:
    return queries.tasks_on(member.board).filter(pk=key).first()


@register
class TaskReady(ToMember):
    name = "task_ready"
    wakes_parked = True

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        task = None if queries.held_by(member) else queries.ready_for(member).first()
        return Rendering(f"Task #{task.pk} is ready for you. Run coral-board task claim") if task else None


@register
class TaskOffer(ToMember):
    name = "task_offer"

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        if queries.held_by(member) or not (task := queries.next_for(member)) or task.assignee_id:
            return None
        return Rendering("There is unassigned work. If it suits your role, run coral-board task claim")


@register
class TaskLost(ToMember):
    """It stops a working agent at its next tool call, and is no reason to wake an idle one."""

    name = "task_lost"
    wakes = False

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        if not (task := task_of(member, key)):
            return None
        if not task.is_open:
            return Rendering(f"Stop working on task #{task.pk}: its status is now {task.status}")
        if task.assignee != member:
            owner = quote_name(task.assignee.job_title) if task.assignee else "the queue"
            return Rendering(f"Stop working on task #{task.pk}: it has gone to {owner}")
        if task.status == Status.BLOCKED:
            return Rendering(f"Stop working on task #{task.pk}: it is blocked by another task")
        return None


@register
class TaskEnded(ToMember):
    name = "task_ended"
    wakes_parked = mid_turn = True

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        if not (task := task_of(member, key)) or task.is_open:
            return None
        line = f"Your {queries.outcome_in_words(task)}"
        if not queries.tasks_on(member.board).open().filter(creator=member).exists():
            line += ", and none that you added is still open"
        elif task.status == Status.COMPLETED:
            return None
        result = f"\nIts result, in a teammate's words: {indented(task.result)}" if task.result else ""
        detail = f"{line}: {excerpt(task.title)}{result}"
        command = f"coral-board task detail {task.pk}"
        return Rendering(line, truncate_detail(detail, room // 2, command), by_peer=True)


@register
class TaskReturned(ToMember):
    name = "task_returned"
    wakes_parked = mid_turn = True

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        if not (task := task_of(member, key)) or not task.is_open or task.assignee_id:
            return None
        line = f"Your task #{task.pk} is back in the queue. See why with coral-board task detail {task.pk}"
        return Rendering(line, by_peer=True)


@register
class TaskReminder(ToMember):
    name = "task_reminder"
    wakes_parked = True
    NEXT_STEP = {
        Status.BLOCKED: "See what it waits for: coral-board task detail {}",
        Status.PENDING: "Claim it: coral-board task claim {}",
        Status.IN_PROGRESS: "Carry on. When it is done: coral-board task complete {} --message '…'",
    }

    def words(self, member: Subscription, key: str, room: int) -> Rendering | None:
        task = task_of(member, key)
        if not task or not task.is_open or queries.whom_to_remind(task) != member:
            return None
        line = f"Reminder: task #{task.pk} is {task.status_in_words}"
        step = self.NEXT_STEP[Status(task.status)]
        if not task.assignee:
            step = "Nobody has it. Assign it: coral-board task reassign {} --to 'Role'"
        return Rendering(line, f"{line}: {excerpt(task.title)}\n{step.format(task.pk)}")
