import math
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from rest_framework import serializers

from agents.outbox.printing import reject_outside_read
from boards.models import Message
from core import limits
from core.api import Serializer, endpoint
from core.fields import BodyField, IdField, LimitField
from core.http import hold, on_sent
from threads import access, actions, queries
from threads.access import Visitor
from threads.api.common import (
    LineField,
    MessageIdField,
    ThreadsView,
    VisitorSerializer,
    WarningsSerializer,
    visiting,
)
from threads.models import Membership

LONGEST_WAIT_SECONDS = 300
LONGEST_SINCE_HOURS = 100 * 365 * 24


class HeadlineSerializer(Serializer):
    id = MessageIdField()
    thread = serializers.CharField(source="log.ref")
    thread_subject = serializers.CharField(source="log.subject")
    seq = serializers.IntegerField()
    subject = serializers.CharField()
    reply_to = MessageIdField(source="reply_to_id", allow_null=True)
    created_at = serializers.DateTimeField()

    def get_fields(self) -> dict[str, Any]:
        # `from` cannot be an attribute's name.
        return {**super().get_fields(), "from": serializers.CharField(source="job_title")}


class ThreadMessageSerializer(HeadlineSerializer):
    body = serializers.CharField(source="content")


class PageSerializer(Serializer):
    messages = HeadlineSerializer(many=True)
    next_cursor = MessageIdField(allow_null=True, help_text="Give it as `cursor` for the next page.")


class InboxSerializer(PageSerializer):
    unread = serializers.IntegerField(help_text="All that are not acked, on this page or not.")
    elsewhere = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        help_text="Other repositories with mail for the caller.",
    )


class WaitedSerializer(InboxSerializer):
    timed_out = serializers.BooleanField()


class ThreadPostSerializer(VisitorSerializer):
    subject = LineField(
        error_messages={
            "max_length": "A subject has at most {max_length} characters. Put the rest in the body."
        }
    )
    body = BodyField(default="", allow_blank=True)
    reply_to = MessageIdField(default=None, allow_null=True)


class ThreadPostedSerializer(WarningsSerializer):
    message_id = MessageIdField(source="message.pk")
    thread = serializers.CharField(source="message.log.ref")
    seq = serializers.IntegerField(source="message.seq")


class PeekSerializer(VisitorSerializer):
    peek = serializers.BooleanField(default=False, help_text="What is returned may still wake the agent.")


class ThreadHistoryQuerySerializer(PeekSerializer):
    limit = LimitField(default=100)
    cursor = MessageIdField(default=None)
    since_hours = serializers.FloatField(default=None, min_value=0, max_value=LONGEST_SINCE_HOURS)

    def validate_since_hours(self, hours: float | None) -> float | None:
        if hours is not None and math.isnan(hours):
            raise serializers.ValidationError("Give a number.")
        return hours


class MailQuerySerializer(PeekSerializer):
    thread = LineField(default=None, help_text="Only this thread's mail.")
    limit = LimitField(default=200)
    cursor = MessageIdField(default=None)


class InboxQuerySerializer(MailQuerySerializer):
    mark_read = serializers.BooleanField(default=False, help_text="Ack the messages that are returned.")


class MailWaitSerializer(MailQuerySerializer):
    timeout_secs = serializers.IntegerField(default=30, min_value=0, max_value=LONGEST_WAIT_SECONDS)


class AckSerializer(VisitorSerializer):
    message_ids = serializers.ListField(child=MessageIdField(), default=list, max_length=limits.PAGE_SIZE)
    thread = LineField(default=None)
    to_seq = IdField(default=None)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        by_position = attrs["to_seq"] is not None
        if bool(attrs["message_ids"]) == by_position or (by_position and not attrs["thread"]):
            raise serializers.ValidationError("Give either message ids, or a thread and to_seq.")
        return attrs


class AckedSerializer(Serializer):
    acked = serializers.IntegerField(help_text="How many this cleared.")
    unread = serializers.IntegerField(help_text="How many are left in the inbox.")


