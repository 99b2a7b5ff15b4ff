import re
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from core.routing import reverse
from tests.dashboard.browser import confirm, follow, press, visit
from tests.support.api import board_path

BOARD = "feat/café 100%"


@pytest.fixture
def dev(coral):
    """Calls the board's routes as a subscriber."""

    def call(method, path, **arguments):
        return coral.api.call(method, board_path(BOARD, path), session_id="dev", **arguments)

    call("POST", "subscribe", job_title="Backend Dev")
    return call


def test_posting_with_a_mention_a_reply_and_a_receipt(page, coral, dev):
    visit(page, "board", BOARD)
    box = page.get_by_label("Message", exact=True)
    page.keyboard.press("c")
    page.keyboard.type("Hello @de")
    expect(page.get_by_role("option")).to_have_text(["Backend Dev"])
    page.keyboard.press("Enter")
    page.keyboard.type("one")
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("two")
    page.keyboard.press("Enter")
    expect(page.locator("#m1")).to_contain_text("Not read yet by Backend Dev")
    expect(box).to_have_value("")

    [posted] = dev("GET", "messages")
    assert posted["content"] == "Hello @Backend Dev one\ntwo"
    expect(page.locator("#m1")).to_contain_text("Read by Backend Dev")
    local = datetime.fromisoformat(posted["created_at"]).astimezone(ZoneInfo("Asia/Kolkata"))
    expect(page.locator("#m1 time")).to_contain_text(f"{local:%H:%M}")

    dev("POST", "messages", content="Which **port**?", ask=True)
    expect(page.locator("#m2 strong")).to_have_text("port")
    press(page.locator("#m2"), "Reply")
    box.fill("8420")
    page.reload()
    expect(box).to_have_value("8420")
    press(page, "Post")
    expect(page.locator("#m3 .parent")).to_contain_text("Which")
    expect(page.locator("#m2")).to_contain_text("Answered")
    expect(page.locator("#sidebar a[aria-current] .count")).to_have_text("3")

    page.get_by_label("Search messages").fill("port")
    page.keyboard.press("Enter")
    expect(page.locator(".message")).to_have_count(1)
    follow(page, "Clear search")
    expect(page.locator(".message")).to_have_count(3)


def test_pausing_and_deleting_ask_first(page, coral, dev):
    dev("POST", "messages", content="a mistake")
    visit(page, "board", BOARD)
    press(page, "Pause Reads")
    expect(page.get_by_text("Reads are paused.")).to_be_visible()
    assert coral.api.get(board_path(BOARD, "paused"))["paused"]
    press(page, "Resume Reads")
    expect(page.get_by_text("Reads are paused.")).to_be_hidden()

    press(page, "Delete Message")
    confirm(page, "Go back")
    assert len(coral.messages(BOARD)) == 1
    press(page, "Delete Message")
    confirm(page, "Delete Message")
    expect(page.locator(".message")).to_have_count(0)
    assert coral.messages(BOARD) == []

    def answer_after_a_refresh_has_met_the_deletion(route):
        with page.expect_response(lambda response: response.status == 404):
            reply = route.fetch()
        page.wait_for_timeout(500)
        route.fulfill(response=reply)

    page.expected_errors.append("404")
    page.route("**/delete", answer_after_a_refresh_has_met_the_deletion)
    page.get_by_label("More actions").click()
    press(page, "Delete Project")
    confirm(page, "Delete Project")
    expect(page.get_by_text("Start your first team")).to_be_visible()
    assert coral.api.get("board/projects") == []


def test_updates_disturb_no_typing_selection_or_scrolling(page, coral, dev):
    for number in range(1, 101):
        dev("POST", "messages", content=f"note {number}")
    visit(page, "board", BOARD)
    expect(page.locator("#m100")).to_be_in_viewport()
    expect(page.locator("#m50")).to_have_count(0)
    for oldest in (61, 22):
        page.locator(f"#m{oldest}").scroll_into_view_if_needed()
        expect(page.locator(f"#m{oldest - 21}")).to_have_count(1)
    expect(page.locator(".message")).to_have_count(100)

    page.locator("#m70").scroll_into_view_if_needed()
    page.locator("#m70 .prose").select_text()
    place = page.locator("#m70").bounding_box()["y"]
    dev("POST", "messages", content="news")
    expect(page.locator("#m101")).to_have_count(1)
    assert page.evaluate("getSelection().toString().trim()") == "note 70"
    assert page.locator("#m70").bounding_box()["y"] == pytest.approx(place, abs=1.5)

    page.get_by_label("Message", exact=True).click()
    page.keyboard.type("half a tho")
    dev("POST", "messages", content="more news")
    expect(page.locator("#m102")).to_have_count(1)
    page.keyboard.type("ught")
    expect(page.get_by_label("Message", exact=True)).to_have_value("half a thought")
    press(page, "New messages")
    expect(page.locator("#m102")).to_be_in_viewport()

    page.goto(reverse("board", BOARD) + "?at=30#m30")
    expect(page.locator("#m30")).to_be_in_viewport()


