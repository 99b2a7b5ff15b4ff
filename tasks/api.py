from itertools import chain
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.views import APIView

from agents.auth import OPERATOR_OR_AGENT
from agents.callers import Caller
from boards import access
from boards.api.common import SessionSerializer
from boards.models import Board, Subscription
from boards.queries import member_named
from core import limits
from core.api import endpoint
from core.routing import path
from tasks import actions, queries, serializers
from tasks.models import Task

TASK = serializers.TaskSerializer()


def _task_and_actor(
    caller: Caller, project: str, task_id: int, session_id: str | None = None
) -> tuple[Task, Subscription | None]:
    board, actor = access.actor_for(caller, project, session_id)
    return queries.task_on(board, task_id), actor


def _member(board: Board, name: str | None) -> Subscription | None:
    return member_named(board, name) if name else None


def _with_assignee(board: Board, fields: dict[str, Any]) -> dict[str, Any]:
    if "assigned_to" in fields:
        fields["assignee"] = _member(board, fields.pop("assigned_to"))
    return fields


def _load_page(*querysets: QuerySet[Task]) -> list[Task]:
    """Return all the tasks, without the `body` and `result` of those that do not fit in `PAGE_BYTES`."""
    tasks, size_bytes = [], 0
    for task in chain.from_iterable(queryset.iterator(100) for queryset in querysets):
        task_bytes = len(task.body.encode()) + len(task.result.encode())
        if size_bytes + task_bytes > limits.PAGE_BYTES:
            vars(task).update(body="", result="", text_omitted=True)
        else:
            size_bytes += task_bytes
        tasks.append(task)
    return tasks


class TaskView(APIView):
    admits = OPERATOR_OR_AGENT


class Tasks(TaskView):
    @extend_schema(operation_id="board_tasks_list")
    @endpoint(serializers.TaskQuerySerializer(), serializers.TaskListSerializer())
    def get(
        self,
        caller: Caller,
        project: str,
        session_id: str | None,
        status: str | None,
        limit: int,
        offset: int,
    ) -> Any:
        """The open tasks by priority and age, then the latest to have ended."""
        tasks = queries.tasks_on(access.actor_for(caller, project, session_id)[0]).in_full()
        if status:
            tasks = tasks.filter(status=status)
        return {"tasks": _load_page(tasks.open().by_urgency(), tasks.finished()[offset : offset + limit])}

    @endpoint(serializers.AddTaskSerializer(), TASK, status=201)
    def post(self, caller: Caller, project: str, session_id: str | None, **fields: Any) -> Any:
        """Add a task."""
        board, actor = access.actor_for(caller, project, session_id)
        return actions.add_task(board, actor, **_with_assignee(board, fields))


class Claim(TaskView):
    @endpoint(serializers.ClaimSerializer(), TASK)
    def post(self, caller: Caller, project: str, session_id: str | None, task_id: int | None) -> Any:
        """Take a task: the one named, or else one's own before unassigned ones, by priority and age."""
        return actions.claim(access.member_for(caller, project, session_id), task_id)


class Current(TaskView):
    @endpoint(SessionSerializer(), serializers.TaskListSerializer())
    def get(self, caller: Caller, project: str, session_id: str | None) -> Any:
        """The task that the agent holds, if any."""
        held = queries.held_by(access.member_for(caller, project, session_id))
        return {"tasks": [held] if held else []}


class OneTask(TaskView):
    @endpoint(SessionSerializer(), serializers.TaskDetailSerializer())
    def get(self, caller: Caller, **naming: Any) -> Any:
        """A task with its history."""
        return _task_and_actor(caller, **naming)[0]

    @endpoint(serializers.EditTaskSerializer(), TASK)
    def patch(self, caller: Caller, project: str, task_id: int, session_id: str | None, **fields: Any) -> Any:
        """Change an open task."""
        task, actor = _task_and_actor(caller, project, task_id, session_id)
        return actions.edit_task(task, actor, **_with_assignee(task.board, fields))


class Complete(TaskView):
    @endpoint(serializers.CompleteSerializer(), serializers.EndedTaskSerializer())
    def post(self, caller: Caller, message: str, failed: bool, **naming: Any) -> Any:
        """End a task as completed, or as failed."""
        task, actor = _task_and_actor(caller, **naming)
        actions.complete(task, actor, message, failed)
        following = queries.next_for(actor) if actor and not queries.held_by(actor) else None
        vars(task)["next_task_id"] = following and following.pk
        return task


class Cancel(TaskView):
    @endpoint(serializers.CancelSerializer(), TASK)
    def post(self, caller: Caller, message: str, **naming: Any) -> Any:
        """End a task that is no longer wanted. Its dependants stay blocked."""
        return actions.cancel(*_task_and_actor(caller, **naming), message)


class Reassign(TaskView):
    @endpoint(serializers.ReassignSerializer(), TASK)
    def post(self, caller: Caller, assignee: str | None, message: str, **naming: Any) -> Any:
        """Queue an open or failed task again. With no assignee, this is how its holder gives it back."""
        task, actor = _task_and_actor(caller, **naming)
        return actions.reassign(task, actor, _member(task.board, assignee), message)


class Nudge(TaskView):
    @endpoint(SessionSerializer(), TASK)
    def post(self, caller: Caller, **naming: Any) -> Any:
        """Remind the assignee now."""
        return actions.nudge(*_task_and_actor(caller, **naming))


class TaskReminder(APIView):
    @endpoint(serializers.IntervalSerializer(), TASK)
    def post(self, caller: Caller, interval_seconds: int, **naming: Any) -> Any:
        """Remind the assignee at this interval, until the task ends or has none."""
        return actions.start_reminders(_task_and_actor(caller, **naming)[0], interval_seconds)

    @endpoint(gives=TASK)
    def delete(self, caller: Caller, **naming: Any) -> Any:
        """Stop the periodic reminders."""
        return actions.stop_reminders(_task_and_actor(caller, **naming)[0])


urlpatterns = [
    path("board/<name:project>/tasks", Tasks.as_view()),
    path("board/<name:project>/tasks/claim", Claim.as_view()),
    path("board/<name:project>/tasks/current", Current.as_view()),
    path("board/<name:project>/tasks/<id:task_id>", OneTask.as_view()),
    path("board/<name:project>/tasks/<id:task_id>/complete", Complete.as_view()),
    path("board/<name:project>/tasks/<id:task_id>/cancel", Cancel.as_view()),
    path("board/<name:project>/tasks/<id:task_id>/reassign", Reassign.as_view()),
    path("board/<name:project>/tasks/<id:task_id>/nudge", Nudge.as_view()),
    path("board/<name:project>/tasks/<id:task_id>/reminder", TaskReminder.as_view()),
]
