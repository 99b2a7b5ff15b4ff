import pytest

from tasks.models import Task
from teams.briefing import briefing
from tests.tasks.team import Queue, claim, do


def test_a_task_goes_from_added_to_completed_and_keeps_its_history(queue):
    number = queue.add("Fix `login`", by=queue.lead, body="See $HOME\n<b>", assigned_to="dev")
    assert claim(queue.dev)["body"] == "See $HOME\n<b>"
    do(queue.dev, "complete", number, message="Done and tested")

    task = queue.task(number)
    assert (task["status"], task["priority"], task["result"]) == ("completed", "medium", "Done and tested")
    assert (task["created_by"], task["assigned_to"]) == ("Orchestrator", "Dev")
    assert task["created_at"] <= task["claimed_at"] <= task["finished_at"]
    assert [(event["by"], event["kind"]) for event in task["history"]] == [
        ("Orchestrator", "created"),
        ("Dev", "claimed"),
        ("Dev", "completed"),
    ]


def test_claims_take_own_tasks_first_then_go_by_priority_and_age(queue):
    low, old, new, critical = (queue.add(priority=name) for name in ("low", "high", "high", "critical"))
    own = queue.add(priority="low", assigned_to="Dev")
    queue.add(priority="critical", assigned_to="QA")

    order = [do(queue.dev, "complete", claim(queue.dev)["id"])["id"] for _ in range(5)]

    assert order == [own, critical, old, new, low]
    assert claim(queue.dev, expect=404)["code"] == "no_available_tasks"


def test_a_member_holds_one_task_and_cannot_take_another_members(queue):
    held, waiting = queue.start(queue.dev), queue.add(assigned_to="Dev")
    assert f"#{held}" in claim(queue.dev, expect=409)["detail"]
    for number in (held, waiting):
        assert "belongs to Dev" in claim(queue.qa, task_id=number, expect=409)["detail"]


def test_a_dependant_is_ready_only_when_every_dependency_is_completed(queue):
    first, second = queue.start(queue.dev), queue.start(queue.qa)
    last = queue.add(blocked_by=[first, second])
    do(queue.dev, "complete", first)
    assert queue.task(last)["blockers"] == [second]
    assert claim(queue.dev, task_id=last, expect=409)["code"] == "task_blocked"
    assert do(queue.qa, "complete", second)["next_task_id"] == last
    assert queue.task(queue.add(blocked_by=[first]))["status"] == "pending"


@pytest.mark.parametrize(("verb", "options"), [("complete", {"failed": True}), ("cancel", {})])
def test_a_failed_or_cancelled_dependency_unblocks_nothing(queue, verb, options):
    first = queue.start(queue.dev)
    second = queue.add(blocked_by=[first])
    do(queue, verb, first, **options)
    assert queue.task(second)["status"] == "blocked"
    assert queue.call("PATCH", f"tasks/{second}", blocked_by=[])["status"] == "pending"


def test_a_failed_task_can_be_queued_again(queue):
    first = queue.start(queue.dev)
    second = queue.add(blocked_by=[first])
    do(queue.dev, "complete", first, failed=True, message="No access")
    again = do(queue.lead, "reassign", first, assignee="QA")
    assert (again["status"], again["finished_at"], again["result"]) == ("pending", None, "")
    do(queue.qa, "complete", claim(queue.qa)["id"])
    assert queue.task(second)["status"] == "pending"


def test_a_cycle_is_refused_and_changes_nothing(queue):
    a = queue.add()
    b = queue.add(blocked_by=[a])
    c = queue.add(blocked_by=[b])
    refusal = queue.call("PATCH", f"tasks/{a}", title="New", blocked_by=[c], expect=400)
    assert f"#{a} waits for #{c} waits for #{b} waits for #{a}" in refusal["detail"]
    assert queue.call("PATCH", f"tasks/{a}", blocked_by=[a], expect=400)["code"] == "dependency_cycle"
    assert (queue.task(a)["title"], queue.task(a)["status"]) == ("Work", "pending")


def test_a_new_dependency_takes_a_task_out_of_progress(queue):
    held, other = queue.start(queue.dev), queue.add()
    edited = queue.call("PATCH", f"tasks/{held}", blocked_by=[other], priority="high")
    assert (edited["status"], edited["assigned_to"], edited["priority"]) == ("blocked", "Dev", "high")
    assert claim(queue.dev)["id"] == other


