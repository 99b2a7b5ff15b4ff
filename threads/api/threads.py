from typing import Any

from rest_framework import serializers

from core import limits
from core.api import Serializer, endpoint
from core.fields import LimitField, NameField
from threads import access, actions, queries
from threads.access import Visitor
from threads.actions.messages import absence_of
from threads.api.common import LineField, ThreadsView, VisitorSerializer, WarningsSerializer, visiting
from threads.models import Thread


class ThreadSerializer(Serializer):
    id = serializers.CharField(source="ref")
    subject = serializers.CharField()
    path = serializers.CharField()
    members = serializers.ListField(source="current_members", child=serializers.CharField())
    creator = serializers.SerializerMethodField()
    active = serializers.BooleanField()
    private = serializers.BooleanField()
    message_count = serializers.IntegerField()
    last_posted_at = serializers.DateTimeField()

    def get_creator(self, thread: Thread) -> str:
        return str(thread.creator or "Operator")


class OneThreadSerializer(WarningsSerializer):
    thread = ThreadSerializer()


class StartSerializer(VisitorSerializer):
    subject = LineField(default="", allow_blank=True)
    path = LineField(default="", allow_blank=True, help_text="A glob, relative to the repository's root.")
    members = serializers.ListField(child=NameField(), default=list, max_length=limits.TEAM_SIZE)
    open = serializers.BooleanField(default=False, help_text="Let others find a thread of two.")


class StartedSerializer(OneThreadSerializer):
    created = serializers.BooleanField(help_text="False if the same thread was there already.")


class ThreadQuerySerializer(VisitorSerializer):
    subject_contains = LineField(default="", allow_blank=True)
    include_archived = serializers.BooleanField(default=False)
    limit = LimitField(default=100)


class ThreadListSerializer(Serializer):
    threads = ThreadSerializer(many=True)
    more = serializers.BooleanField(help_text="Whether `limit` left any out.")
    you = serializers.CharField(allow_null=True, help_text="The caller's name.")


class MemberListSerializer(Serializer):
    members = serializers.ListField(child=serializers.CharField())
    held = serializers.ListField(child=serializers.CharField(), help_text="Those that nobody bears yet.")
    creator = serializers.CharField()
    you = serializers.CharField(allow_null=True, help_text="The caller's name.")


class AddMemberSerializer(VisitorSerializer):
    member = NameField()


def _described(thread: Thread, *warnings: str) -> dict[str, Any]:
    return {"thread": queries.threads().get(pk=thread.pk), "warnings": list(filter(None, warnings))}


class Threads(ThreadsView):
    @endpoint(ThreadQuerySerializer(), ThreadListSerializer())
    @visiting
    def get(self, visitor: Visitor, subject_contains: str, include_archived: bool, limit: int) -> Any:
        """The caller's threads and those that cover its folder; or else, those with a subject."""
        found = visitor.threads if include_archived else visitor.threads.filter(archived_at=None)
        if key := queries.subject_key(subject_contains):
            found = found.filter(key__contains=key)
        elif visitor.card:
            found = queries.discoverable(visitor.card, visitor.require_place(), found)
        threads = list(queries.threads().filter(pk__in=found.values("pk"))[: limit + 1])
        return {"threads": threads[:limit], "more": len(threads) > limit, "you": visitor.card}

    @endpoint(StartSerializer(), StartedSerializer())
    @visiting
    def post(self, visitor: Visitor, subject: str, path: str, members: list[str], open: bool) -> Any:
        """Start a thread with at least two of a subject, a path and members."""
        path = path and visitor.require_place().relative_glob(path)
        thread, created = actions.start(visitor.repository, visitor.card, subject, path, members, open)
        held = [absence_of(member.card) for member in thread.members if member.card.is_held]
        return {**_described(thread, *held), "created": created}


class Join(ThreadsView):
    @endpoint(VisitorSerializer(), OneThreadSerializer())
    @visiting
    def post(self, visitor: Visitor, thread: str) -> Any:
        """Become a member."""
        found = access.thread_for(visitor, thread, joined_first=False)
        actions.join(found, visitor.require_card())
        return _described(found)


class Leave(ThreadsView):
    @endpoint(VisitorSerializer(), OneThreadSerializer())
    @visiting
    def post(self, visitor: Visitor, thread: str) -> Any:
        """Stop being a member. Whoever comes back reads on from where they were."""
        found = access.thread_for(visitor, thread)
        actions.leave(access.membership_in(found, visitor.require_card()))
        return _described(found)


class Archive(ThreadsView):
    @endpoint(VisitorSerializer(), OneThreadSerializer())
    @visiting
    def post(self, visitor: Visitor, thread: str) -> Any:
        """Close the thread to posts. For its creator."""
        actions.archive(found := access.own_thread(visitor, thread))
        return _described(found)

    @endpoint(VisitorSerializer(), OneThreadSerializer())
    @visiting
    def delete(self, visitor: Visitor, thread: str) -> Any:
        """Unarchive the thread. For its creator."""
        actions.unarchive(found := access.own_thread(visitor, thread, active_first=False))
        return _described(found)


class Members(ThreadsView):
    @endpoint(VisitorSerializer(), MemberListSerializer())
    @visiting
    def get(self, visitor: Visitor, thread: str) -> Any:
        """Who is in the thread."""
        found = access.thread_for(visitor, thread)
        cards = [member.card for member in found.members]
        return {
            "members": cards,
            "held": [card for card in cards if card.is_held],
            "creator": found.creator or "Operator",
            "you": visitor.card,
        }

    @endpoint(AddMemberSerializer(), OneThreadSerializer())
    @visiting
    def post(self, visitor: Visitor, thread: str, member: str) -> Any:
        """Add a member, even one that was removed. For the thread's creator."""
        found = access.own_thread(visitor, thread)
        card = actions.card_called(found.repository, member, visitor.card)
        actions.add_member(found, card)
        return _described(found, absence_of(card) if card.is_held else "")


class Member(ThreadsView):
    @endpoint(VisitorSerializer(), OneThreadSerializer())
    @visiting
    def delete(self, visitor: Visitor, thread: str, member: str) -> Any:
        """Remove a member, who cannot then join again. For the thread's creator."""
        found = access.own_thread(visitor, thread)
        actions.remove_member(queries.member_called(found, member))
        return _described(found)
