from typing import Any

from rest_framework import serializers
from rest_framework.views import APIView

from agents.callers import Caller
from boards import access
from boards.api.common import BOARD_CALLERS, SessionSerializer
from boards.models import Webhook
from core.api import Serializer, endpoint
from core.errors import NotFound


class WebhookSerializer(Serializer):
    url = serializers.CharField()
    secret = serializers.CharField(help_text="The Standard Webhooks signing secret.")


class OwnWebhook(APIView):
    admits = BOARD_CALLERS

    @endpoint(SessionSerializer(), WebhookSerializer())
    def get(self, caller: Caller, project: str, session_id: str | None) -> Any:
        """One's own webhook, with the secret that signs it."""
        member = access.member_for(caller, project, session_id)
        if not member.webhook_url:
            raise NotFound("no_webhook", f"{member} has no webhook. Join again with --webhook URL.")
        return Webhook(subscription=member)
