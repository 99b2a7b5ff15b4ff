"""No test here opens a connection."""

import click
import pytest

from coral_board.client import Client
from coral_board.commands.membership import join
from coral_board.connection import address
from coral_board.errors import Refused
from coral_board.identity import Identity

BY_HAND = Identity("mine", {"enrolment": {}})


@pytest.fixture(autouse=True)
def _no_requests(monkeypatch):
    monkeypatch.delenv("CODEX_THREAD_ID", raising=False)
    monkeypatch.setattr("requests.Session.request", lambda *_, **__: pytest.fail("A request was made."))


def client_of(identity, server=None):
    client = Client(server)
    client.identity = identity
    return client


def launched(**state):
    return Identity("claude-1", {"token": "t", **state})


@pytest.mark.parametrize(
    "host", ["localhost", "[::1]", "remote-machine", "Desk.local", "192.168.1.20", "100.64.0.1", "[fd00::1]"]
)
def test_a_launched_agent_may_name_a_private_server(host):
    assert client_of(launched(), f"http://{host}:8420").connection.url == f"http://{host}:8420"


@pytest.mark.parametrize(
    "host", ["coral.example", "8.8.8.8", "134744072", "0x08080808", "[::ffff:8.8.8.8]", "com.", "a。example"]
)
def test_only_an_agent_that_is_asked_may_name_any_other(host, monkeypatch):
    url = f"https://{host}"
    assert client_of(BY_HAND, url).connection.url == url
    with pytest.raises(Refused, match="CORAL_URL"):
        client_of(launched(), url).call("GET", "board/projects")
    with pytest.raises(Refused, match="Ask the operator"):
        join.operation(client_of(launched()), project="team", role="Dev", webhook=url)
    monkeypatch.setenv("CODEX_THREAD_ID", "1")
    with pytest.raises(Refused, match="CORAL_URL"):
        client_of(BY_HAND, url).call("GET", "board/projects")


def test_a_server_that_it_has_joined_may_be_named_again():
    url = "https://coral.example"
    assert client_of(launched(server_url=url), url).connection.url == url


def test_an_address_has_one_host():
    with pytest.raises(click.UsageError):
        address("http://coral.example\\@localhost:8420")
