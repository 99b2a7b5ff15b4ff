"""Both ends of a relay in this process, with the test client where the network would be."""

import secrets

import pytest

from agents.models import Agent
from boards.models import RemoteSubscription
from boards.remotes import client, relay
from tests.support.api import InProcessApi, board_path
from tests.support.members import Member

SERVER = "http://buildbox:8420"


class Link:
    """`local` is the agent at home, and `guest` is the same agent on the board's server."""

    def __init__(self, guest_api):
        self.guest_api, self.local = guest_api, Member()
        self.remote = RemoteSubscription(
            agent=self.local.agent, remote_server=SERVER, project="team", job_title="Dev"
        )
        self.remote.token = guest_api.token
        self.remote.save()
        self.follower = relay.Follower(self.remote.pk)
        self.is_down, self.answer, self.on_reply = False, None, None

    @property
    def guest(self):
        return Agent.objects.get(session_id="visitor")

    def call(self, method, path, **arguments):
        return self.guest_api.call(method, board_path("team", path), **arguments)

    def sync(self):
        return self.follower.poll()

    def send(self, remote, method, path, seconds, arguments):
        if self.is_down:
            raise ConnectionRefusedError
        if self.answer and method == "GET":
            return self.answer
        api = InProcessApi(remote.token)
        try:
            api.call(method, path, **{name: value for name, value in arguments.items() if value is not None})
        except AssertionError:
            assert api.response.status_code < 500
        if self.on_reply and method == "GET":
            self.on_reply()
        return api.response.status_code, api.response.content


@pytest.fixture
def lead(join):
    return join("Lead")


@pytest.fixture
def invite(operator, lead):
    return operator.post(board_path("team", "invites"))


@pytest.fixture
def admit(invite):
    """Uses the invite, and returns the API with the new guest's token."""

    def admit(session_id="visitor", role="Dev"):
        token = secrets.token_hex(32)
        InProcessApi(invite["token"]).post(board_path("team", "guests"), session_id=session_id, token=token)
        api = InProcessApi(token)
        api.token, api.member = token, api.post(board_path("team", "subscribe"), job_title=role)
        return api

    return admit


@pytest.fixture
def link(admit, monkeypatch):
    link = Link(admit())
    monkeypatch.setattr(client, "_send", link.send)
    link.sync()
    return link
