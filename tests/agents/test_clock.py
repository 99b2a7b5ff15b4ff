"""Stored deadlines after the system clock is set back."""

from datetime import timedelta

from django.utils import timezone

from agents import clock, watcher
from agents.actions import observe
from agents.tmux import Pane
from agents.vendors.base import Activity, Failure, Sight
from boards.actions.waits import start_wait
from boards.jobs import expire_waits


def test_retry_and_back_off_keep_their_length_when_the_clock_is_set_back(join, time_machine):
    def get_due_counts_after(seconds):
        time_machine.move_to(earlier + timedelta(seconds=seconds), tick=False)
        clock.correct_future_timestamps()
        return len(dev.due()), len(qa.due())

    dev, qa = join("Dev"), join("QA")
    qa.post("@Dev hello")
    dev.wake(receive=False)
    observe(qa.agent, Sight(Activity.IDLE, "a limit is showing", failure=Failure.USAGE_LIMIT))
    earlier = timezone.now() - timedelta(hours=1)
    assert [get_due_counts_after(seconds) for seconds in (0, 29, 31, 299, 301)] == [
        (0, 0),
        (0, 0),
        (1, 0),
        (1, 0),
        (1, 1),
    ]


def test_wait_expires_after_its_timeout_when_the_clock_is_set_back(join, time_machine):
    dev = join("Dev")
    start_wait(dev.subscription, timedelta(minutes=1))
    earlier, due_counts = timezone.now() - timedelta(hours=1), []
    for seconds in (0, 59, 61):
        time_machine.move_to(earlier + timedelta(seconds=seconds), tick=False)
        expire_waits()
        due_counts.append(len(dev.due()))
    assert due_counts == [0, 0, 1]


def test_pane_output_with_an_earlier_timestamp_counts_as_a_change(join, monkeypatch, time_machine):
    monkeypatch.setattr(watcher, "QUIET_AFTER_SECONDS", -1)
    agent, now = join("Dev").agent, int(timezone.now().timestamp())
    assert [watcher._may_have_changed(agent, Pane("%0", 1, last_output=now)) for _ in range(2)][1] is False
    time_machine.move_to(now - 3600)
    assert watcher._may_have_changed(agent, Pane("%0", 1, last_output=now - 3600))
