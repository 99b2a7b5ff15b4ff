import pytest
from django.test import Client

from core import heartbeat
from core.http import routable_path
from dashboard.login import login_link
from tests.dashboard.browser import chromium


class Browserless(Client):
    """Paths reach Django as they do behind Coral's server."""

    def generic(self, method, path, *args, **extra):
        path_info = routable_path(path.partition("?")[0]).encode().decode("latin-1")
        return super().generic(method, path, *args, **extra, PATH_INFO=path_info)


@pytest.fixture
def console(db):
    """The dashboard in this process, logged in."""
    heartbeat.mark_terminal_worker()
    client = Browserless()
    client.get(login_link(""))
    return client


@pytest.fixture(scope="module")
def browser():
    """For one module at a time, so that no test of the database in this process runs beside it."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, coral):
    """Logged in to a real server. Any error in its console fails the test, but for `expected_errors`."""
    context = browser.new_context(base_url=coral.url, timezone_id="Asia/Kolkata", locale="en-GB")
    page, errors = context.new_page(), []
    page.expected_errors = []
    page.on("console", lambda line: line.type == "error" and errors.append(line.text))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.goto(coral.login_link)
    yield page
    context.close()
    assert [error for error in errors if not any(part in error for part in page.expected_errors)] == []
