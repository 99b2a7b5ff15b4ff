from datetime import timedelta

import pytest
from django.utils import timezone

from agents.jobs import close_ignored_notices
from agents.models import Alert, Notice
from agents.outbox import compose, notices
from agents.outbox.budget import WAKE_BUDGET
from agents.outbox.deliverer import set_held, worth_a_turn
from agents.outbox.gate import DRAFT
from agents.vendors import BUILT_IN


@pytest.fixture
def dev(join):
    return join("Dev")


@pytest.fixture
def qa(join):
    return join("QA", receive_mode="mentions")


def unread(member):
    return member.read(advance="false")


def test_mail_counts_as_read_only_once_the_turn_has_gone_on(dev, qa):
    dev.post("@QA hello")
    assert "Dev: @QA hello" in qa.hook("PostToolUse")
    assert unread(qa) == ["@QA hello"]
    assert qa.hook("PostToolUse") == ""
    assert (unread(qa), Notice.objects.open().filter(agent=qa.pk).count()) == ([], 0)


@pytest.mark.parametrize("ending", ["Interrupt", "StopFailure"])
def test_mail_handed_to_a_turn_that_died_comes_again(dev, qa, ending):
    dev.post("@QA hello")
    qa.hook("UserPromptSubmit", prompt="hi")
    qa.hook(ending)
    qa.hook("Stop")
    assert unread(qa) == ["@QA hello"]
    assert "@QA hello" in qa.hook("UserPromptSubmit", prompt="again")


def test_a_reply_that_never_went_out_does_not_count(dev, qa, time_machine):
    dev.post("@QA hello")
    qa.hook("PostToolUse", sent=False)
    qa.hook("Stop")
    assert unread(qa) == ["@QA hello"]
    time_machine.move_to(timezone.now() + timedelta(seconds=31))
    assert "@QA hello" in qa.due()[0].detail


def test_what_arrives_during_a_hand_over_is_not_swallowed(dev, qa):
    dev.post("@QA one")
    qa.hook("PostToolUse")
    dev.post("@QA two")
    context = qa.hook("Stop")
    assert ("one" in context, "@QA two" in context, qa.agent.state) == (False, True, "working")
    assert (qa.hook("Stop"), qa.agent.state, unread(qa)) == ("", "idle", [])


def test_a_subagent_is_handed_nothing_and_confirms_nothing(dev, qa):
    dev.post("@QA hello")
    assert qa.hook("PostToolUse", agent_id="sub") == ""
    qa.hook("PostToolUse")
    qa.hook("PostToolUse", agent_id="sub")
    assert unread(qa) == ["@QA hello"]


def test_waking_mail_goes_first_and_what_does_not_fit_stays_unread(dev, qa):
    chatter = [f"{number} {'x' * 3000}" for number in range(4)]
    for text in chatter:
        dev.post(text)
    dev.post("@QA the point")
    context = qa.hook("PostToolUse")
    assert len(context) <= BUILT_IN["scripted"].context_limit
    assert "@QA the point" in context
    assert "2 unread messages did not fit" in context
    qa.hook("Stop")
    assert unread(qa) == chatter[2:]
    assert qa.due() == []


def test_a_message_too_long_for_a_hook_is_announced(dev, qa):
    dev.post("@QA " + "x" * 20_000)
    assert "Run: coral-board read" in qa.hook("PostToolUse")
    qa.hook("Stop")
    assert len(unread(qa)) == 1


def test_chatter_alone_does_not_prolong_a_turn(dev, qa):
    dev.post("for nobody")
    qa.hook("SessionStart", source="clear")
    assert qa.hook("Stop") == ""


def test_one_briefing_follows_a_compaction(dev, qa):
    dev.post("@QA which port?", ask=True)
    qa.read()
    context = qa.hook("SessionStart", source="compact")
    assert all(part in context for part in ("You are QA on 'team'", "Teammates: Dev (idle)", "which port?"))
    assert qa.hook("UserPromptSubmit", prompt="go on") == qa.hook("PostToolUse") == ""
    assert qa.due() == []


