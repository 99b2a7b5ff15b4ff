import psutil

from tests.support.api import board_path
from tests.support.waiting import until

BOARD = "Demo (scripted)"


def test_the_demo_stalls_is_nudged_and_ends_with_a_question_for_the_operator(make_coral):
    coral = make_coral().start(command="demo")
    until(lambda: "follow a script" in coral.log, 60, lambda: coral.log)

    def get(path):
        return coral.api.get(board_path(BOARD, path))

    def explain():
        return f"{get('health')['text']}\n{coral.messages(BOARD)}\n{coral.log}"

    def escalated():
        report = get("health")
        return any(item["kind"] == "escalated" for item in report["items"]) and report

    stalled = until(escalated, 90, explain)
    (item,) = stalled["items"]
    assert item["agent"] == "Frontend Dev"
    assert "QA Engineer" in stalled["root_blockers"][0]["held_up"]

    until(lambda: get("health")["questions"], 60, explain)
    history = [(event["by"], event["kind"]) for event in get(f"tasks/{item['task']}")["history"]]
    assert history[-2:] == [("Orchestrator", "reminded"), ("Frontend Dev", "completed")]
    assert get("health")["items"] == []

    coral.post("@Orchestrator yes", BOARD)
    until(lambda: [task["status"] for task in get("tasks")["tasks"]] == ["completed"] * 4, 30, explain)

    panes = [int(pid) for pid in coral.tmux("list-panes", "-a", "-F", "#{pane_pid}").split()]
    agents = [psutil.Process(pid) for pid in panes]
    assert (len(agents), coral.stop()) == (4, 0)
    until(lambda: not any(agent.is_running() and agent.status() != "zombie" for agent in agents))
