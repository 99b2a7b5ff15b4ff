from rest_framework import serializers

from boards.api.common import SessionSerializer
from core import limits
from core.api import Serializer
from core.fields import BodyField, IdField, LimitField, NameField
from core.text import validate_line
from tasks.fields import ReminderTimeField, SecondsField
from tasks.models import Priority, Status, Task, TaskEvent

MOST_DEPENDENCIES = 100
MEMBER = "A role or a session id. Empty for anyone."


def _title(required: bool) -> serializers.CharField:
    return serializers.CharField(
        required=required,
        max_length=limits.TITLE_CHARACTERS,
        validators=[validate_line],
        error_messages={
            "max_length": "A title has at most {max_length} characters. Put the rest in the body."
        },
    )


class EditTaskSerializer(SessionSerializer):
    title = _title(required=False)
    body = BodyField(required=False, allow_blank=True)
    priority = serializers.ChoiceField(
        Priority.choices,
        required=False,
        error_messages={"invalid_choice": f"Use one of {', '.join(Priority.values)}."},
    )
    assigned_to = NameField(required=False, allow_null=True, allow_blank=True, help_text=MEMBER)
    blocked_by = serializers.ListField(child=IdField(), required=False, max_length=MOST_DEPENDENCIES)
    remind_at = ReminderTimeField(
        required=False,
        allow_null=True,
        allow_blank=True,
        help_text="A timestamp, a time from now such as 2h, or blank for none.",
    )


class AddTaskSerializer(EditTaskSerializer):
    title = _title(required=True)


class TaskQuerySerializer(SessionSerializer):
    status = serializers.ChoiceField(Status.choices, default=None)
    limit = LimitField(default=200, help_text="How many finished tasks follow the open ones.")
    offset = serializers.IntegerField(default=0, min_value=0, max_value=2**31, help_text="Of finished tasks.")


class ClaimSerializer(SessionSerializer):
    task_id = IdField(default=None, allow_null=True)


class CancelSerializer(SessionSerializer):
    message = BodyField(default="", allow_blank=True)


class CompleteSerializer(CancelSerializer):
    failed = serializers.BooleanField(default=False)


class ReassignSerializer(SessionSerializer):
    assignee = NameField(allow_null=True, allow_blank=True, help_text=MEMBER)
    message = BodyField(default="", allow_blank=True)


class IntervalSerializer(Serializer):
    interval_seconds = SecondsField()


class TaskEventSerializer(serializers.ModelSerializer[TaskEvent]):
    class Meta:
        model = TaskEvent
        fields = ["at", "kind", "by", "note"]


class TaskSerializer(serializers.ModelSerializer[Task]):
    created_by = serializers.CharField()
    assigned_to = serializers.CharField(source="assignee", allow_null=True)
    assignee_state = serializers.CharField(source="assignee.agent.state", allow_null=True)
    blockers = serializers.ListField(
        child=IdField(), source="blocker_ids", help_text="Those of blocked_by that are not completed."
    )

    class Meta:
        model = Task
        fields = [
            *("id", "title", "body", "status", "priority", "created_by", "assigned_to", "assignee_state"),
            *("blocked_by", "blockers", "result", "created_at", "changed_at", "claimed_at", "finished_at"),
            *("remind_at", "interval_seconds"),
        ]


class TaskDetailSerializer(TaskSerializer):
    history = TaskEventSerializer(many=True)

    class Meta(TaskSerializer.Meta):
        fields = [*TaskSerializer.Meta.fields, "history"]


class EndedTaskSerializer(TaskSerializer):
    next_task_id = serializers.IntegerField(allow_null=True, help_text="What the caller's next claim gives.")

    class Meta(TaskSerializer.Meta):
        fields = [*TaskSerializer.Meta.fields, "next_task_id"]


class ListedTaskSerializer(TaskSerializer):
    text_omitted = serializers.BooleanField(
        required=False, help_text="Only if `body` and `result` did not fit in the page."
    )

    class Meta(TaskSerializer.Meta):
        fields = [*TaskSerializer.Meta.fields, "text_omitted"]


class TaskListSerializer(Serializer):
    tasks = ListedTaskSerializer(many=True)
