import subprocess
from urllib.parse import quote

import psutil
import pytest

from agents.models import Agent
from coral_board.processes import fingerprint
from core.http import ON_SENT
from tests.support.members import Member


class Peer:
    """An agent in a folder, and the thread routes as it calls them."""

    def __init__(self, member, folder, alias=None):
        self.member, self.folder, self.alias = member, folder, alias

    def speaking_as(self, alias):
        return Peer(self.member, self.folder, alias)

    def at(self, folder):
        return Peer(self.member, folder, self.alias)

    def call(self, method, route="", /, **arguments):
        alias = {"as_agent": self.alias} if self.alias else {}
        api = self.member.api
        reply = api.call(
            method, f"threads/{route}".rstrip("/"), working_dir=str(self.folder), **alias, **arguments
        )
        if on_sent := api.response.wsgi_request.META.get(ON_SENT):
            on_sent.callback()
        return reply

    def on(self, thread, method, route, /, **arguments):
        return self.call(method, f"{quote(thread, safe='')}/{route}", **arguments)

    def start(self, subject="", *members, **options):
        return self.call("POST", subject=subject, members=members, **options)["thread"]["id"]

    def threads(self, **query):
        return [thread["id"] for thread in self.call("GET", **query)["threads"]]

    def join(self, thread, **options):
        return self.on(thread, "POST", "join", **options)

    def post(self, thread, subject, **options):
        return self.on(thread, "POST", "messages", subject=subject, **options).get("message_id")

    def members(self, thread):
        return self.on(thread, "GET", "members")["members"]

    def inbox(self, **query):
        return [message["subject"] for message in self.call("GET", "inbox", **query)["messages"]]

    def ack(self, *ids, **options):
        return self.call("POST", "ack", message_ids=ids, **options)

    def register(self, name, **fields):
        return self.call("POST", "agents", name=name, **fields)

    def die(self):
        Agent.objects.filter(pk=self.member.pk).update(holder="1:0")


@pytest.fixture
def git(tmp_path):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        environ = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin:/usr/local/bin"}
        subprocess.run(["git", *identity, *arguments], env=environ, check=True, capture_output=True)

    return git


@pytest.fixture
def repo(tmp_path, git):
    git("init", tmp_path / "repo")
    return (tmp_path / "repo").resolve()


@pytest.fixture
def peer(db, repo):
    """Makes an agent with no terminal, as if it had been started with CORAL_AGENT=name."""

    def peer(name, folder=repo):
        member, process = Member(Agent.Origin.LOCAL), fingerprint(psutil.Process())
        member.session_id = name
        Agent.objects.filter(pk=member.pk).update(session_id=name, holder=process, working_dir=folder)
        return Peer(member, folder)

    return peer


@pytest.fixture
def teammate(join, repo):
    """Makes a launched agent with a role on a board."""

    def teammate(role, board="team", **options):
        member = join(role, board, **options)
        Agent.objects.filter(pk=member.pk).update(working_dir=repo)
        return Peer(member, repo)

    return teammate


@pytest.fixture
def alice(peer):
    return peer("alice")


@pytest.fixture
def bob(peer):
    return peer("bob")


@pytest.fixture
def carol(peer):
    return peer("carol")
