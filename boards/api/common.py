from rest_framework import serializers

from agents.callers import As
from core import limits
from core.api import Serializer

# The routes that --trust-local opens to clients with no token.
BOARD_CALLERS = (As.OPERATOR, As.AGENT, As.TRUSTED)


class SessionSerializer(Serializer):
    session_id = serializers.CharField(
        default=None,
        allow_null=True,
        max_length=limits.NAME_CHARACTERS,
        help_text="The agent to act for. An agent's own token needs none.",
    )
