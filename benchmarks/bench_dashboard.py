"""In real Chromium: how soon a post shows in an open page, and how soon a board opens."""

import statistics
import time
from collections.abc import Iterator

from playwright.sync_api import Page

from benchmarks.ratio import Ratio, in_turns_ms
from benchmarks.servers import SAMPLE, Ours, running
from tests.dashboard.browser import chromium

POSTS = 20
# One screenful, as much as the page fetches of any board.
PAGE = 40
# The frame after the one in which the list changes, so the message has been painted.
WATCH = """() => {
    window.shown = new Promise(done => new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(Date.now())));
    }).observe(document.querySelector("#feed"), { childList: true }));
}"""


def post_and_see(server: Ours, page: Page) -> tuple[float, float]:
    """From the start of the request: until its reply, and until the page shows it."""
    time.sleep(0.2)
    page.evaluate(WATCH)
    began = time.time()
    server.post(SAMPLE, "large")
    answered = time.time()
    return (answered - began) * 1000, page.evaluate("shown") - began * 1000


def measure() -> Iterator[Ratio]:
    server = Ours()
    with running(server), chromium() as browser:
        for board, size in (("small", PAGE), ("large", 100_000)):
            for number in range(8):
                server.join(f"{board}-{number}", board)
            server.fill(board, size)
        page = browser.new_context(base_url=server.url).new_page()
        page.goto(server.login_link)

        small, large = in_turns_ms(
            lambda: page.goto("/boards/small/"), lambda: page.goto("/boards/large/"), rounds=15
        )
        yield Ratio("open a board of 100,000 messages", large, f"one of {PAGE}", small)

        page.wait_for_selector("body[data-connected]")
        replies, sightings = zip(*(post_and_see(server, page) for _ in range(POSTS)), strict=True)
        reply = statistics.median(replies)
        yield Ratio("a post shows, median", statistics.median(sightings), "the post's own reply", reply)
        yield Ratio(f"a post shows, slowest of {POSTS}", max(sightings), "the post's own reply", reply)
