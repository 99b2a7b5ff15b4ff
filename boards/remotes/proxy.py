"""The operator's view of remote boards, through our agents' tokens. Only registered servers are reached.

Each function raises NotFound for what is not registered, and Unavailable when the server does not answer.
"""

from typing import Any

from rest_framework import serializers

from boards.api.boards import ProjectSerializer
from boards.api.messages import HistorySerializer, MessageSerializer
from boards.models import RemoteSubscription
from boards.remotes import client
from boards.remotes.queries import remote_boards
from core.api import Serializer
from core.errors import NotFound, Unavailable
from core.text import fold
from core.thread_pool import BlockingSection

PENDING_CALLS = BlockingSection(8, "remote_unavailable", "requests to remote boards")


class RemoteProjectSerializer(ProjectSerializer):
    project = serializers.CharField()


class RemoteMessageSerializer(MessageSerializer):
    content = serializers.CharField(trim_whitespace=False, allow_blank=True)


class RemoteHistorySerializer(HistorySerializer):
    messages = RemoteMessageSerializer(many=True)


class RemoteSubscriberSerializer(Serializer):
    id = serializers.IntegerField()
    project = serializers.CharField()
    session_id = serializers.CharField()
    job_title = serializers.CharField()
    receive_mode = serializers.CharField()
    last_read_id = serializers.IntegerField()
    subscribed_at = serializers.DateTimeField()
    is_orchestrator = serializers.BooleanField()
    state = serializers.CharField()


def projects(server: str) -> list[dict[str, Any]]:
    gives = RemoteProjectSerializer(many=True)
    return [board for remote in _registered(server) for board in _get(remote, "board/projects", gives)]


def messages(server: str, project: str, **query: Any) -> dict[str, Any]:
    """A page as `messages/all` gives it, for `limit`, `offset`, `before_id` and `q`. Times are datetimes."""
    remote = _registered(server, project)[0]
    return _get(remote, client.on_board(remote, "messages/all"), RemoteHistorySerializer(), **query)


def subscribers(server: str, project: str) -> list[dict[str, Any]]:
    remote = _registered(server, project)[0]
    return _get(remote, client.on_board(remote, "subscribers"), RemoteSubscriberSerializer(many=True))


def _registered(server: str, project: str | None = None) -> list[RemoteSubscription]:
    found = [r for r in remote_boards(server) if project is None or fold(r.project) == fold(project)]
    if not found:
        place = f"'{project}' at {server}" if project else f"a board at {server}"
        raise NotFound("not_registered", f"No agent of this server is on {place}.")
    return found


def _get(remote: RemoteSubscription, path: str, gives: serializers.BaseSerializer[Any], **query: Any) -> Any:
    if remote.problem:
        raise Unavailable("remote_unavailable", remote.problem)
    with PENDING_CALLS.acquire_slot():
        return client.call(remote, "GET", path, gives, **query)
