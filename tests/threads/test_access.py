from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Agent
from boards.models import Message
from tests.support.api import board_path
from threads import jobs
from threads.models import Repository, Thread


def every_way_in(thread, message):
    return [
        ("POST", f"{thread}/join", {}),
        ("POST", f"{thread}/leave", {}),
        ("GET", f"{thread}/messages", {}),
        ("POST", f"{thread}/messages", {"subject": "x"}),
        ("GET", f"{thread}/members", {}),
        ("POST", f"{thread}/members", {"member": "carol"}),
        ("DELETE", f"{thread}/members/bob", {}),
        ("POST", f"{thread}/archive", {}),
        ("DELETE", f"{thread}/archive", {}),
        ("GET", "agents", {"thread": thread}),
        ("GET", "inbox", {"thread": thread}),
        ("GET", "wait", {"thread": thread}),
        ("POST", "ack", {"thread": thread, "to_seq": 1}),
        ("POST", "ack", {"message_ids": [message]}),
        ("GET", f"message/{message}", {}),
    ]


def test_to_a_third_agent_a_private_thread_is_as_one_that_does_not_exist(alice, bob, carol):
    thread = alice.start("secret", "bob")
    message = alice.post(thread, "hush", body="the password")
    ways = every_way_in(thread, message) + every_way_in("secret", message)

    def refusals():
        visitors = (carol, carol.speaking_as("spy"))
        return [who.call(verb, route, expect=404, **given) for who in visitors for verb, route, given in ways]

    assert carol.threads(subject_contains="secret", include_archived=True) == carol.inbox() == []
    carol.post(carol.start("mine", path="**"), "x", reply_to=message, expect=404)
    carol.speaking_as("bob").call("GET", "inbox", expect=409)
    carol.call("GET", "inbox", session_id="bob", expect=403)
    assert bob.call("GET", f"message/{message}")["body"] == "the password"
    while_it_exists = refusals()
    Thread.objects.get(subject="secret").delete()
    assert refusals() == while_it_exists


def test_board_routes_do_not_reach_thread_messages(alice, bob, teammate):
    number = alice.post(alice.start("secret", "bob"), "hush", body="password").removeprefix("msg-")
    snoop = teammate("Orchestrator")
    assert snoop.member.call("GET", "messages/all", q="password")["messages"] == []
    snoop.member.call("GET", f"messages/{number}/receipts", expect=404)
    snoop.member.post("x", reply_to=number, expect=404)
    snoop.call("GET", f"message/{snoop.member.post('on the board')['id']}", expect=404)


def test_only_members_post_and_read(alice, bob, carol):
    thread = alice.start("pair", "bob", open=True)
    message = alice.post(thread, "hello")
    carol.post(thread, "x", expect=403)
    carol.on(thread, "GET", "messages", expect=403)
    assert f"join {thread}" in carol.call("GET", f"message/{message}", expect=403)["detail"]
    carol.join(thread)
    assert carol.inbox() == ["hello"]


def test_one_who_left_comes_back_to_its_place_and_one_who_was_removed_cannot(alice, bob, carol):
    thread = alice.start("x", "bob", "carol")
    bob.ack(alice.post(thread, "first"))
    bob.on(thread, "POST", "leave")
    alice.post(thread, "second")
    assert bob.inbox() == []
    bob.join(thread)
    assert bob.inbox() == ["second"]

    alice.on(thread, "DELETE", "members/BOB")
    assert bob.join(thread, expect=403)["code"] == "removed"
    assert bob.start("x", "alice", "carol") != thread
    alice.on(thread, "POST", "members", member="bob")
    assert bob.inbox() == ["second"]


def test_only_the_creator_adds_removes_and_archives(alice, bob, carol):
    thread = alice.start("x", "bob", "carol")
    bob.on(thread, "POST", "members", member="dave", expect=403)
    bob.on(thread, "DELETE", "members/carol", expect=403)
    bob.on(thread, "POST", "archive", expect=403)
    assert "alice, bob, carol" in alice.on(thread, "DELETE", "members/dave", expect=404)["detail"]


def test_an_archived_thread_refuses_posts_keeps_its_mail_and_can_be_reopened(alice, bob):
    thread = alice.start("x", "bob")
    alice.post(thread, "last word")
    assert not alice.on("x", "POST", "archive")["thread"]["active"]
    assert (bob.threads(), bob.threads(include_archived=True), bob.inbox()) == ([], [thread], ["last word"])
    bob.post(thread, "more", expect=409)
    alice.on("x", "DELETE", "archive")
    assert bob.post(thread, "more")


def test_idle_threads_are_archived_and_deleted_only_under_a_retention(alice, time_machine):
    def days_later(days):
        time_machine.move_to(timezone.now() + timedelta(days=days))
        jobs.tidy()

    idle, busy = alice.start("idle", path="**"), alice.start("busy", path="**")
    alice.post(idle, "once")
    days_later(13)
    alice.post(busy, "still here")
    assert len(alice.threads()) == 2
    days_later(2)
    assert alice.threads() == [busy]
    alice.on(idle, "DELETE", "archive")
    days_later(13)
    assert alice.threads() == [idle]
    days_later(999)
    assert Message.objects.count() == 2
    Repository.objects.update(retention_days=30)
    days_later(1)
    assert alice.threads(include_archived=True) == [idle]
    assert Message.objects.get().subject == "once"


def test_an_agent_from_another_machine_has_no_threads_here(teammate):
    local, remote = teammate("Local"), teammate("Remote", origin=Agent.Origin.REMOTE)
    remote.call("GET", expect=403)
    assert local.call("POST", subject="x", members=["Remote"], expect=409)["code"] == "threads_are_local"


def test_the_operator_sees_everything_and_may_act_for_an_agent(alice, bob, operator):
    thread = alice.start("secret", "bob")
    assert [found["id"] for found in operator.get("threads")["threads"]] == [thread]
    operator.post(f"threads/{thread}/messages", subject="carry on")
    assert operator.get("threads/inbox", session_id="bob")["messages"][0]["from"] == "Operator"
    operator.get("threads/inbox", expect=400)
    operator.post("threads", subject="x", members=["bob"], expect=400)
    started = operator.post("threads", subject="x", members=["bob"], working_dir=str(bob.folder))["thread"]
    assert (started["creator"], started["members"]) == ("Operator", ["bob"])
    operator.get(board_path("secret", "messages/all"), expect=404)


@pytest.mark.parametrize(
    ("method", "route", "given"),
    [
        ("POST", "x/messages", {"subject": " "}),
        ("POST", "x/messages", {"subject": "two\nlines"}),
        ("POST", "x/messages", {"subject": "s" * 513}),
        ("POST", "x/messages", {"subject": "s", "body": "b" * (256 * 1024 + 1)}),
        ("GET", "x/messages", {"since_hours": "nan"}),
        ("GET", "x/messages", {"cursor": "9" * 30}),
        ("GET", "message/msg-sec-1", {}),
        ("GET", "wait", {"timeout_secs": 301}),
        ("POST", "ack", {}),
        ("POST", "ack", {"to_seq": 1}),
        ("POST", "agents", {"name": "Operator"}),
        ("POST", "", {"subject": "s", "members": "bob"}),
    ],
)
def test_bad_input_is_refused(alice, method, route, given):
    alice.start("x", path="**")
    alice.call(method, route, expect=400, **given)
    assert not Message.objects.exists()


def test_too_long_a_subject_is_sent_to_the_body(alice):
    refusal = alice.on(alice.start("x", path="**"), "POST", "messages", subject="x" * 513, expect=400)
    assert "Put the rest in the body" in refusal["detail"]
