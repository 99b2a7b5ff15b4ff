import pytest
from django.core.cache import caches
from filelock import FileLock

from agents import credentials
from agents.models import Agent, Credential
from boards.actions import create_board
from boards.models import Guest
from boards.remotes.actions.invites import create_invite
from tests.support.api import InProcessApi
from tests.support.forking import Fork, execute
from tests.support.members import Member
from tests.support.server import Coral, migrated_database
from tests.support.services import SERVICES


@pytest.fixture(autouse=True)
def _fresh_cache():
    for cache in caches.all():
        cache.clear()


@pytest.fixture(autouse=True)
def _no_webhook_leaves_this_process(monkeypatch):
    monkeypatch.setattr("boards.webhooks.guard.resolve", lambda host: [])


@pytest.fixture
def operator(db):
    """The REST API in this process, with the operator's key."""
    return InProcessApi(credentials.issue(Credential.Kind.OPERATOR))


@pytest.fixture
def join(db):
    """Makes an idle agent with no terminal, subscribed under a role."""

    def join(role, board="team", origin=Agent.Origin.LAUNCHED, **options):
        member = Member(origin)
        if origin == Agent.Origin.REMOTE:
            Guest.objects.create(agent=member.agent, invite=create_invite(create_board(board))[0])
        member.join(board, role, **options)
        return member

    return join


@pytest.fixture(scope="session")
def database(tmp_path_factory, worker_id):
    """The first of xdist's processes to ask makes it for all."""
    shared = tmp_path_factory.getbasetemp()
    note = (shared if worker_id == "master" else shared.parent) / "migrated"
    with FileLock(note.with_suffix(".lock")):
        if not note.exists():
            note.write_text(str(migrated_database(tmp_path_factory.mktemp("database"))))
    return note.read_text()


@pytest.fixture
def make_coral(database, request):
    """Makes servers that are not started yet. A traceback in the log of one fails the test."""
    made, spawn = [], execute if request.node.get_closest_marker("unforked") else Fork

    def make(migrated=True, **options):
        made.append(Coral(database if migrated else None, spawn=spawn, **options))
        return made[-1]

    yield make
    logs = [coral.log for coral in made if not coral.expects_tracebacks]
    for coral in made:
        coral.close()
    assert not any("Traceback" in log for log in logs), "\n".join(logs)


@pytest.fixture
def coral(make_coral):
    """A running server."""
    return make_coral().start()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if {"make_coral", "bench_for"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    config.hook.pytest_deselected(items=[item for item in items if not _suits_this_run(item)])
    items[:] = filter(_suits_this_run, items)
    yield
    # The longest first, so that no core idles at the end.
    items.sort(key=lambda item: [not item.get_closest_marker(name) for name in ("timeout", "slow")])


def _suits_this_run(item):
    if not SERVICES:
        return not item.get_closest_marker("scaled")
    if "make_coral" in item.fixturenames:
        # A scaled-out server is three processes, so only tests that lean on the database or broker get one.
        return bool(item.get_closest_marker("scaled") or item.get_closest_marker("also_scaled"))
    if item.nodeid.startswith("tests/upgrade/"):
        # The dump of the released database is in SQLite's dialect.
        return False
    # These are about the CLIs, so a second run would show nothing new.
    return not (item.nodeid.startswith("tests/vendors/") or item.get_closest_marker("real_cli"))
