from typing import Any

from rest_framework import serializers

from core import limits
from core.api import Serializer, endpoint
from core.fields import NameField
from core.text import validate_line
from threads import access, actions, queries
from threads.access import Visitor
from threads.api.common import LineField, ThreadsView, VisitorSerializer, visiting

MOST_SKILLS = 32


class CardSerializer(Serializer):
    name = serializers.CharField()
    session_id = serializers.CharField(
        source="owner.session_id", allow_null=True, help_text="Of the agent that speaks under this name."
    )
    description = serializers.CharField()
    version = serializers.CharField()
    skills = serializers.ListField(child=serializers.CharField())
    state = serializers.CharField(help_text="That agent's state, or `held` while nobody has the name.")
    alias = serializers.BooleanField(source="is_alias")


class RegisterSerializer(VisitorSerializer):
    name = NameField(default=None)
    description = LineField(default=None, allow_blank=True)
    version = serializers.CharField(
        default=None, allow_blank=True, max_length=limits.NAME_CHARACTERS, validators=[validate_line]
    )
    skills = serializers.ListField(child=NameField(), default=None, max_length=MOST_SKILLS)


class RegisteredSerializer(Serializer):
    agent = CardSerializer()


class CardQuerySerializer(VisitorSerializer):
    thread = LineField(default=None, help_text="Only this thread's members.")


class CardListSerializer(Serializer):
    agents = CardSerializer(many=True)
    you = serializers.CharField(allow_null=True, help_text="The caller's name.")


class Cards(ThreadsView):
    @endpoint(CardQuerySerializer(), CardListSerializer())
    @visiting
    def get(self, visitor: Visitor, thread: str | None) -> Any:
        """The agents that use threads in this repository."""
        if thread:
            cards = [member.card for member in access.thread_for(visitor, thread).members]
        else:
            cards = queries.cards_in(visitor.repository if visitor.place else None)
        return {"agents": cards, "you": visitor.card}

    @endpoint(RegisterSerializer(), RegisteredSerializer())
    @visiting
    def post(self, visitor: Visitor, **changes: Any) -> Any:
        """Fill in the caller's card. What is left out stays as it is."""
        return {"agent": actions.register(visitor.require_card(), **changes)}
