from agents.actions import set_state
from agents.models import State
from tests.health.team import park
from tests.tasks.team import do, told


def roots(team):
    return {root["name"]: sorted(root["held_up"]) for root in team.report()["root_blockers"]}


def test_waits_questions_and_dependencies_lead_to_one_root_blocker(team, join):
    writer = join("Writer", receive_mode="mentions")
    held = team.start(team.dev)
    set_state(team.dev.agent, State.AT_PROMPT, "a permission dialog is open")
    team.add(assigned_to="QA", blocked_by=[team.add(blocked_by=[held])])
    writer.post("@QA what did you find?", ask=True)
    team.lead.read()
    park(team.lead, teammate="Writer")

    report = team.report()
    assert "3 agents are held up by Dev, who is at a permission prompt" in report["text"]
    assert {(edge["agent"], edge["kind"], edge["on"]) for edge in report["edges"]} == {
        ("Orchestrator", "wait", "Writer"),
        ("Writer", "question", "QA"),
        ("QA", "dependency", "Dev"),
    }
    assert (report["deadlocks"], team.items()) == ([], [("at_prompt", "Dev", held)])


def test_a_deadlock_is_named_once_and_brings_the_check_forward(team, join):
    writer = join("Writer", receive_mode="mentions")
    held = team.start(team.dev)
    park(team.dev, teammate="QA")
    park(team.qa, task_id=held)
    park(writer, teammate="QA")

    (deadlock,) = team.report()["deadlocks"]
    assert deadlock["text"] == (
        f"Deadlock: Dev waits for QA (a message), who waits for Dev (task #{held}). It also holds up Writer."
    )
    assert (roots(team), team.items()) == ({}, [("deadlock", "Dev", None)])
    team.after(seconds=2)
    assert told(team.lead) == ["Health check: 1 item to judge"]


def test_waiting_for_ones_own_task_is_a_deadlock(team):
    park(team.dev, task_id=team.start(team.dev))
    assert team.report()["deadlocks"][0]["cycle"] == ["Dev"]


def test_an_agent_that_works_on_is_not_held_up_by_its_question(team):
    team.dev.post("@QA which browser?", ask=True)
    assert roots(team) == {"QA": ["Dev"]}
    team.dev.become(State.WORKING)
    assert roots(team) == {}


def test_an_idle_root_becomes_an_item_after_ten_minutes_and_a_working_one_never(team):
    park(team.qa, teammate="Dev")
    team.clock.move(minutes=9)
    assert (roots(team), team.items()) == ({"Dev": ["QA"]}, [])
    team.clock.move(minutes=1)
    assert team.items() == [("root_blocker", "Dev", None)]
    team.dev.become(State.WORKING)
    team.clock.move(minutes=10)
    assert (roots(team), team.items()) == ({"Dev": ["QA"]}, [])


def test_a_task_that_nobody_will_finish_is_a_root(team):
    first = team.add()
    second = team.add(assigned_to="QA", blocked_by=[first])
    assert roots(team) == {f"task #{first}": ["QA"]}
    assert team.report()["items"][0]["suggestion"] == f"coral-board task reassign {first} --to Dev"
    team.dev.become(State.WORKING), team.start(team.qa), park(team.lead, task_id=first)
    assert team.report()["items"][0]["suggestion"] == f"coral-board task edit {first} --priority critical"

    do(team, "cancel", first)
    (item,) = team.report()["items"]
    assert (item["kind"], item["task"]) == ("dead_dependency", second)
    assert item["suggestion"] == f"coral-board task edit {second} --blocked-by none"


def test_a_question_stays_open_until_it_is_answered(team):
    asked = team.qa.post("@Dev which port?", ask=True)["id"]
    team.dev.post("Unrelated news")
    team.qa.post("Anyone?", reply_to=asked)
    team.clock.move(minutes=10)
    assert ("unanswered", "QA", None) in team.items()
    team.dev.post("8420", reply_to=asked)
    assert (roots(team), team.items()) == ({}, [])


def test_a_question_for_the_operator_is_listed_until_the_operator_answers(team):
    park(team.dev, question="May I drop the table?")
    (question,) = team.report()["questions"]
    assert (question["agent"], question["text"]) == ("Dev", "May I drop the table?")
    team.call("POST", "messages", content="No", reply_to=question["id"])
    assert (team.report()["questions"], roots(team)) == ([], {})
