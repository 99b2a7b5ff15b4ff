from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Alert, State
from agents.state import Facts, derive
from agents.vendors.base import Activity, Failure, Sight

IDLE, WORKING, AT_PROMPT, UNKNOWN = (Sight(activity, "seen") for activity in Activity)
JUST_NOW, LONG_AGO = timedelta(seconds=1), timedelta(minutes=1)


@pytest.mark.parametrize(
    ("facts", "state"),
    [
        (Facts(IDLE), State.IDLE),
        (Facts(WORKING), State.WORKING),
        (Facts(AT_PROMPT, waiting="parked"), State.AT_PROMPT),
        (Facts(UNKNOWN), State.UNKNOWN),
        (Facts(None), State.UNKNOWN),
        (Facts(WORKING, alive=False), State.OFFLINE),
        (Facts(IDLE, waiting="parked"), State.WAITING),
        (Facts(WORKING, waiting="parked"), State.WORKING),
        (Facts(WORKING, waiting="blocking"), State.WAITING),
        (Facts(None, waiting="blocking"), State.WAITING),
        (Facts(IDLE, failure=Failure.USAGE_LIMIT), State.LIMITED),
        (Facts(AT_PROMPT, failure=Failure.USAGE_LIMIT), State.LIMITED),
        (Facts(IDLE, failure=Failure.API_ERROR), State.IDLE),
        (Facts(UNKNOWN, starting_for=JUST_NOW), State.STARTING),
        (Facts(IDLE, starting_for=JUST_NOW, first_prompt_due=True), State.STARTING),
        (Facts(IDLE, starting_for=JUST_NOW), State.IDLE),
        (Facts(AT_PROMPT, starting_for=JUST_NOW), State.AT_PROMPT),
        (Facts(UNKNOWN, starting_for=LONG_AGO), State.UNKNOWN),
    ],
)
def test_derive(facts, state):
    assert derive(facts)[0] == state


def test_hooks_move_the_state_and_leave_a_timeline(join):
    dev = join("Dev")
    for event in ("UserPromptSubmit", "PreToolUse", "PermissionRequest", "PostToolUse", "Stop"):
        dev.hook(event)
    dev.hook("PreToolUse", agent_id="a subagent in the background")
    states = list(dev.agent.state_changes.order_by("pk").values_list("state", flat=True))
    assert states == ["working", "at_prompt", "working", "idle"]


def test_pulses_become_the_status_line_and_the_goal(join):
    dev = join("Dev")
    dev.hook(
        "Stop",
        last_assistant_message="||PULSE:STATUS old|| ||PULSE:SUMMARY Ship\nit|| ||PULSE:STATUS a|b\x1b||",
    )
    dev.hook("Stop", last_assistant_message="nothing new")
    assert (dev.agent.status_line, dev.agent.goal) == ("a|b", "Ship it")


def test_a_failed_turn_is_continued_with_back_off_and_then_reported(join, time_machine):
    dev, delays = join("Dev"), []
    time_machine.move_to(timezone.now(), tick=False)
    for _ in range(3):
        dev.hook("UserPromptSubmit", prompt="[coral] go")
        dev.hook("StopFailure", last_assistant_message="API Error: 500")
        assert dev.due() == []
        delays.append((dev.agent.resumes_at - timezone.now()).total_seconds())
        time_machine.move_to(dev.agent.resumes_at)
        assert "Continue where you left off" in dev.wake()[0].line
    assert delays == [20, 40, 80]
    assert [alert.kind for alert in Alert.objects.showing()] == ["failing"]
    dev.hook("Stop")
    assert not Alert.objects.showing()


def test_a_usage_limit_holds_mail_until_it_resets(join, time_machine):
    time_machine.move_to("2030-01-01 10:00Z", tick=False)
    dev, qa = join("Dev"), join("QA")
    dev.hook("StopFailure", last_assistant_message="Usage limit reached · resets 3:00pm (UTC)")
    qa.post("@Dev hello")
    time_machine.move_to("2030-01-01 14:59Z")
    assert (dev.agent.state, dev.due(), dev.held()) == (State.LIMITED, [], "it is at its usage limit")
    time_machine.move_to("2030-01-01 15:01Z")
    assert len(dev.due()) == 2


def test_an_agent_that_goes_on_by_itself_is_not_told_to(join, time_machine):
    dev = join("Dev")
    dev.hook("StopFailure", last_assistant_message="API Error: 500")
    dev.hook("UserPromptSubmit", prompt="try again")
    dev.hook("Stop")
    time_machine.move_to(timezone.now() + timedelta(hours=2))
    assert dev.due() == []
