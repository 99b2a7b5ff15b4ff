import pytest
from playwright.sync_api import expect

from tests.dashboard.browser import visit
from tests.support.waiting import until

# A client that never pings.
OPEN_SOCKET = """() => new Promise((resolve) => {
  window.socket = new WebSocket(`ws://${location.host}/live`);
  window.receivedFrames = [];
  socket.onmessage = ({ data }) => receivedFrames.push(data);
  socket.onopen = () => resolve();
})"""


@pytest.mark.also_scaled
def test_rotation_revokes_sessions_websockets_and_login_links(page, coral):
    page.expected_errors += ["401", "WebSocket"]
    unused_link = coral.coral("open", "--print").stdout.strip()
    visit(page, "home")
    silent_page = page.context.new_page()
    silent_page.goto("/admin/")
    silent_page.evaluate(OPEN_SOCKET)

    coral.coral("token")
    assert page.request.get("/api/sessions/live").status == 200

    coral.coral("token", "--rotate")
    silent_page.evaluate("receivedFrames = []")
    coral.cli("dev", "join", "secret-board", "--as", "Dev")
    expect(page.get_by_text("coral open", exact=True)).to_be_visible()
    expect(page.locator("#sidebar")).to_have_count(0)
    for path in ("/", "/admin/", "/api/sessions/live", unused_link):
        assert page.request.get(path).status == 401, path
    until(lambda: silent_page.evaluate("socket.readyState === WebSocket.CLOSED"))
    assert silent_page.evaluate("receivedFrames") == []

    page.goto(coral.coral("open", "--print").stdout.strip())
    page.wait_for_selector("body[data-connected]")
