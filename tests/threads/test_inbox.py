from datetime import timedelta

import pytest
from django.utils import timezone

from boards.models import Message
from core.http import HOLD
from threads import actions
from threads.models import Membership


@pytest.fixture
def thread(alice, bob):
    return alice.start("pair", "bob")


def flood(name, count):
    member = Membership.objects.get(card__name=name)
    for number in range(count):
        actions.post(member.thread, member, f"{name} {number}")


def test_headlines_carry_no_body_and_a_body_is_kept_exactly(alice, bob, thread):
    body = "  `x` $HOME 'a' \"b\" <img onerror>\n🙂\n"
    question = bob.post(thread, "why?")
    answer = alice.post(thread, "because", body=body, reply_to=question)
    for page in (bob.call("GET", "inbox"), bob.call("GET", "wait"), bob.on(thread, "GET", "messages")):
        headline = page["messages"][-1]
        assert "body" not in headline
        assert [headline[field] for field in ("id", "thread", "seq", "from", "subject", "reply_to")] == [
            *(answer, thread, 2, "alice", "because", question)
        ]
    assert bob.call("GET", f"message/{answer}")["body"] == body
    assert (alice.inbox(), bob.inbox()) == (["why?"], ["because"])


def test_an_ack_by_id_clears_that_message_alone(alice, bob, thread):
    _, second, _ = (alice.post(thread, subject) for subject in "abc")
    assert bob.ack(second) == {"acked": 1, "unread": 2}
    assert bob.ack(second) == {"acked": 0, "unread": 2}
    assert bob.inbox() == ["a", "c"]


def test_an_ack_with_one_wrong_id_clears_nothing(alice, bob, thread):
    bob.ack(alice.post(thread, "a"), "msg-999999", expect=404)
    assert bob.inbox() == ["a"]


def test_an_ack_to_a_position_stops_at_the_newest_message(alice, bob, thread):
    flood("alice", 3)
    assert bob.ack(thread=thread, to_seq=2) == {"acked": 2, "unread": 1}
    assert bob.ack(thread=thread, to_seq=1000) == {"acked": 1, "unread": 0}
    alice.post(thread, "later")
    assert bob.inbox() == ["later"]


def test_mark_read_clears_only_the_page(bob, thread):
    flood("alice", 3)
    assert bob.call("GET", "inbox", mark_read=True, limit=2)["unread"] == 1
    assert bob.inbox() == ["alice 2"]


@pytest.mark.parametrize("earlier", ["bob", "alice"])
def test_a_new_message_is_found_behind_150_own_or_acked_ones(alice, bob, thread, earlier):
    flood(earlier, 150)
    if earlier == "alice":
        bob.ack(thread=thread, to_seq=150)
    alice.post(thread, "new")
    page = bob.call("GET", "inbox", limit=2)
    assert ([m["subject"] for m in page["messages"]], page["unread"], page["next_cursor"]) == (
        ["new"],
        1,
        None,
    )


def test_paging_through_two_threads_gives_each_message_once_and_ends(alice, bob, thread):
    threads = [thread, alice.start("other", "bob")]
    posted = [alice.post(threads[number % 3 == 0], "x") for number in range(8)]
    pages = [bob.call("GET", "inbox", limit=2)]
    while pages[-1]["next_cursor"]:
        pages.append(bob.call("GET", "inbox", limit=2, cursor=pages[-1]["next_cursor"]))
    assert [message["id"] for page in pages for message in page["messages"]] == posted
    assert [page["unread"] for page in pages] == [8] * 4
    assert bob.call("GET", "inbox", thread="other")["unread"] == 3


def test_history_gives_the_newest_hundred_and_pages_back(bob, thread):
    def seqs(**query):
        page = bob.on(thread, "GET", "messages", **query)
        return [message["seq"] for message in page["messages"]], page["next_cursor"]

    flood("alice", 103)
    newest, cursor = seqs()
    assert newest == list(range(4, 104))
    assert seqs(cursor=cursor) == ([1, 2, 3], None)
    Message.objects.filter(seq__lt=102).update(created_at=timezone.now() - timedelta(hours=1))
    assert seqs(since_hours=0.5) == ([102, 103], None)


def test_a_wait_is_held_only_while_its_mail_is_missing(alice, bob, thread):
    def is_held(**query):
        timed_out = bob.call("GET", "wait", **query)["timed_out"]
        assert timed_out == (HOLD in bob.member.api.response.wsgi_request.META)
        return timed_out

    other = alice.start("other", "bob")
    bob.post(thread, "my own")
    assert is_held()
    alice.post(other, "news")
    assert [is_held(), is_held(), is_held(thread=other), is_held(thread=thread)] == [
        False,
        False,
        False,
        True,
    ]


def test_a_retried_post_happens_once(alice, bob, thread):
    ids = {alice.post(thread, "once", headers={"Idempotency-Key": "k"}) for _ in range(2)}
    assert (len(ids), bob.inbox()) == (1, ["once"])
