from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from boards import actions, log
from boards.models import Message, ReadMark


def test_a_reader_gets_others_messages_once_oldest_first(join):
    dev, qa = join("Dev"), join("QA")
    dev.post("one")
    qa.post("mine")
    dev.post("two")
    assert qa.read() == ["one", "two"]
    assert qa.read() == []


def test_posting_does_not_skip_what_is_unread(join):
    dev, qa = join("Dev"), join("QA")
    for number in range(60):
        dev.post(str(number))
    qa.post("before reading")
    assert qa.read() + qa.read() == [str(number) for number in range(60)]


def test_the_cursor_moves_only_when_asked_and_only_forward(join):
    dev, qa = join("Dev"), join("QA")
    first, second = dev.post("one")["id"], dev.post("two")["id"]
    assert qa.read(advance="false") == ["one", "two"]
    qa.call("POST", "cursor", last_read_id=first)
    qa.call("POST", "cursor", last_read_id=0)
    assert qa.read(advance="false") == ["two"]
    qa.call("POST", "cursor", last_read_id=second + 1000)
    dev.post("three")
    assert qa.read() == ["three"]


def test_a_newcomer_reads_from_the_beginning_and_a_returner_from_where_it_left(join):
    dev = join("Dev")
    dev.post("early")
    qa = join("QA")
    assert qa.read() == ["early"]
    qa.call("DELETE", "subscribe")
    dev.post("meanwhile")
    qa.join("team", "QA")
    assert qa.call("GET", "messages/check") == {"unread": 1, "total": 1}
    assert qa.read() == ["meanwhile"]


def test_the_receive_mode_changes_the_count_and_not_what_is_read(join):
    dev, qa, ops = join("Dev"), join("QA", receive_mode="mentions"), join("Ops", receive_mode="none")
    dev.post("general")
    dev.post("@QA @Ops look")
    assert qa.call("GET", "messages/check") == {"unread": 1, "total": 2}
    assert ops.call("GET", "messages/check") == {"unread": 0, "total": 2}
    assert qa.read() == ops.read() == ["general", "@QA @Ops look"]


def test_history_pages_from_the_newest_and_searches(join):
    dev = join("Dev")
    ids = [dev.post(f"note {number}%")["id"] for number in range(5)]

    def page(**query):
        found = dev.call("GET", "messages/all", **query)
        return [message["id"] for message in found["messages"]], found["total"]

    assert page(limit=2) == (ids[3:], 5)
    assert page(limit=2, offset=2) == (ids[1:3], 5)
    assert page(before_id=ids[1]) == (ids[:1], 5)
    assert page(q="NOTE 2%") == ([ids[2]], 1)
    assert page(q="_") == ([], 0)
    assert page(q="note", limit=2) == (ids[3:], 5)
    assert page(q="note", before_id=ids[1]) == (ids[:1], 5)
    accented = dev.post("Le café (fermé)")["id"]
    assert page(q="CAFÉ (") == ([accented], 1)


def test_a_message_has_one_shape_on_every_route(join):
    dev, qa = join("Dev", "Café"), join("QA", "Café")
    first = dev.post("one")["id"]
    Message.objects.update(created_at="2026-03-14T11:32:05.999999+01:00")
    posted = dev.post("two", reply_to=first, ask=True)
    listed = dev.call("GET", "messages/all")["messages"]
    assert listed[0] == {
        "id": first,
        "project": "Café",
        "session_id": dev.agent.session_id,
        "job_title": "Dev",
        "content": "one",
        "created_at": "2026-03-14T10:32:05Z",
        "reply_to": None,
        "ask": False,
    }
    assert (listed[1]["reply_to"], listed[1]["ask"] is True) == (first, True)
    assert listed[1].items() < posted.items()
    assert qa.call("GET", "messages") == [listed[0], {**listed[1], "asks_you": True}]


def test_a_pause_hides_everything_from_agents_and_nothing_from_the_operator(join, operator):
    dev, qa = join("Dev"), join("QA")
    operator.post("board/team/pause")
    assert "paused" in dev.post("@QA hello")["warnings"][0]
    assert qa.read() == []
    assert qa.call("GET", "messages/all")["messages"] == []
    assert qa.call("GET", "messages/check") == {"unread": 0, "total": 0, "paused": True}
    assert (qa.due(), qa.held()) == ([], "the board is paused")
    assert qa.hook("UserPromptSubmit", prompt="hi") == ""
    assert operator.get("board/team/messages/all")["total"] == 1
    operator.post("board/team/resume")
    assert len(qa.due()) == 1
    assert qa.read() == ["@QA hello"]


@pytest.mark.also_scaled
def test_eight_readers_of_one_cursor_get_each_message_once(coral):
    coral.api.post("board/team/subscribe", session_id="reader", job_title="Reader")
    posted = [coral.post(str(number))["id"] for number in range(200)]

    def drain(_):
        api, seen = coral.api_with(coral.key), []
        while page := api.get("board/team/messages", session_id="reader", limit=3):
            seen += [message["id"] for message in page]
        return seen

    with ThreadPoolExecutor(8) as pool:
        assert sorted(number for seen in pool.map(drain, range(8)) for number in seen) == posted


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["post", "post", "read", "mark", "advance", "delete", "retract"]),
        st.integers(0, 1),
        st.integers(0, 30),
    ),
    max_size=25,
)


@settings(max_examples=30, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(steps=STEPS, board=st.uuids().map(str))
def test_stored_counts_always_match_the_log(join, steps, board):
    members = [join("A", board), join("B", board)]
    for step, who, number in steps:
        member = members[who].subscription
        messages = list(Message.objects.filter(log=member.board).standing())
        chosen = messages[number % len(messages)] if messages else None
        if step == "post" or not chosen:
            actions.post(member.board, member, "text")
        elif step == "read":
            actions.read(member, number % 3 + 1)
        elif step == "mark":
            log.mark_read(member, [chosen.pk])
        elif step == "advance":
            log.advance(member, chosen.pk)
        else:
            {"delete": actions.delete_message, "retract": actions.retract}[step](member.board, chosen)
        for reader in (each.subscription for each in members):
            assert reader.unread == log.unread(reader).count()
            assert reader.board.message_count == reader.board.messages.standing().count()
            assert not ReadMark.objects.filter(agent=reader.agent, message__lte=reader.last_read_id).exists()