def test_an_agent_that_never_reads_is_tried_four_times_and_reported_once(dev, qa, time_machine):
    dev.post("@QA hello")
    began, tries = timezone.now(), []
    for seconds in range(0, 3600, 10):
        time_machine.move_to(began + timedelta(seconds=seconds), tick=False)
        if qa.wake(receive=False):
            tries.append(seconds)
    assert tries == [0, 30, 150, 630]
    assert [alert.kind for alert in Alert.objects.all()] == ["ignored"]
    assert unread(qa) == ["@QA hello"]
    dev.post("@QA again")
    assert qa.wake()
    assert not Alert.objects.showing()


def test_the_alert_for_ignored_mail_goes_once_it_is_read(dev, qa):
    dev.post("@QA hello")
    Notice.objects.filter(agent=qa.pk).update(attempts=4)
    assert (qa.due(), Alert.objects.showing().count()) == ([], 1)
    qa.read()
    close_ignored_notices()
    assert not Alert.objects.showing()


def test_closing_needs_the_version_that_was_rendered(dev, qa):
    dev.post("@QA one")
    rendered = Notice.objects.get(agent=qa.pk)
    dev.post("@QA two")
    notices.close(rendered)
    assert qa.due()[0].line == "2 new messages from Dev"


def test_a_lasting_refusal_is_one_alert(qa, time_machine):
    began = timezone.now()
    for seconds in (0, 5, 15, 600):
        time_machine.move_to(began + timedelta(seconds=seconds))
        set_held(qa.agent, DRAFT)
        assert Alert.objects.count() == (seconds > 10)
    set_held(qa.agent, None)
    assert not Alert.objects.showing()


def test_the_line_holds_nothing_that_a_teammate_wrote(join, qa):
    for role in ("!rm -rf $HOME `x` @notes.txt\\", "/exit " + "y" * 190, "third", "fourth"):
        join(role).post("@QA secret words")
    line = compose.line_for(qa.agent, worth_a_turn(qa.agent, 9000)[0])
    assert line.startswith('[coral] 4 new messages from "rm_-rf_HOME_x_notes.txt", "exit yyy')
    assert line.endswith("and others. Run coral-board read now")


@pytest.mark.parametrize("size", [2, 3])
def test_a_ring_of_thanks_stops_within_the_budget(join, operator, size):
    ring = [join(f"A{number}", receive_mode="mentions") for number in range(size)]
    ring[0].post("@A1 thanks")
    wakes = 0
    while (member := ring[(wakes + 1) % size]).wake():
        wakes += 1
        member.hook("PreToolUse", tool_input={"command": "cd /work && coral-board post thanks"})
        member.post(f"@A{(wakes + 1) % size} thanks")
        member.become("idle")
    assert wakes == WAKE_BUDGET * size
    assert "nothing but talk" in member.held()
    assert member.hook("Stop") == ""
    assert [alert["kind"] for alert in operator.get("alerts")] == ["wake_budget"]

    operator.post("board/team/messages", content="@A1 back to work")
    assert "back to work" in member.wake()[0].detail
    assert operator.get("alerts") == []


def test_real_work_between_messages_renews_the_budget(dev, qa):
    for _ in range(WAKE_BUDGET * 2):
        dev.post("@QA next")
        assert qa.wake()
        qa.hook("PreToolUse", tool_input={"command": "pytest"})
        qa.hook("Stop")


def test_turn_end_hand_overs_draw_on_the_budget(dev, qa):
    def is_handed():
        dev.post("@QA thanks")
        return bool(qa.hook("Stop"))

    assert [is_handed() for _ in range(WAKE_BUDGET + 1)] == [True] * WAKE_BUDGET + [False]
