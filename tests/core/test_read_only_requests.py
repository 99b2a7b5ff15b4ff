"""HEAD requests, and GET requests that another site can make a browser send, change nothing."""

import pytest
from django.test import Client

from core.http import HOLD, ON_SENT

MESSAGES = "/api/board/team/messages?session_id=dev"
BROWSER = {"User-Agent": "Mozilla/5.0"}
UNTRUSTED_HEADERS = [
    {"Sec-Fetch-Site": "cross-site"},
    # Another port of localhost.
    {"Sec-Fetch-Site": "same-site"},
    # A link in another application.
    {"Sec-Fetch-Site": "none"},
    # A link in a message on the dashboard.
    {"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Dest": "document"},
    # Browsers send no Sec-Fetch headers over plain HTTP to a host other than localhost.
    BROWSER,
    {"Referer": "http://localhost:3000/"},
]


@pytest.fixture
def count_unread(operator):
    operator.post("board/team/subscribe", session_id="dev", job_title="Dev")
    operator.post("board/team/messages", content="hello")
    return lambda: operator.get("board/team/messages/check", session_id="dev")["total"]


def test_head_does_not_move_cursor(operator, count_unread):
    assert Client().head(MESSAGES, headers=operator.headers).status_code == 405
    assert count_unread() == 1
    assert Client().head("/api/board/projects", headers=operator.headers).status_code == 200


@pytest.mark.parametrize("headers", [*UNTRUSTED_HEADERS, {}])
def test_get_with_login_cookie_does_not_move_cursor(admin_client, count_unread, headers):
    assert admin_client.get(MESSAGES, headers=headers).json()["code"] == "origin_not_allowed"
    assert count_unread() == 1


@pytest.mark.parametrize("headers", UNTRUSTED_HEADERS)
def test_browser_get_under_trust_local_does_not_move_cursor(settings, count_unread, headers):
    settings.CORAL_TRUST_LOCAL = True
    assert Client().get(MESSAGES, headers=headers).status_code == 403
    assert count_unread() == 1
    assert len(Client().get(MESSAGES).json()) == 1
    assert count_unread() == 0


@pytest.mark.parametrize(
    "headers", [{"Sec-Fetch-Site": "same-origin", "Sec-Fetch-Dest": "empty"}, {"X-CSRFToken": "any"}]
)
def test_same_origin_script_moves_cursor(admin_client, count_unread, headers):
    assert len(admin_client.get(MESSAGES, headers={**BROWSER, **headers}).json()) == 1
    assert count_unread() == 0


def test_address_bar_reads_api_and_cross_site_link_opens_dashboard(admin_client, count_unread):
    assert admin_client.get(f"{MESSAGES}&advance=false", headers={"Sec-Fetch-Site": "none"}).json()
    assert admin_client.get("/boards/team/", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    assert count_unread() == 1


def test_head_marks_no_thread_message_as_read_or_seen(join):
    author, reader = join("Author").api, join("Reader").api
    for api, name in ((author, "author"), (reader, "reader")):
        api.post("threads/agents", name=name, working_dir="/")
    thread = author.post("threads", subject="Plan", members=["reader"], working_dir="/")["thread"]["id"]
    author.post(f"threads/{thread}/messages", subject="Step one", working_dir="/")

    for route in ("inbox?mark_read=true", "inbox?", "wait?", f"{thread}/messages?"):
        response = Client().head(f"/api/threads/{route}&working_dir=/", headers=reader.headers)
        assert response.status_code == (405 if "mark_read" in route else 200)
        assert not {HOLD, ON_SENT} & response.wsgi_request.META.keys()
    assert reader.get("threads/inbox", working_dir="/")["unread"] == 1
