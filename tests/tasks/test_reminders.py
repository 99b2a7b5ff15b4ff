from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from agents.models import Alert
from coral_board.moments import moment_in
from tasks.jobs import send_task_reminders
from tests.tasks.team import do, told

BERLIN = ZoneInfo("Europe/Berlin")


@pytest.fixture
def after(clock):
    def after(**elapsed):
        clock.move(**elapsed)
        send_task_reminders()

    return after


@pytest.mark.parametrize(
    ("text", "local"),
    [
        ("2h", "2027-03-01 15:00"),
        ("in 3 days", "2027-03-04 13:00"),
        ("1h30m", "2027-03-01 14:30"),
        ("14:30", "2027-03-01 14:30"),
        ("9:15", "2027-03-02 09:15"),
        ("5 PM", "2027-03-01 17:00"),
        ("12am", "2027-03-02 00:00"),
        ("tomorrow at 16:00", "2027-03-02 16:00"),
        ("2027-04-14", "2027-04-14 09:00"),
        ("2027-04-14 16:00", "2027-04-14 16:00"),
        ("2027-04-14T16:00:00Z", "2027-04-14 18:00"),
    ],
)
def test_times_are_read_as_people_write_them(clock, text, local):
    assert moment_in(text, BERLIN) == datetime.fromisoformat(local).replace(tzinfo=BERLIN)


@pytest.mark.parametrize("text", ["", "at", "14", "soon", "25:00", "13pm", "2027-02-30", "-2h", "999999999d"])
def test_what_is_no_time_is_not_guessed(text):
    assert moment_in(text, BERLIN) is None


def test_a_one_time_reminder_goes_to_the_assignee_once(queue, after):
    number = queue.start(queue.dev, title="Check the deploy", remind_at="2h")
    after(hours=2, seconds=-1)
    assert told(queue.dev) == []
    after(seconds=1)
    (reminder,) = queue.dev.wake()
    assert reminder.line == f"Reminder: task #{number} is in progress"
    assert "Check the deploy" in reminder.detail
    after(days=1)
    assert (told(queue.dev), told(queue.lead)) == ([], [])


def test_with_no_assignee_it_goes_to_the_orchestrator_and_then_to_the_operator(queue, after):
    number = queue.add(remind_at="90d")
    after(days=90)
    assert told(queue.lead) == [f"Reminder: task #{number} is pending"]
    queue.lead.call("DELETE", "subscribe")
    queue.call("PATCH", f"tasks/{number}", remind_at="1h")
    after(hours=1)
    assert f"Task #{number}" in Alert.objects.showing().get().text
    do(queue, "cancel", number)
    assert not Alert.objects.showing().exists()


@pytest.mark.parametrize(("when", "code"), [("90d1s", "too_far"), ("2027-03-01T11:59:00Z", "in_the_past")])
def test_it_is_in_the_next_ninety_days(queue, clock, when, code):
    assert queue.call("POST", "tasks", title="x", remind_at=when, expect=400)["code"] == code


@pytest.mark.parametrize("seconds", [30, 86400])
def test_periodic_reminders_never_pile_up_and_can_be_stopped(queue, after, seconds):
    number = queue.start(queue.dev)
    do(queue, "reminder", number, interval_seconds=seconds)
    after(seconds=seconds - 1)
    assert told(queue.dev) == []
    for _ in range(2):
        for _ in range(3):
            after(seconds=seconds)
        assert (len(told(queue.dev)), told(queue.dev)) == (1, [])
    after(seconds=seconds)
    queue.call("DELETE", f"tasks/{number}/reminder")
    after(seconds=seconds)
    assert told(queue.dev) == []


@pytest.mark.parametrize(
    ("verb", "options"), [("complete", {}), ("cancel", {}), ("reassign", {"assignee": "QA"})]
)
def test_reminders_end_with_their_reason(queue, after, verb, options):
    number = queue.start(queue.dev, remind_at="1h")
    do(queue, "reminder", number, interval_seconds=30)
    after(seconds=30)
    do(queue, verb, number, **options)
    after(hours=1)
    assert (told(queue.dev), told(queue.lead)) == ([], [])
    assert any("Reminder" in line for line in told(queue.qa)) == (verb == "reassign")


def test_a_nudge_wakes_a_parked_assignee_and_needs_an_open_assigned_task(queue):
    number = queue.start(queue.dev)
    queue.dev.call("POST", "wait")
    do(queue.lead, "nudge", number), do(queue, "nudge", number)
    assert told(queue.dev) == [f"Reminder: task #{number} is in progress"]
    for seconds in (29, 86401):
        do(queue, "reminder", number, interval_seconds=seconds, expect=400)
    assert do(queue, "nudge", queue.add(), expect=409)["code"] == "no_assignee"
    do(queue, "cancel", number)
    assert do(queue, "reminder", number, interval_seconds=30, expect=409)["code"] == "task_ended"
