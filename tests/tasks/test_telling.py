"""Who is woken for a task, and who is not."""

import pytest

from agents.actions import update
from agents.models import State
from tasks import jobs
from tests.tasks.team import claim, do, told


def ready(number):
    return [f"Task #{number} is ready for you. Run coral-board task claim"]


def test_an_assignee_is_told_once_when_the_task_is_ready_and_it_is_free(queue):
    first, other = queue.start(queue.qa), queue.start(queue.dev)
    second = queue.add("$(evil) @file", assigned_to="Dev", blocked_by=[first])
    assert told(queue.dev) == []
    do(queue.qa, "complete", first)
    assert told(queue.dev) == []
    do(queue.dev, "complete", other)
    assert (told(queue.dev), told(queue.dev), told(queue.qa), told(queue.lead)) == (ready(second), [], [], [])


def test_an_assignee_that_claims_by_itself_is_not_told(queue):
    queue.add(assigned_to="Dev")
    claim(queue.dev)
    assert told(queue.dev) == []


def test_a_task_wakes_its_parked_assignee(queue):
    queue.dev.call("POST", "wait")
    number = queue.add(assigned_to="Dev")
    assert told(queue.dev) == ready(number)


def test_a_pause_holds_the_news(queue):
    queue.call("POST", "pause")
    number = queue.add(assigned_to="Dev")
    assert (told(queue.dev), queue.dev.held()) == ([], "the board is paused")
    queue.call("POST", "resume")
    assert told(queue.dev) == ready(number)


def woken(members):
    return [member for member in members if told(member)]


def test_each_unassigned_task_wakes_one_idle_worker(queue, join):
    workers = [queue.dev, queue.qa, join("Writer")]
    for worker in workers:
        queue.add(by=queue.lead)
        jobs.offer_unclaimed_work()
        assert woken([queue.lead, *workers]) == [worker]


def test_an_offer_that_is_not_taken_moves_on_and_never_comes_back(queue, clock):
    queue.add(), queue.add(), queue.add()
    queue.qa.become(State.WORKING)
    queue.dev.wake(), queue.qa.wake()
    queue.qa.become(State.IDLE)
    for _ in range(3):
        clock.move(minutes=5)
        jobs.offer_unclaimed_work()
        assert woken(queue.members) == []
    clock.move(seconds=1)
    queue.add()
    assert len(woken(queue.members)) == 1
    clock.move(minutes=4, seconds=59)
    jobs.offer_unclaimed_work()
    assert woken(queue.members) == []
    clock.move(seconds=1)
    jobs.offer_unclaimed_work()
    assert len(woken(queue.members)) == 1


def test_work_is_offered_as_soon_as_a_worker_is_free_or_the_chosen_one_is_gone(
    queue, django_capture_on_commit_callbacks
):
    for member in (queue.dev, queue.qa):
        member.become(State.WORKING)
    queue.add()
    with django_capture_on_commit_callbacks(execute=True):
        queue.qa.become(State.IDLE)
    with django_capture_on_commit_callbacks(execute=True):
        queue.dev.become(State.IDLE)
    assert woken(queue.members) == [queue.qa]
    with django_capture_on_commit_callbacks(execute=True):
        queue.qa.become(State.OFFLINE)
    assert woken(queue.members) == [queue.dev]


def test_no_offer_goes_to_the_parked_the_busy_or_the_creator(queue, join):
    writer = join("Writer")
    queue.start(queue.dev)
    queue.qa.call("POST", "wait", teammate="Dev")
    queue.add(by=writer)
    assert woken([*queue.members, writer]) == []


def test_a_long_pause_does_not_end_with_everyone_woken(queue, clock):
    queue.call("POST", "pause")
    queue.add()
    clock.move(minutes=6)
    jobs.offer_unclaimed_work()
    queue.call("POST", "resume")
    jobs.offer_unclaimed_work()
    assert woken(queue.members) == [queue.dev]


def test_an_offer_is_dropped_when_another_takes_the_task(queue):
    queue.add()
    claim(queue.qa)
    assert woken(queue.members) == []


def test_two_workers_cannot_hand_a_task_back_and_forth(queue):
    number = queue.add()
    for worker in (queue.dev, queue.qa):
        assert woken(queue.members) == [worker]
        do(worker, "reassign", claim(worker)["id"], assignee=None)
    assert (woken(queue.members), queue.task(number)["status"]) == ([], "pending")


@pytest.mark.parametrize(
    ("verb", "options", "words"),
    [("reassign", {"assignee": "QA"}, "it has gone to QA"), ("cancel", {}, "its status is now cancelled")],
)
def test_a_holder_hears_at_its_next_tool_call_that_its_task_is_gone(queue, verb, options, words):
    number = queue.start(queue.dev)
    do(queue.lead, verb, number, **options)
    assert queue.dev.due() == []
    assert f"Stop working on task #{number}: {words}" in queue.dev.hook("PostToolUse", tool_name="run")


def test_a_creator_is_woken_for_a_failure_and_for_its_last_task(queue):
    first, second, third = (queue.add(by=queue.lead, assigned_to="Dev") for _ in range(3))
    do(queue.dev, "complete", first)
    assert told(queue.lead) == []
    do(queue.dev, "complete", second, failed=True, message="No database")
    (failure,) = queue.lead.wake()
    assert (failure.line, "No database" in failure.detail) == (f"Your task #{second} failed", True)
    do(queue.dev, "complete", third)
    assert told(queue.lead) == [f"Your task #{third} was completed, and none that you added is still open"]


@pytest.mark.parametrize("leaves", [False, True])
def test_a_creator_is_told_of_a_task_that_came_back_until_someone_has_it(queue, leaves):
    number = queue.start(queue.dev, by=queue.lead)
    if leaves:
        queue.dev.call("DELETE", "subscribe")
    else:
        do(queue.dev, "reassign", number, assignee=None)
    assert f"Your task #{number} is back in the queue" in queue.lead.due()[0].line
    claim(queue.qa)
    assert told(queue.lead) == []


def test_a_parked_creator_is_woken_when_what_it_waits_for_can_no_longer_end(queue):
    first = queue.start(queue.dev, by=queue.lead)
    queue.lead.call("POST", "wait", task_id=queue.add(by=queue.lead, blocked_by=[first]))
    do(queue.dev, "complete", first, failed=True)
    assert told(queue.lead) == [f"Your task #{first} failed"]


def test_a_creator_that_has_added_more_is_not_told_of_what_was_its_last_task(queue):
    do(queue.dev, "complete", queue.start(queue.dev, by=queue.lead))
    queue.add(by=queue.lead)
    assert told(queue.lead) == []


@pytest.mark.parametrize("act", [claim, lambda dev: dev.call("POST", "tasks", title="More")])
def test_work_on_the_queue_renews_the_wake_budget(queue, act):
    queue.add()
    update(queue.dev.agent, peer_wakes=11)
    act(queue.dev)
    assert queue.dev.agent.peer_wakes == 0
