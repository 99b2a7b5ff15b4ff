"""The routes of the server that has the agent."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from rest_framework import serializers
from rest_framework.views import APIView

from agents.auth import OPERATOR_OR_AGENT
from agents.callers import Caller
from boards.api.common import SessionSerializer
from boards.api.messages import HistoryQuerySerializer
from boards.remotes import proxy, queries
from boards.remotes.actions import home
from core.api import OK, Serializer, endpoint
from core.fields import NameField

ORIGIN = r"^https?://([A-Za-z0-9_][A-Za-z0-9_.-]*|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?/?\Z"
NOT_AN_ORIGIN = "Write it like http://buildbox:8420, with no path or password."


class RegistrationSerializer(SessionSerializer):
    remote_server = serializers.RegexField(ORIGIN, max_length=500, error_messages={"invalid": NOT_AN_ORIGIN})
    project = NameField()
    job_title = NameField()
    token = serializers.RegexField(
        r"^[!-~]+\Z", max_length=200, help_text="The agent's token on that server."
    )

    def validate_remote_server(self, url: str) -> str:
        try:
            parts = urlsplit(url)
            host, _ = parts.hostname or "", parts.port
        except ValueError:
            raise serializers.ValidationError(NOT_AN_ORIGIN) from None
        with suppress(ValueError):
            if ip_address(host).is_link_local:
                raise serializers.ValidationError("A link-local address cannot be a remote server.")
        return url.lower().rstrip("/")


class RemoteSerializer(Serializer):
    session_id = serializers.CharField(source="agent.session_id")
    remote_server = serializers.CharField()
    server = serializers.CharField(help_text="Its name in the proxy routes.")
    project = serializers.CharField()
    job_title = serializers.CharField()
    created_at = serializers.DateTimeField()
    problem = serializers.CharField(help_text="Why the latest contact failed, or empty.")
    ended_at = serializers.DateTimeField(allow_null=True)


class Remotes(APIView):
    admits = OPERATOR_OR_AGENT
    admits_guests = False

    @endpoint(gives=RemoteSerializer(many=True))
    def get(self, caller: Caller) -> Any:
        """Our agents' subscriptions on other servers. An agent sees only its own."""
        remotes = queries.remote_subscriptions()
        return remotes.filter(agent=caller.agent) if caller.agent else remotes

    @endpoint(RegistrationSerializer(), RemoteSerializer())
    def post(self, caller: Caller, session_id: str | None, **registration: str) -> Any:
        """Have this server wake an agent for the board that it has joined on another."""
        return home.register(caller.acting_for(session_id), **registration)

    @endpoint(SessionSerializer())
    def delete(self, caller: Caller, session_id: str | None) -> Any:
        """Stop following an agent's remote board."""
        home.unregister(caller.acting_for(session_id))
        return OK


class ProxiedProjects(APIView):
    @endpoint(gives=proxy.RemoteProjectSerializer(many=True))
    def get(self, caller: Caller, server: str) -> Any:
        """The boards that our agents are on at a registered server, named as HOST:PORT."""
        return proxy.projects(server)


class ProxiedHistory(APIView):
    @endpoint(HistoryQuerySerializer(), proxy.RemoteHistorySerializer())
    def get(self, caller: Caller, server: str, project: str, **query: Any) -> Any:
        """A page of a remote board's messages. No cursor moves."""
        return proxy.messages(server, project, **query)


class ProxiedSubscribers(APIView):
    @endpoint(gives=proxy.RemoteSubscriberSerializer(many=True))
    def get(self, caller: Caller, server: str, project: str) -> Any:
        """Who is on a remote board."""
        return proxy.subscribers(server, project)
