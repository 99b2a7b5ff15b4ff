"""Pairs of transactions on PostgreSQL, interleaved at each statement that takes a lock. None may deadlock."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from unittest.mock import patch

import psutil
import pytest
from django.db import OperationalError, connection, transaction
from django.test.utils import CaptureQueriesContext

from agents import processes
from agents.actions import enrol, identity, retire
from agents.hooks import take_hook
from agents.models import Agent, State
from agents.vendors import BUILT_IN
from boards import actions as boards
from boards.models import Board
from coral_board.processes import fingerprint
from threads import actions as threads
from threads.models import Card, Membership, Repository, Thread

pytestmark = pytest.mark.scaled

LOCKING_STATEMENT = re.compile(r"^(UPDATE|DELETE|SET CONSTRAINTS)| FOR (NO KEY )?UPDATE")
IS_BLOCKING_ANOTHER_SESSION = (
    "SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid)))"
)
VENDOR = BUILT_IN["scripted"]


def get_agent(name):
    return Agent.objects.current().get(session_id=name)


def get_card(name):
    return Card.objects.get(name=name)


def get_thread(subject):
    return Thread.objects.get(subject=subject)


def post_to_thread(subject, sender_name=None):
    thread = get_thread(subject)
    sender = sender_name and Membership.objects.get(thread=thread, card__name=sender_name)
    threads.post(thread, sender, "Headline")


def call_hook(name, event):
    take_hook(get_agent(name), VENDOR.parse_hook({"hook_event_name": event, "prompt": "Go on"}), VENDOR)


def recognise_cli(name):
    agent = get_agent(name)
    agent.pane = "%1"
    with patch.object(processes, "cli_in_foreground", return_value=processes.Found(VENDOR, "1:a")):
        identity.recognise_cli(agent)


OPERATIONS = {
    "enrol over an ended agent": lambda: enrol("ended", "t" * 32, fingerprint(psutil.Process())),
    "recognise a CLI": lambda: recognise_cli("ann"),
    "operator's board post": lambda: boards.post(Board.objects.get(), None, "@ann @bob @ended hello"),
    "operator's thread post": lambda: post_to_thread("second"),
    "post to the first thread": lambda: post_to_thread("first", "cat"),
    "post to the second thread": lambda: post_to_thread("second", "cat"),
    "prompt hook": lambda: call_hook("ann", "UserPromptSubmit"),
    "retire": lambda: retire(get_agent("bob")),
}
PAIRS = [
    ("enrol over an ended agent", "operator's board post"),
    ("recognise a CLI", "operator's board post"),
    ("prompt hook", "operator's thread post"),
    ("operator's board post", "operator's thread post"),
    ("prompt hook", "post to the second thread"),
    ("post to the first thread", "post to the second thread"),
    ("retire", "operator's thread post"),
]


@pytest.fixture
def populated_database(transactional_db):
    """A board and threads whose members have unread mail and a partly spent wake budget."""
    repository = Repository.objects.create(path="/repository")
    for name in ("ann", "bob", "cat", "ended"):
        origin = Agent.Origin.LOCAL if name == "ended" else Agent.Origin.LAUNCHED
        agent = Agent.objects.create(session_id=name, origin=origin, state=State.IDLE)
        Card.objects.create(repository=repository, name=name, folded_name=name, agent=agent, owner=agent)
        boards.subscribe(agent, "team", name)
    # In this order, a hook reaches the alias before its owner, and a post reaches the owner first.
    thread_members = {"second": ["bob", "ann", "alias"], "first": ["ann", "bob"]}
    threads.speak_as(get_card("ann"), "alias")
    for subject, names in thread_members.items():
        threads.start(repository, get_card("cat"), subject, member_names=names)
        post_to_thread(subject, "cat")
    boards.post(Board.objects.get(), None, "@all hello")
    Agent.objects.update(peer_wakes=1)


def run_and_roll_back(operation):
    with transaction.atomic():
        operation()
        # Takes the locks of the deferred foreign key checks, as a commit does.
        connection.cursor().execute("SET CONSTRAINTS ALL IMMEDIATE")
        transaction.set_rollback(True)


def run_interleaved(first, second, pause_index, executor):
    """Run `first`, and before its locking statement at `pause_index`, `second` until it ends or blocks.

    A statement that is repeated with other parameters counts twice at most.
    Return False if `first` has no such statement.
    """
    statements, futures = set(), []

    def run_second_at_pause(execute, sql, *arguments):
        if LOCKING_STATEMENT.search(sql):
            statements.add((sql, (sql, False) in statements))
        if len(statements) > pause_index and not futures:
            futures.append(executor.submit(run_and_roll_back, second))
            while not (
                futures[0].done() or connection.connection.execute(IS_BLOCKING_ANOTHER_SESSION).fetchone()[0]
            ):
                time.sleep(0.002)
        return execute(sql, *arguments)

    try:
        with connection.execute_wrapper(run_second_at_pause):
            run_and_roll_back(first)
    finally:
        for future in futures:
            future.result()
    return bool(futures)


def find_deadlocks(pairs):
    deadlocks = []
    with ThreadPoolExecutor(1) as executor:
        for first, second in pairs:
            try:
                for pause_index in count(1):
                    if not run_interleaved(OPERATIONS[first], OPERATIONS[second], pause_index, executor):
                        break
                assert pause_index > 1, f"'{first}' takes no lock."
            except OperationalError as error:
                deadlocks.append((first, second, pause_index, str(error).splitlines()[0]))
        executor.submit(lambda: connection.close())
    return deadlocks


def test_no_interleaving_of_two_transactions_deadlocks(populated_database):
    assert find_deadlocks([*PAIRS, *map(reversed, PAIRS)]) == []


def test_first_join_locks_the_board_before_the_agent(populated_database):
    # A concurrent join can make the agent a member, whose row a post locks while it holds the board.
    agent = Agent.objects.create(session_id="new", origin=Agent.Origin.LAUNCHED)
    with CaptureQueriesContext(connection) as queries:
        boards.subscribe(agent, "team", "New")
    locked_tables = [
        re.search(r'FROM "(\w+)"', query["sql"])[1]
        for query in queries
        if "FOR NO KEY UPDATE" in query["sql"]
    ]
    assert locked_tables[:2] == ["boards_log", "agents_agent"]
