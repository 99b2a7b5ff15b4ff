"""What two servers say to each other. Neither trusts the other, so each validates what it is sent."""

from typing import Any

from django.db import models
from rest_framework import serializers

from agents.models import State
from boards.models import Confirmation
from coral_board.text import printable
from core import limits
from core.api import Serializer
from core.fields import IdField

HOLD_SECONDS = 15
MOST_NOTICES = 20
MOST_CONFIRMATIONS = 100
LARGEST_ROOM = 20_000
TICKET_CHARACTERS = 20_000


class Manner(models.TextChoices):
    """When a notice may be handed over. Each is also the name of the kind that relays it."""

    BETWEEN_TURNS = "remote"
    MID_TURN = "remote_mid_turn"
    ASIDE = "remote_aside"


class OfferedNoticeSerializer(Serializer):
    id = IdField()
    version = IdField()
    manner = serializers.ChoiceField(Manner.choices)
    is_mail = serializers.BooleanField()
    text = serializers.CharField(max_length=limits.BODY_BYTES, trim_whitespace=False)
    by_peer = serializers.BooleanField()
    ticket = serializers.CharField(max_length=TICKET_CHARACTERS)


class OfferSerializer(Serializer):
    digest = serializers.CharField(max_length=64)
    notices = serializers.ListField(child=OfferedNoticeSerializer(), max_length=MOST_NOTICES)


class ConfirmationSerializer(Serializer):
    event = serializers.ChoiceField(Confirmation.Event.choices)
    ticket = serializers.CharField(max_length=TICKET_CHARACTERS, allow_blank=True)


class LineField(serializers.CharField):
    """It is shown among Coral's own lines, so it must not be able to start one."""

    def __init__(self, length: int) -> None:
        super().__init__(max_length=length, default="", allow_blank=True)

    def to_internal_value(self, data: Any) -> str:
        return " ".join(printable(super().to_internal_value(data)).split())


class ReportSerializer(Serializer):
    state = serializers.ChoiceField(State.choices)
    evidence = LineField(200)
    agent_type = serializers.SlugField(
        max_length=50, default="", allow_blank=True, help_text="Empty if its home server cannot wake it."
    )
    status_line = LineField(limits.TITLE_CHARACTERS)
    goal = LineField(limits.TITLE_CHARACTERS)
    held_reason = LineField(200)
    held_needs_a_person = serializers.BooleanField(default=False)
    seconds_since_hook = serializers.IntegerField(default=None, allow_null=True, min_value=0, max_value=2**30)
    resumes_at = serializers.DateTimeField(default=None, allow_null=True)
    confirmations = serializers.ListField(
        child=ConfirmationSerializer(), default=list, max_length=MOST_CONFIRMATIONS
    )
