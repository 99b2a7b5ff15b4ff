import pytest

from boards.jobs import expire_waits
from tests.tasks.team import claim, do, told


def wait(member, **awaited):
    return member.call("POST", "wait", **awaited)


@pytest.mark.parametrize(
    ("verb", "options", "words"),
    [
        ("complete", {}, "was completed"),
        ("complete", {"failed": True}, "failed"),
        ("cancel", {}, "was cancelled"),
    ],
)
def test_a_wait_for_a_task_ends_with_it_or_at_once_if_it_is_over(queue, verb, options, words):
    number = queue.start(queue.dev, by=queue.lead)
    assert wait(queue.lead, task_id=number)["mode"] == "parked"
    do(queue, verb, number, **options)
    assert told(queue.lead) == [f"Your wait has ended, as task #{number} {words}"]

    late = wait(queue.qa, task_id=number)
    assert (late["outcome"], late["summary"], told(queue.qa)) == ("event", f"task #{number} {words}", [])


def test_a_wait_for_an_unknown_task_is_refused_and_keeps_the_old_wait(queue):
    wait(queue.dev, teammate="QA")
    assert wait(queue.dev, task_id=999, expect=404)["code"] == "no_such_task"
    assert queue.dev.call("GET", "wait")["target"] == "QA"


@pytest.mark.parametrize("awaited", [{}, {"teammate": "Dev"}, {"teammate": "Orchestrator"}])
def test_a_wait_just_after_its_message_ends_at_once_and_leaves_it_unread(queue, awaited):
    message = queue.dev.post("@QA it is ready")
    assert wait(queue.qa, **awaited)["message_id"] == message["id"]
    assert queue.qa.read() == ["@QA it is ready"]


def test_a_parked_agent_is_woken_by_nothing_but_what_it_waits_for(queue, join, clock):
    listener = join("Listener", receive_mode="all")
    wait(listener, teammate="Dev")
    for _ in range(20):
        queue.qa.post("chatter")
        clock.move(minutes=5)
        expire_waits()
    queue.add()
    assert told(listener) == []
    queue.dev.post("done")
    assert any("Dev posted" in line for line in told(listener))


def test_a_wait_expires_after_two_hours_and_says_so(queue, clock):
    wait(queue.qa, task_id=queue.start(queue.dev))
    clock.move(hours=2, seconds=-1)
    expire_waits()
    assert told(queue.qa) == []
    clock.move(seconds=1)
    expire_waits()
    assert told(queue.qa) == ["Your wait has ended, as nothing happened in 2h"]


def details_after_blocking(member):
    """What it learns from the command that its ended wait names."""
    assert "coral-board status" in member.call("GET", "wait")["summary"]
    return member.api.post("sessions/me/briefing")["details"]


def test_a_blocking_wait_ends_on_what_would_wake_a_parked_agent_even_if_that_came_first(queue):
    number = queue.add(assigned_to="Dev")
    wait(queue.dev, block=True)
    assert f"Task #{number} is ready for you" in details_after_blocking(queue.dev)

    wait(queue.dev, block=True)
    assert queue.dev.call("GET", "wait")["outcome"] == ""
    do(queue.lead, "nudge", number)
    assert f"Reminder: task #{number} is pending" in details_after_blocking(queue.dev)
    assert (told(queue.dev), queue.qa.read()) == ([], [])


@pytest.mark.parametrize(
    ("awaited", "outcome"),
    [({}, "cancelled"), ({"teammate": "Orchestrator"}, "cancelled"), ({"teammate": "QA"}, "")],
)
def test_a_claim_ends_a_wait_for_work_and_no_other(queue, awaited, outcome):
    wait(queue.dev, **awaited)
    queue.add(by=queue.lead, assigned_to="Dev")
    claim(queue.dev)
    assert (queue.dev.call("GET", "wait")["outcome"], told(queue.dev)) == (outcome, [])


def test_a_question_that_is_still_open_is_not_put_to_the_operator_again(queue):
    for question in ("Blue?", "Blue?", "Round?", "Blue?"):
        wait(queue.dev, question=question)
    queue.call("POST", "messages", content="@Dev yes")
    assert queue.dev.read() == ["@Dev yes"]
    wait(queue.dev, question="Blue?")
    asked = [text for text in queue.qa.read() if text.startswith("@Operator")]
    assert asked == ["@Operator Blue?", "@Operator Round?", "@Operator Blue?"]


def test_too_long_a_wait_is_refused_in_days(queue):
    assert "at most 7 days" in wait(queue.dev, timeout_seconds=8 * 86400, expect=400)["detail"]


def test_a_blocking_wait_that_was_sent_to_the_background_still_wakes_its_agent(queue):
    number = queue.start(queue.qa)
    queue.dev.hook("PreToolUse")
    queue.dev.call("POST", "wait", task_id=number, block=True)
    queue.dev.hook("PreToolUse")
    assert queue.dev.agent.state == "working"
    queue.dev.hook("Stop")
    do(queue.qa, "complete", number)
    assert queue.dev.call("GET", "wait", hold_seconds=25)["outcome"] == "event"
    assert "Your wait has ended" in told(queue.dev)[0]
