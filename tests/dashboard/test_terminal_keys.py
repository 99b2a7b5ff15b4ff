"""The Terminal view's keys, through its HTTP routes on the real CLIs, and in Chromium."""

import html
import re

import pytest
import requests
from django.utils.html import strip_tags
from playwright.sync_api import expect

from core.routing import reverse
from tests.dashboard.browser import press, visit
from tests.lab.lab import REAL_CLIS
from tests.support.waiting import until

FIRST_OPTION = re.compile(r"[❯›●] 1\. ")
SELECT_TERMINAL_TEXT = "getSelection().selectAllChildren(document.querySelector('#pane'))"


class TerminalClient:
    def __init__(self, coral):
        self.url, self.session = coral.url, requests.Session()
        self.session.trust_env = False
        page = self.session.get(coral.login_link).text
        self.session.headers["X-CSRFToken"] = re.search(r'name="csrf-token" content="(\w+)"', page)[1]

    def read_screen(self):
        """Return the text and the digest."""
        pane = self.session.get(self.url + reverse("pane", 1)).text
        return html.unescape(strip_tags(pane)), re.search(r'data-digest="(\w*)"', pane)[1]

    def wait_for_text(self, text):
        """Return the digest of a screen that contains `text`."""
        until(lambda: text in self.read_screen()[0], 60, lambda: self.read_screen()[0])
        return self.read_screen()[1]

    def send(self, screen_digest, **fields):
        data = {"screen_digest": screen_digest, **fields}
        return self.session.post(self.url + reverse("send-keys", 1), data).json()

    def send_to_current_screen(self, **fields):
        """Retry while the CLI redraws, as the operator would. Return the error code, or None."""

        def try_to_send():
            reply = self.send(self.read_screen()[1], **fields)
            return reply.get("code") != "screen_changed" and reply

        return until(try_to_send, 30, lambda: self.read_screen()[0]).get("code")


@pytest.mark.real_cli
@pytest.mark.parametrize("cli", REAL_CLIS)
def test_keys_apply_only_to_the_displayed_screen(coral, cli):
    [agent] = coral.launch("Dev", agent_type=cli)
    terminal = TerminalClient(coral)

    def count_model_calls():
        """The second call carries the command's result, so it follows the approval."""
        return len(coral.lab.model_calls("[[run touch approved]]"))

    idle_digest = terminal.read_screen()[1]
    assert terminal.send_to_current_screen(text="go [[run touch approved]]", key="Enter") is None
    agent.wait_for("at_prompt", 60)
    terminal.wait_for_text("2. ")
    for fields in ({"key": "Enter"}, {"key": "1"}, {"key": "Escape"}, {"text": "yes", "key": "Enter"}):
        assert terminal.send(idle_digest, **fields)["code"] == "screen_changed"

    # Claude Code opens an input box under its dialog, and queues the text as a message.
    expected_code = None if cli == "claude" else "text_not_accepted"
    assert terminal.send_to_current_screen(text="no", key="Enter") == expected_code
    until(lambda: FIRST_OPTION.search(terminal.read_screen()[0]), 30, agent.explain)
    agent.wait_for("at_prompt")
    assert count_model_calls() == 1

    def try_to_approve():
        """A new dialog ignores keys for a moment."""
        text, digest = terminal.read_screen()
        if FIRST_OPTION.search(text):
            terminal.send(digest, key="Enter")
        return count_model_calls() > 1

    until(try_to_approve, 60, agent.explain)
    agent.wait_for("idle", 60)

    assert terminal.send_to_current_screen(text="go [[ask]]", key="Enter") is None
    terminal.wait_for_text("Blue")
    code = terminal.send_to_current_screen(text="chartreuse", key="Enter")
    # Codex takes the text as a note, and Enter would choose the selected option.
    assert code == ("text_not_accepted" if cli == "codex" else None)
    if code:
        assert terminal.send_to_current_screen(key="Enter") is None
    until(lambda: coral.lab.model_calls("chartreuse"), 60, agent.explain)
    agent.wait_for("idle", 60)

    assert terminal.send_to_current_screen(text="go [[sleep 300]]", key="Enter") is None
    until(lambda: coral.lab.model_calls("[[sleep 300]]"), 60, agent.explain)
    agent.wait_for("working")
    working_digest = terminal.wait_for_text("esc to ")
    initial_text = terminal.read_screen()[0]
    until(lambda: terminal.read_screen()[0] != initial_text)
    assert "code" not in terminal.send(working_digest, key="BSpace")
    assert "code" not in terminal.send(idle_digest, key="Escape")
    agent.wait_for("idle", 60)


def test_paused_or_scrolled_view_cannot_approve_an_unseen_dialog(page, coral):
    page.expected_errors.append("409")
    [agent] = coral.launch("Dev")
    page.set_viewport_size({"width": 1280, "height": 400})
    visit(page, "agent", 1)
    terminal, errors = page.get_by_role("region", name="Terminal"), page.locator(".toast.error")
    agent.prompt("[[run touch first]] [[run touch second]]")
    expect(terminal).to_contain_text(re.compile(r"Run this command\?.*touch first", re.DOTALL))

    page.get_by_label("Text to send").fill("no")
    press(page, "Send")
    expect(errors.last).to_contain_text("Enter was not pressed")
    expect(page.get_by_label("Text to send")).to_have_value("no")
    expect(page.locator(".console [aria-busy]")).to_have_count(0)
    assert not (coral.lab.work / "first").exists()

    page.evaluate(SELECT_TERMINAL_TEXT)
    agent.press("Enter")
    second_dialog = re.compile(r"Run this command\?[^?]*touch second")
    until(lambda: second_dialog.search(agent.screen()))
    expect(page.get_by_text("Paused while text is selected")).to_be_visible()
    expect(terminal).not_to_contain_text(second_dialog)
    press(page, "Enter")
    expect(errors.last).to_contain_text("has changed")
    expect(terminal).to_contain_text(second_dialog)
    assert not (coral.lab.work / "second").exists()
    press(page, "Enter")
    until((coral.lab.work / "second").exists)
    agent.wait_for("idle")

    expect(terminal).to_contain_text("idle ·")
    assert terminal.evaluate("element => element.scrollTop") > 30
    terminal.evaluate("element => element.scrollTop = 0")
    agent.prompt("[[run touch third]]")
    expect(terminal).to_contain_text("permission ·")
    with page.expect_response("**/keys") as response:
        press(page, "Enter")
    assert response.value.json()["code"] == "screen_changed"
    assert not (coral.lab.work / "third").exists()
    expect(page.get_by_role("button", name="Enter", exact=True)).to_be_enabled()
    press(page, "Enter")
    until((coral.lab.work / "third").exists)
