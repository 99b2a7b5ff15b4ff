"""What the next holder of a name receives."""

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from agents.actions import retire
from agents.models import Agent
from tests.cli.test_identity import run_as_one_agent
from threads import actions, jobs
from threads.models import Card

RELEASED_MIGRATIONS = [("agents", "0002_reread_after"), ("threads", "0001_initial")]
NAME_SOURCES = ["register", "as_agent", "CORAL_AGENT", "role"]


@pytest.fixture
def automatic_peer(peer):
    def create_peer(session_id, **options):
        created = peer(session_id, **options)
        Agent.objects.filter(pk=created.member.pk).update(has_automatic_id=True)
        return created

    return create_peer


@pytest.fixture
def take_name(peer, automatic_peer):
    def take_name(source, name="reviewer"):
        if source == "CORAL_AGENT":
            return peer(name)
        taker = automatic_peer(f"claude-{Agent.objects.count()}")
        taker.inbox()
        if source == "register":
            taker.register(name)
        elif source == "role":
            taker.member.join("team", name)
        return taker.speaking_as(name) if source == "as_agent" else taker

    return take_name


@pytest.mark.parametrize("second_source", NAME_SOURCES)
@pytest.mark.parametrize("first_source", NAME_SOURCES)
def test_next_holder_inherits_threads_and_unread_mail(alice, take_name, first_source, second_source):
    first = take_name(first_source)
    thread = first.start("review", "alice")
    alice.post(thread, "unread")
    first.ack(alice.post(thread, "acked"))
    first.post(thread, "own")
    retire(first.member.agent)
    alice.post(thread, "meanwhile")
    alice.post(alice.start("new thread", "reviewer"), "elsewhere")

    second = take_name(second_source)

    assert second.inbox() == ["unread", "meanwhile", "elsewhere"]
    assert second.call("GET", "inbox")["unread"] == 3
    second.post(thread, "back")
    assert (alice.inbox(), len(alice.members(thread))) == (["own", "back"], 2)
    second.on(thread, "POST", "archive")
    retire(second.member.agent)
    assert take_name("register").inbox() == ["unread", "meanwhile", "elsewhere"]


@pytest.mark.parametrize("is_swept", [False, True])
def test_name_is_inherited_before_and_after_the_sweep(alice, take_name, is_swept):
    first = take_name("register")
    first.register("reviewer", description="Reviews SQL")
    alice.post(alice.start("review", "reviewer"), "unread")
    Agent.objects.filter(pk=first.member.pk).update(holder="")
    if is_swept:
        jobs.tidy()
    second = take_name("register")
    assert second.inbox() == ["unread"]
    assert second.call("POST", "agents")["agent"]["description"] == "Reviews SQL"


def test_chosen_session_id_regains_its_registered_name(alice, bob, peer):
    bob.register("reviewer")
    alice.post(alice.start("review", "reviewer"), "unread")
    retire(bob.member.agent)
    assert (peer("bob").inbox(), alice.members("review")) == (["unread"], ["alice", "reviewer"])


def test_automatic_id_leaves_nothing(alice, automatic_peer, peer):
    first = automatic_peer("work")
    alice.post(first.start("secret", "alice"), "unread")
    retire(first.member.agent)
    second = peer("work")
    assert second.inbox() == second.threads() == []
    assert alice.members("secret") == ["alice"]


def test_automatic_id_inherits_nothing_until_it_registers(alice, take_name, automatic_peer):
    first = take_name("register")
    alice.post(alice.start("secret", "reviewer"), "unread")
    retire(first.member.agent)
    second = automatic_peer("reviewer")
    alice.post(alice.start("later", "reviewer"), "meanwhile")
    assert second.inbox() == second.threads() == []
    second.register("reviewer")
    assert second.inbox() == ["unread", "meanwhile"]


def test_name_is_not_inherited_in_another_repository(alice, bob, peer, tmp_path):
    alice.post(alice.start("secret", "bob"), "unread")
    retire(bob.member.agent)
    (tmp_path / "other").mkdir()
    assert peer("bob", tmp_path / "other").inbox() == []


def test_role_of_an_ended_team_is_not_inherited(alice, teammate):
    qa = teammate("QA")
    alice.post(alice.start("secret", "QA"), "unread")
    retire(qa.member.agent)
    assert teammate("QA", "next team").inbox() == []


def test_name_freed_by_operator_is_not_inherited(alice, bob, peer):
    alice.post(alice.start("secret", "bob"), "unread")
    retire(bob.member.agent)
    actions.release(Card.objects.current().get(name="bob"))
    assert peer("bob").inbox() == []


def test_removal_from_a_thread_is_inherited(alice, bob, peer):
    thread = alice.start("review", "bob", open=True)
    alice.on(thread, "DELETE", "members/bob")
    retire(bob.member.agent)
    assert peer("bob").join(thread, expect=403)["code"] == "removed"


def test_resumed_process_regains_its_mail(coral):
    coral.cli(
        "alice", "agents", "thread-start", "--subject", "review", "--member", "reviewer", "--member", "bob"
    )
    coral.cli("alice", "agents", "post", "review", "before")
    commands = ("coral-board agents register --name reviewer", "CORAL_AGENT=bob coral-board agents inbox")
    assert "before" in run_as_one_agent(coral, *commands)
    coral.cli("alice", "agents", "post", "review", "meanwhile")
    output = run_as_one_agent(coral, *commands, "coral-board agents inbox")
    assert (output.count("before"), output.count("meanwhile")) == (2, 2)
    assert "meanwhile" not in coral.shell("reviewer").run("coral-board agents inbox")


@pytest.mark.django_db(transaction=True)
def test_migration_keeps_mail_for_stored_chosen_names(alice, peer):
    holders = {name: peer(name) for name in ("bob", "claude-41", "claude-42", "work")}
    holders["claude-41"].register("reviewer")
    holders["claude-42"].speaking_as("helper").inbox()
    names = ["bob", "reviewer", "helper", "claude-42", "work"]
    for name in names:
        alice.post(alice.start(f"for {name}", name), name)
    Agent.objects.filter(session_id__in=holders).update(holder="")
    Agent.objects.filter(session_id="work").update(pane="%1")

    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    executor.migrate(RELEASED_MIGRATIONS)
    MigrationExecutor(connection).migrate(latest)

    assert [alice.speaking_as(name).call("GET", "inbox")["unread"] for name in names] == [1, 1, 1, 0, 0]
