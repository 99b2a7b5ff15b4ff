import pytest

from agents.actions import set_waiting
from agents.models import State


@pytest.fixture
def lead(teammate):
    return teammate("Lead")


@pytest.fixture
def dev(teammate, lead):
    dev = teammate("Dev")
    lead.start("plan", "Dev")
    return dev


def test_mail_wakes_with_headlines_only_and_types_no_users_text(lead, dev):
    message = lead.post("plan", "use $(rm) here", body="the long story")
    (told,) = dev.member.due()
    assert (told.line, told.by_peer) == ("1 new thread message from Lead", True)
    assert f"{message} [plan] Lead: use $(rm) here" in told.detail
    assert "the long story" not in told.detail
    assert lead.member.due() == []


def test_headlines_wake_once_and_stay_in_the_inbox(lead, dev):
    lead.post("plan", "first")
    dev.member.wake()
    assert not dev.member.agent.notices.open().exists()
    lead.post("plan", "second")
    (told,) = dev.member.wake()
    assert "first" not in told.detail
    assert "1 more unread" in told.detail
    assert dev.inbox() == ["first", "second"]


@pytest.mark.parametrize("route", ["inbox", "wait", "plan/messages", "message/{}"])
def test_what_an_agent_has_looked_at_does_not_wake_it(lead, dev, route):
    dev.call("GET", route.format(lead.post("plan", "news")))
    assert dev.member.due() == []


def test_what_it_has_skipped_or_only_the_operator_has_seen_still_does(lead, dev, operator):
    lead.post("plan", "skipped")
    dev.call("GET", f"message/{lead.post('plan', 'fetched')}")
    dev.call("GET", "wait", peek=True)
    operator.get("threads/inbox", session_id=dev.member.session_id)
    assert "skipped" in dev.member.due()[0].detail


def test_a_working_agent_gets_headlines_after_a_tool_call_once(lead, dev):
    dev.member.hook("UserPromptSubmit", prompt="work")
    lead.post("plan", "heads up")
    assert "heads up" in dev.member.hook("PostToolUse", tool_name="Bash")
    assert dev.member.hook("Stop") == ""
    assert dev.member.due() == []


def test_joining_does_not_wake_but_being_added_does(lead, teammate):
    joiner, added = teammate("Joiner"), teammate("Added")
    lead.post(lead.start("open", path="**"), "backlog")
    joiner.join("open")
    lead.on("open", "POST", "members", member="added")
    assert (len(joiner.member.due()), len(added.member.due())) == (0, 1)


def test_an_alias_wakes_its_owner_for_others_mail_alone(lead, dev):
    security = lead.speaking_as("security")
    security.start("audit", "Lead", "Dev")
    security.post("audit", "from my own subagent")
    assert lead.member.due() == []
    dev.post(dev.start("question", "security"), "from outside")
    assert [told.command for told in lead.member.due()] == ["coral-board agents inbox --as-agent security"]


def test_a_parked_agent_is_left_alone_and_the_poster_is_told(lead, dev):
    set_waiting(dev.member.agent, "parked")
    dev.member.become(State.WAITING)
    assert "in a wait" in lead.on("plan", "POST", "messages", subject="x")["warnings"][0]
    assert dev.member.due() == []


def test_two_agents_that_only_answer_each_other_run_out_of_wake_ups(lead, dev, operator):
    wakes = 0
    for _ in range(15):
        lead.post("plan", "thanks")
        wakes += len(dev.member.wake())
    assert wakes == 12
    operator.post("threads/plan/messages", subject="stop that")
    assert "stop that" in dev.member.due()[0].detail
