import pytest

from agents.actions import retire
from agents.models import Agent
from threads import actions, jobs
from threads.models import Card


def test_a_name_is_first_a_role_on_the_callers_board(teammate, peer):
    peer("someone").register("code reviewer")
    lead, reviewer = teammate("Lead"), teammate("Code Reviewer")
    lead.post(lead.start("x", "code reviewer"), "for the teammate")
    assert reviewer.call("GET", "inbox")["messages"][0]["from"] == "Lead"


def test_an_agent_on_no_board_reaches_a_role_unless_two_boards_have_it(alice, teammate):
    qa = teammate("QA")
    teammate("Dev"), teammate("Dev", "other")
    alice.post(alice.start("x", "@qa"), "hello")
    assert qa.inbox() == ["hello"]
    assert alice.call("POST", subject="y", members=["Dev"], expect=409)["code"] == "ambiguous"


@pytest.mark.parametrize("way", ["CORAL_AGENT", "register", "as_agent"])
def test_an_unseen_name_is_held_with_its_mail_for_whoever_first_takes_it(alice, carol, peer, way):
    started = alice.call("POST", subject="feedback", members=["Reviewer"])
    assert "Nobody is called 'Reviewer' yet" in started["warnings"][0]
    alice.post("feedback", "early")
    taker = peer("reviewer" if way == "CORAL_AGENT" else "someone")
    if way == "register":
        taker.register("reviewer")
    elif way == "as_agent":
        taker = taker.speaking_as("reviewer")
    assert taker.inbox() == ["early"]
    taker.post("feedback", "here")
    assert alice.inbox() == ["here"]
    assert alice.on("feedback", "GET", "members")["held"] == []
    carol.register("reviewer", expect=409)
    carol.speaking_as("reviewer").call("GET", "inbox", expect=409)


def test_a_name_that_is_held_goes_to_the_agent_that_arrives_with_that_role(alice, teammate):
    alice.post(alice.start("feedback", "qa"), "early")
    assert (teammate("QA").inbox(), alice.members("feedback")) == (["early"], ["alice", "QA"])


def test_taking_a_name_that_is_held_in_ones_own_thread_leaves_one_membership(alice, bob):
    thread = alice.start("x", "bob", "orchestrator")
    alice.post(thread, "mine")
    alice.register("orchestrator")
    assert (alice.members(thread), alice.inbox()) == (["orchestrator", "bob"], [])


def test_aliases_have_their_own_inboxes_and_private_threads(alice):
    security, perf = alice.speaking_as("security"), alice.speaking_as("perf")
    alice.start("review", "security", "perf")
    security.post("review", "injection")
    security.start("sync", "security", "perf")
    perf.post("sync", "solid")
    assert (alice.inbox(), security.inbox(), perf.inbox()) == (["injection"], ["solid"], ["injection"])
    assert alice.speaking_as("Alice").inbox() == ["injection"]
    alice.join("sync", expect=404)


def test_nobody_takes_the_id_or_role_of_a_living_agent(alice, bob, teammate):
    teammate("QA")
    for name in ("bob", "qa"):
        alice.register(name, expect=409)
        alice.speaking_as(name).call("GET", "inbox", expect=409)


def test_names_are_free_once_their_holder_has_ended(alice, bob, carol):
    bob.register("reviewer")
    bob.speaking_as("helper").inbox()
    for name in ("reviewer", "helper"):
        alice.post(alice.start(f"for {name}", name), name)
    bob.die()
    carol.register("reviewer")
    assert (carol.inbox(), carol.speaking_as("helper").inbox()) == (["reviewer"], ["helper"])


def test_new_holder_of_an_automatic_id_inherits_nothing(alice, bob, peer):
    Agent.objects.filter(session_id="bob").update(has_automatic_id=True)
    thread = bob.start("secret", "alice")
    alice.post(thread, "hush")
    bob.speaking_as("helper").inbox()
    retire(bob.member.agent)
    heir = peer("bob")
    assert heir.inbox() == heir.threads() == []
    heir.on(thread, "POST", "archive", expect=404)
    assert not Agent.objects.current().filter(origin=Agent.Origin.ALIAS).exists()


def test_the_sweep_takes_ended_agents_out_of_their_threads(alice, bob):
    thread = alice.start("x", "bob")
    Agent.objects.filter(session_id="bob").update(holder="", has_automatic_id=True)
    jobs.tidy()
    assert alice.on(thread, "POST", "messages", subject="x")["warnings"] == [
        "Nobody else is in this thread yet."
    ]


def test_an_agent_whose_name_was_freed_comes_back_with_a_true_count(alice, bob):
    thread = alice.start("x", "bob", open=True)
    bob.post(thread, "mine")
    alice.post(thread, "hers")
    actions.release(Card.objects.get(name="bob"))
    bob.join(thread)
    assert (bob.inbox(), bob.call("GET", "inbox")["unread"]) == (["hers"], 1)


def test_a_card_keeps_what_is_not_given_again(alice, bob, carol):
    alice.register("Ada", description="Reviews", version="2", skills=["sql", "sql", "go"])
    alice.call("POST", "agents", version="3")
    thread = bob.start("x", "alice", "unseen")
    carol.inbox()
    cards = bob.call("GET", "agents")["agents"]
    assert [card["name"] for card in cards] == ["Ada", "bob", "carol"]
    assert [cards[0][field] for field in ("description", "version", "skills")] == [
        "Reviews",
        "3",
        ["sql", "go"],
    ]
    in_thread = bob.call("GET", "agents", thread=thread)["agents"]
    assert [(card["name"], card["state"]) for card in in_thread][1:] == [("Ada", "idle"), ("unseen", "held")]
