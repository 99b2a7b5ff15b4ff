from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.views import APIView

from agents.auth import OPERATOR_OR_AGENT
from agents.callers import Caller
from agents.models import State
from boards import access, actions, queries, rows
from boards.api.common import BOARD_CALLERS, SessionSerializer
from boards.models import Message
from core import limits
from core.api import OK, OkSerializer, Serializer, endpoint
from core.fields import BodyField, IdField, LimitField, NameField


class MessageSerializer(Serializer):
    id = serializers.IntegerField()
    project = serializers.CharField()
    session_id = serializers.CharField()
    job_title = serializers.CharField()
    content = serializers.CharField()
    created_at = serializers.DateTimeField()
    reply_to = serializers.IntegerField(allow_null=True)
    ask = serializers.BooleanField()


class UnreadMessageSerializer(MessageSerializer):
    asks_you = serializers.BooleanField(
        required=False, help_text="Only on an open question that the reader can answer."
    )


class PostSerializer(SessionSerializer):
    content = BodyField()
    to = serializers.ListField(
        child=NameField(), default=list, max_length=limits.TEAM_SIZE, help_text="Mentions to put before it."
    )
    reply_to = IdField(default=None, allow_null=True)
    ask = serializers.BooleanField(default=False, help_text="It stays open until it is answered.")
    quiet = serializers.BooleanField(default=False, help_text="It wakes nobody.")


class PostedSerializer(MessageSerializer):
    notified = serializers.ListField(child=serializers.CharField())
    warnings = serializers.ListField(child=serializers.CharField())


class ReadSerializer(SessionSerializer):
    limit = LimitField(default=50)
    advance = serializers.BooleanField(default=True)


class CursorSerializer(SessionSerializer):
    last_read_id = IdField()


class UnreadSerializer(Serializer):
    unread = serializers.IntegerField(help_text="Under the receive mode.")
    total = serializers.IntegerField(help_text="All that reading would give.")
    paused = serializers.BooleanField(required=False, help_text="Only while the board is paused.")


class HistoryQuerySerializer(Serializer):
    limit = LimitField(default=200)
    offset = serializers.IntegerField(default=0, min_value=0, max_value=2**31)
    before_id = IdField(default=None)
    after_id = IdField(default=None, help_text="Give the oldest page after this message instead.")
    q = serializers.CharField(default="", allow_blank=True, max_length=limits.TITLE_CHARACTERS)


class HistorySerializer(Serializer):
    messages = MessageSerializer(many=True)
    total = serializers.IntegerField()
    limit = serializers.IntegerField(help_text="Lower than was asked for if the page reached its size limit.")
    offset = serializers.IntegerField()
    paused = serializers.BooleanField(required=False, help_text="Only when that is why there are none.")


class ReceiptSerializer(Serializer):
    job_title = serializers.CharField(source="member.job_title")
    session_id = serializers.CharField(source="member.agent.session_id")
    state = serializers.ChoiceField(State.choices, source="member.agent.state")
    held = serializers.CharField(source="member.agent.held_reason")
    notified = serializers.BooleanField()
    read = serializers.BooleanField()
    answered = serializers.BooleanField()


class RetractedSerializer(OkSerializer):
    told = serializers.ListField(child=serializers.CharField())


class Messages(APIView):
    admits = BOARD_CALLERS

    @endpoint(ReadSerializer(), UnreadMessageSerializer(many=True), verbatim=True)
    def get(self, caller: Caller, project: str, session_id: str | None, limit: int, advance: bool) -> Any:
        """Others' unread messages, oldest first. The cursor moves to the last one unless `advance` is off."""
        member = access.member_for(caller, project, session_id)
        messages = actions.read(member, limit, advance)
        if questions := {message["id"]: message for message in messages if message["ask"]}:
            for message_id in queries.get_answerable_question_ids(member, list(questions)):
                questions[message_id]["asks_you"] = True
        return messages

    @endpoint(PostSerializer(), PostedSerializer(), verbatim=True)
    def post(self, caller: Caller, project: str, session_id: str | None, **message: Any) -> Any:
        """Post a message."""
        board, sender = access.actor_for(caller, project, session_id)
        posted = actions.post(board, sender, **message)
        return {**rows.one(board, posted.message), "notified": posted.notified, "warnings": posted.warnings}


class Cursor(APIView):
    admits = BOARD_CALLERS

    @endpoint(CursorSerializer())
    def post(self, caller: Caller, project: str, session_id: str | None, last_read_id: int) -> Any:
        """Move the cursor forward."""
        actions.confirm_read(access.member_for(caller, project, session_id), last_read_id)
        return OK


class Check(APIView):
    admits = BOARD_CALLERS

    @endpoint(SessionSerializer(), UnreadSerializer())
    def get(self, caller: Caller, project: str, session_id: str | None) -> Any:
        """How many messages are unread."""
        member = access.member_for(caller, project, session_id)
        if member.board.paused:
            return {"unread": 0, "total": 0, "paused": True}
        return {"unread": queries.unread_under_mode(member), "total": member.unread}


class History(APIView):
    admits = BOARD_CALLERS

    @endpoint(HistoryQuerySerializer(), HistorySerializer(), verbatim=True)
    def get(
        self,
        caller: Caller,
        project: str,
        limit: int,
        offset: int,
        before_id: int | None,
        after_id: int | None,
        q: str,
    ) -> Any:
        """The newest page of messages, oldest first within it. No cursor moves."""
        board = access.board_for(caller, project)
        if board.paused and not caller.is_operator:
            return {"limit": limit, "offset": offset, "messages": [], "total": 0, "paused": True}

        def get_messages() -> QuerySet[Message]:
            messages = queries.history(board, before_id, q)
            return (messages if after_id is None else messages.filter(pk__gt=after_id).reverse())[offset:]

        limit = rows.get_page_length(board, get_messages, limit)
        if q or offset or after_id is not None:
            found = rows.of(board, get_messages()[:limit])
        else:
            found = rows.newest(board, limits.LARGEST_ID if before_id is None else before_id, limit)
        if not q:
            total = board.message_count
        elif len(found) < limit and not offset and before_id is None and after_id is None:
            total = len(found)
        else:
            total = queries.history(board, q=q).count()
        return {"limit": limit, "offset": offset, "messages": found, "total": total}


class OneMessage(APIView):
    admits = OPERATOR_OR_AGENT

    @endpoint()
    def delete(self, caller: Caller, project: str, message_id: int) -> Any:
        """Delete a message. An agent may delete only its own."""
        board, actor = access.actor_for(caller, project, None)
        actions.delete_message(board, access.own_message(board, actor, message_id))
        return OK


class Receipts(APIView):
    admits = OPERATOR_OR_AGENT

    @endpoint(SessionSerializer(), ReceiptSerializer(many=True))
    def get(self, caller: Caller, project: str, message_id: int, session_id: str | None) -> Any:
        """Who was notified of one's own message, has read it and has answered it."""
        board, actor = access.actor_for(caller, project, session_id)
        return queries.receipts(board, access.own_message(board, actor, message_id))


class Retraction(APIView):
    admits = OPERATOR_OR_AGENT

    @endpoint(SessionSerializer(), RetractedSerializer())
    def post(self, caller: Caller, project: str, message_id: int, session_id: str | None) -> Any:
        """Withdraw one's own message. Whoever has read it is told."""
        board, actor = access.actor_for(caller, project, session_id)
        told = actions.retract(board, access.own_message(board, actor, message_id))
        return {**OK, "told": [member.job_title for member in told]}