@pytest.mark.parametrize("holder", ["dev", "lead"])
def test_completing_a_task_that_was_reassigned_is_refused_naming_the_new_owner(queue, holder):
    holder = getattr(queue, holder)
    number = queue.start(holder)
    do(queue, "nudge", number)
    do(queue, "reassign", number, assignee="QA")

    assert "belongs to QA" in do(holder, "complete", number, expect=409)["detail"]
    assert queue.task(number)["status"] == "pending"
    assert holder.due() == []


def test_who_may_change_a_task(queue):
    number = queue.start(queue.dev)
    for member in (queue.dev, queue.qa):
        do(member, "cancel", number, expect=403)
        do(member, "reassign", number, assignee="QA", expect=403)
        do(member, "nudge", number, expect=403)
        member.call("PATCH", f"tasks/{number}", title="Mine", expect=403)
    do(queue.qa, "reassign", number, assignee=None, expect=403)
    do(queue.qa, "complete", number, expect=409)
    assert do(queue.lead, "complete", number)["status"] == "completed"
    assert do(queue.lead, "cancel", number, expect=409)["code"] == "task_ended"
    assert do(queue.qa, "cancel", queue.add(by=queue.qa))["status"] == "cancelled"


def test_a_task_given_back_goes_to_someone_else_unless_asked_for_by_number(queue):
    number = queue.start(queue.dev)
    assert do(queue.dev, "reassign", number, assignee="")["assigned_to"] is None
    claim(queue.dev, expect=404)
    assert claim(queue.dev, task_id=number)["status"] == "in_progress"


def test_the_tasks_of_a_member_who_leaves_return_to_the_queue(queue):
    numbers = [queue.start(queue.dev), queue.add(assigned_to="Dev")]
    queue.dev.call("DELETE", "subscribe")
    assert {(queue.task(n)["status"], queue.task(n)["assigned_to"]) for n in numbers} == {("pending", None)}


def test_boards_do_not_share_tasks(queue, operator, join):
    other = Queue(operator, join, "feat/auth")
    number = queue.add()
    other.dev.call("GET", f"tasks/{number}", expect=404)
    claim(other.dev, task_id=number, expect=404)
    other.call("POST", "tasks", title="x", blocked_by=[number], expect=400)
    other.dev.api.get("board/team/tasks", expect=403)


def test_a_board_is_deleted_with_its_tasks(queue):
    queue.add(blocked_by=[queue.start(queue.dev)])
    queue.add()
    queue.call("DELETE", "")
    assert not Task.objects.exists()


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"title": " "}, "title"),
        ({"title": "x" * 513}, "512"),
        ({"title": "two\nlines"}, "one line"),
        ({"body": "x" * (256 * 1024 + 1)}, "256 KiB"),
        ({"priority": "urgent"}, "critical, high, medium, low"),
        ({"assigned_to": "Devv"}, "Dev"),
        ({"blocked_by": [999]}, "#999"),
        ({"blocked_by": [2**70]}, "blocked_by"),
        ({"blocked_by": "1"}, "list"),
        ({"remind_at": "soon"}, "2h"),
    ],
)
def test_bad_input_is_named_and_adds_nothing(queue, fields, words):
    refusal = queue.call(
        "POST", "tasks", expect=404 if "assigned_to" in fields else 400, **{"title": "x", **fields}
    )
    assert words in refusal["detail"]
    assert not Task.objects.exists()


def test_a_retried_claim_or_completion_happens_once(queue):
    first, second = queue.add(), queue.add()
    assert [claim(queue.dev, headers={"Idempotency-Key": "a"})["id"] for _ in range(2)] == [first, first]
    for _ in range(2):
        assert do(queue.dev, "complete", first, headers={"Idempotency-Key": "b"})["status"] == "completed"
    assert queue.task(second)["status"] == "pending"


def test_the_list_has_every_open_task_and_a_page_of_ended_ones(queue, django_assert_max_num_queries):
    ended = [do(queue, "cancel", queue.add(by=queue.dev))["id"] for _ in range(4)]
    low, high = queue.add(priority="low", blocked_by=ended), queue.add(priority="high", assigned_to="QA")

    def listed(**query):
        return [task["id"] for task in queue.dev.call("GET", "tasks", **query)["tasks"]]

    with django_assert_max_num_queries(6):
        assert listed(limit=2) == [high, low, ended[3], ended[2]]
    assert listed(status="cancelled", offset=2) == [ended[1], ended[0]]


def test_the_briefing_names_my_task_and_what_is_ready_for_me(queue):
    assert "You hold no task." in briefing(queue.dev.agent)
    held, ready = queue.start(queue.dev, title="Build it"), queue.add("Test it", assigned_to="Dev")
    text = briefing(queue.dev.agent)
    assert f"Your task is #{held}" in text
    assert f"Ready for you to claim: #{ready} Test it" in text