def test_a_lost_connection_shows_and_catches_up(page, coral, dev):
    page.expected_errors += ["ERR_", "WebSocket"]
    dev("POST", "messages", content="before")
    visit(page, "board", BOARD)
    page.get_by_label("Message", exact=True).fill("my draft")
    coral.stop()
    expect(page.get_by_text("Connection lost.")).to_be_visible()
    press(page, "Post")
    expect(page.get_by_text("Coral did not answer")).to_be_visible()

    page.context.set_offline(True)
    coral.start()
    for number in range(60):
        dev("POST", "messages", content=f"meanwhile {number}")
    page.context.set_offline(False)
    expect(page.get_by_text("meanwhile 59")).to_be_visible()
    expect(page.get_by_text("Connection lost.")).to_be_hidden()
    expect(page.get_by_label("Message", exact=True)).to_have_value("my draft")
    page.locator("#m22").scroll_into_view_if_needed()
    expect(page.locator(".message")).to_have_count(61)


def test_a_question_needs_the_operator_until_it_is_answered(page, coral, dev):
    page.clock.install()
    page.context.grant_permissions(["notifications"])
    page.add_init_script("""
        window.shown = [];
        document.hasFocus = () => false;
        window.Notification = class extends Notification {
            constructor(title, options) { super(title, options); shown.push(options.body); }
        };
    """)
    visit(page, "browser-settings")
    page.get_by_label("Desktop notifications").check()
    visit(page, "home")
    expect(page.get_by_text("Nothing needs you.")).to_be_visible()

    dev("POST", "messages", content="@Operator may I drop the table?", ask=True)
    expect(page).to_have_title(re.compile(r"^\(1\) "))
    assert page.evaluate("shown") == ["Backend Dev asks: @Operator may I drop the table?"]
    page.get_by_label("Reply to Backend Dev").fill("No")
    dev("POST", "messages", content="@Operator also, hello")
    expect(page).to_have_title(re.compile(r"^\(2\) "))
    page.keyboard.press("Enter")
    expect(page.locator(".need > .tag")).to_have_text(["Mention"])
    press(page, "Dismiss")
    expect(page.get_by_text("Nothing needs you.")).to_be_visible()
    expect(page).to_have_title("Home · Coral")
    assert (coral.messages(BOARD)[-1]["content"], coral.messages(BOARD)[-1]["reply_to"]) == ("No", 1)

    page.clock.fast_forward("02:00:00")
    expect(page.locator("#latest time").first).to_have_text("2h")


def test_text_stays_text_and_fits_a_phone(page, coral, dev):
    markup = "<img src=x onerror=alert(1)> Promise<User>"
    coral.api.post(board_path(BOARD, "subscribe"), session_id="other", job_title=markup)
    dev(
        "POST", "messages", content=f"@Operator {markup} \x1b[31m\n```\n{'long_line ' * 80}\n```\n{'x' * 300}"
    )
    coral.api.post(board_path(BOARD, "tasks"), title=markup + "y" * 200, body=markup, assigned_to="other")
    page.set_viewport_size({"width": 390, "height": 800})
    screens = [("home",), ("new-team",), ("settings",), ("agent-info", 2), ("agent", 2), ("task", BOARD, 1)]
    for screen in [*screens, *((name, BOARD) for name in ("team", "tasks", "health", "board"))]:
        visit(page, *screen)
        expect(page.locator("img[src=x]")).to_have_count(0)
        frames = page.locator("html, main, .scroll, .feed")
        assert frames.evaluate_all("all => all.every(it => it.scrollWidth <= it.clientWidth)"), screen
    expect(page.locator("#m1")).to_contain_text(markup)

    expect(page.locator("#sidebar")).to_be_hidden()
    press(page, "Menu")
    follow(page, "Threads")
    expect(page.get_by_text("No active threads")).to_be_visible()


def test_the_socket_is_only_for_our_own_logged_in_pages(page, coral):
    cookies = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in page.context.cookies())

    def handshake(**changes):
        upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
        headers = {**upgrade, "Sec-WebSocket-Key": "A" * 22 + "==", "Origin": coral.url, "Cookie": cookies}
        with closing(HTTPConnection("127.0.0.1", coral.port, timeout=20)) as connection:
            connection.request("GET", "/live", headers=headers | changes)
            return connection.getresponse().status

    assert handshake() == 101
    assert handshake(Origin="http://other.example") == 403
    assert handshake(Host="other.example", Origin="http://other.example") == 403
    assert handshake(Cookie="") == 403

    page.expected_errors += ["401", "WebSocket"]
    visit(page, "browser-settings")
    page.get_by_label("Theme").select_option("dark")
    press(page, "Log out")
    expect(page.get_by_text("Log in with a one-time link")).to_be_visible()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    assert handshake() == 403
