import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from rest_framework import serializers
from rest_framework.views import APIView

from agents.auth import OPERATOR_OR_AGENT
from agents.callers import Caller
from boards.api.common import SessionSerializer
from core import limits
from core.api import Serializer
from core.text import validate_line, validate_name
from threads import access
from threads.models import MESSAGE_PREFIX, message_ref


class ThreadsView(APIView):
    admits = OPERATOR_OR_AGENT


class LineField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(max_length=limits.TITLE_CHARACTERS, **kwargs)
        self.validators.append(validate_line)


class MessageIdField(serializers.CharField):
    """`msg-123` outside, and 123 inside. The bare number is taken too."""

    def to_internal_value(self, data: Any) -> Any:
        if number := re.fullmatch(f"(?:{MESSAGE_PREFIX}|#)?([0-9]{{1,18}})", str(data).strip().lower()):
            return int(number[1])
        raise serializers.ValidationError(
            f"'{str(data)[:40]}' is no message id. They look like msg-123, and history lists them.",
            code="bad_message_id",
        )

    def to_representation(self, value: Any) -> str:
        return message_ref(value)


class VisitorSerializer(SessionSerializer):
    working_dir = serializers.RegexField(
        "^/",
        default=None,
        max_length=4096,
        trim_whitespace=False,
        error_messages={"invalid": "Give an absolute path."},
        help_text="The caller's folder, which decides the repository. By default, where the agent started.",
    )
    as_agent = serializers.CharField(
        default=None, validators=[validate_name], help_text="Act under this name of the caller's own."
    )


class WarningsSerializer(Serializer):
    warnings = serializers.ListField(child=serializers.CharField())


def visiting(method: Callable[..., Any]) -> Callable[..., Any]:
    """Give a handler the visitor, in place of the caller and the fields of `VisitorSerializer`."""

    @wraps(method)
    def handle(
        view: APIView,
        caller: Caller,
        session_id: str | None,
        working_dir: str | None,
        as_agent: str | None,
        **arguments: Any,
    ) -> Any:
        return method(view, access.visitor_for(caller, session_id, working_dir, as_agent), **arguments)

    return handle
