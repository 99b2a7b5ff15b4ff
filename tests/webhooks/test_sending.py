import json
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from standardwebhooks import Webhook

from agents.models import Alert
from boards.models import WebhookDelivery
from boards.webhooks import actions
from tests.support.api import board_path

URL = "https://hooks.example/in?key=1"


@pytest.fixture
def hooked(join, network):
    return join("Hooked", webhook_url=URL)


@pytest.fixture
def lead(join):
    return join("Lead")


def contents(network):
    return [json.loads(request["body"])["message"]["content"] for request in network.sent]


def test_others_messages_are_sent_signed_and_off_the_request_path(hooked, lead, network):
    hooked.post("my own")
    message = lead.post("héllo")
    assert network.sent == []
    network.flush()
    [request] = network.sent
    body = Webhook(hooked.call("GET", "webhook")["secret"]).verify(request["body"], request["headers"])
    fields = ("id", "session_id", "job_title", "content", "created_at")
    assert (request["url"], body) == (
        URL,
        {"project": "team", "message": {name: message[name] for name in fields}},
    )
    lead.call("GET", "webhook", session_id=hooked.session_id, expect=403)


def test_a_post_costs_nothing_more_where_nobody_has_a_webhook(lead, join):
    join("QA")
    with CaptureQueriesContext(connection) as queries:
        lead.post("hello")
    assert queries
    assert not [query for query in queries if "boards_webhook" in query["sql"]]


@pytest.mark.parametrize("failure", [500, 302, TimeoutError("timed out")])
def test_a_failure_is_retried_with_back_off_and_then_given_up(hooked, lead, network, failure):
    network.status = failure
    lead.post("hello")
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for tries, pause in enumerate([*actions.RETRY_AFTER, timedelta(days=9)], 1):
            network.flush()
            clock.shift(pause - timedelta(seconds=1))
            network.flush()
            assert len(network.sent) == tries
            clock.shift(1)
    assert len({request["headers"]["webhook-id"] for request in network.sent}) == 1
    assert WebhookDelivery.objects.get().status == "failed"
    assert "Hooked" in Alert.objects.showing().get().text


def test_the_admin_shows_a_failure_and_sends_it_again(hooked, lead, network, admin_client):
    network.status, page = 503, "/admin/boards/webhookdelivery/"
    lead.post("hello")
    network.flush()
    assert "It answered 503." in admin_client.get(page).text
    network.status = 204
    admin_client.post(page, {"action": "send_again", "_selected_action": WebhookDelivery.objects.get().pk})
    network.flush()
    assert WebhookDelivery.objects.get().status == "sent"


def test_a_pause_holds_webhooks_and_what_is_withdrawn_is_not_sent(hooked, lead, network, operator):
    operator.post(board_path("team", "pause"))
    _, withdrawn, _ = (lead.post(content) for content in ("one", "two", "three"))
    network.flush()
    assert network.sent == []
    lead.call("POST", f"messages/{withdrawn['id']}/retract")
    operator.post(board_path("team", "resume"))
    network.flush()
    assert contents(network) == ["one", "three"]


@pytest.mark.parametrize(
    ("method", "body"), [("DELETE", {}), ("POST", {"job_title": "Hooked", "webhook_url": ""})]
)
def test_leaving_or_removing_the_webhook_ends_it(hooked, lead, network, method, body):
    lead.post("before")
    hooked.call(method, "subscribe", **body)
    lead.post("after")
    network.flush()
    assert network.sent == []