class HeadlinesView(ThreadsView):
    def note_shown(
        self, visitor: Visitor, memberships: Iterable[Membership], messages: list[Message]
    ) -> None:
        """Once the reply is out, these need not wake the agent. What the operator looks at still does."""

        def note() -> None:
            for member in memberships:
                actions.note_seen(member, [m.pk for m in messages if m.log_id == member.thread_id])

        agent = self.request.user.agent  # type: ignore[union-attr]
        is_own_mail = visitor.card and not visitor.card.is_alias
        if messages and agent and not (is_own_mail and agent.reads_outside_conversation):
            on_sent(self.request, note, math.inf)

    def mail(
        self, visitor: Visitor, thread: str | None, limit: int, cursor: int | None, peek: bool
    ) -> dict[str, Any]:
        card = visitor.require_card()
        if thread:
            memberships = [access.membership_in(access.thread_for(visitor, thread), card)]
        else:
            memberships = queries.with_mail(card.pk)
        page = queries.inbox(memberships, limit, cursor)
        self.note_shown(visitor, memberships, [] if peek else page.messages)
        return {**vars(page), "unread": sum(member.unread for member in memberships)}


class Messages(HeadlinesView):
    @endpoint(ThreadHistoryQuerySerializer(), PageSerializer())
    @visiting
    def get(
        self,
        visitor: Visitor,
        thread: str,
        limit: int,
        cursor: int | None,
        since_hours: float | None,
        peek: bool,
    ) -> Any:
        """The newest headlines, oldest first. The next page is older."""
        found, member = access.member_for(visitor, thread)
        since = None if since_hours is None else timezone.now() - timedelta(hours=since_hours)
        page = queries.history(found, limit, cursor, since)
        self.note_shown(visitor, [member] if member and not peek else [], page.messages)
        return page

    @endpoint(ThreadPostSerializer(), ThreadPostedSerializer())
    @visiting
    def post(self, visitor: Visitor, thread: str, subject: str, body: str, reply_to: int | None) -> Any:
        """Post a one-line subject, and a body for those who ask."""
        return actions.post(*access.member_for(visitor, thread), subject, body, reply_to)


class Body(HeadlinesView):
    @endpoint(PeekSerializer(), ThreadMessageSerializer())
    @visiting
    def get(self, visitor: Visitor, message_id: str, peek: bool) -> Any:
        """One message with its body. It stays in the inbox."""
        message, member = access.message_for(visitor, MessageIdField().to_internal_value(message_id))
        self.note_shown(visitor, [member] if member and not peek else [], [message])
        return message


class Inbox(HeadlinesView):
    @endpoint(InboxQuerySerializer(), InboxSerializer())
    @visiting
    def get(self, visitor: Visitor, mark_read: bool, **query: Any) -> Any:
        """The headlines of others' messages that the caller has not acked, oldest first."""
        mail, card = self.mail(visitor, **query), visitor.require_card()
        if mark_read:
            mail["unread"] -= _ack(visitor, [message.pk for message in mail["messages"]])
        if elsewhere := queries.mail_elsewhere(card):
            mail["elsewhere"] = elsewhere
        return mail


class Wait(HeadlinesView):
    @endpoint(MailWaitSerializer(), WaitedSerializer())
    @visiting
    def get(self, visitor: Visitor, timeout_secs: int, **query: Any) -> Any:
        """The inbox, held back while it is empty. It acks nothing."""
        mail = self.mail(visitor, **query)
        if not mail["messages"]:
            hold(self.request, [visitor.require_card().topic], timeout_secs)
        return {**mail, "timed_out": not mail["messages"]}


class Ack(ThreadsView):
    @endpoint(AckSerializer(), AckedSerializer())
    @visiting
    def post(self, visitor: Visitor, message_ids: list[int], thread: str | None, to_seq: int | None) -> Any:
        """Clear single messages from the inbox, or a thread's up to a position."""
        card = visitor.require_card()
        if not card.is_alias:
            reject_outside_read(card.agent)
        if thread and to_seq is not None:
            acked = actions.ack_through(
                access.membership_in(access.thread_for(visitor, thread), card), to_seq
            )
        else:
            acked = _ack(visitor, message_ids)
        return {"acked": acked, "unread": queries.unread_count(card)}


@transaction.atomic
def _ack(visitor: Visitor, message_ids: list[int]) -> int:
    mail = access.mail_by_thread(visitor.require_card(), message_ids)
    return sum(actions.ack(member, ids) for member, ids in mail.items())
