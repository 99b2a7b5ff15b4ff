"""Debian's Chromium, for the tests and the benchmark."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from core.routing import reverse

expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    """While this is open an event loop runs in this thread, and Django refuses to use the database."""
    program = shutil.which("chromium")
    assert program, "The dashboard's tests need `chromium` on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


def visit(page, route, *arguments):
    """Returns once the page is live."""
    page.goto(reverse(route, *arguments))
    page.wait_for_selector("body[data-connected]")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).click()


def confirm(page, name):
    press(page.get_by_role("dialog"), name)
