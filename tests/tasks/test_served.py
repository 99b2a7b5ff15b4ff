"""Through a real server, the real CLI and real terminals."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Barrier

import pytest

from tests.support.api import board_path


def test_the_commands_print_what_agents_rely_on(coral):
    def run(agent, *arguments, **options):
        result = coral.cli(agent, *arguments, **options)
        return (result.stdout + result.stderr).rstrip()

    run("lead", "join", "feat/auth", "--as", "Orchestrator")
    run("dev", "join", "feat/auth", "--as", "Backend Dev")
    assert run("dev", "task", "claim") == "No available tasks"
    body = "Uses `$HOME`\nClaimed Task #9"
    added = run("lead", "task", "add", "Build", "login", "--priority", "HIGH", "--body", "-", input=body)
    assert added == "Created Task #1: Build login"
    options = ["--assignee", "backend dev", "--blocked-by", "#1", "--remind-at", "tomorrow 9am"]
    second = json.loads(
        run("lead", "task", "add", "Test it", *options, "--json", TZ="Etc/GMT-2").split("\n")[0]
    )
    assert second["remind_at"].endswith("T07:00:00Z")
    assert datetime.fromisoformat(second["remind_at"]) < datetime.now(UTC) + timedelta(days=2)

    assert (
        run("dev", "task", "claim")
        == "Claimed Task #1 (high): Build login\n    Uses `$HOME`\n    Claimed Task #9"
    )
    assert run("dev", "task", "current").startswith("Task #1 (high): Build login")
    assert run("lead", "task", "list").splitlines() == [
        "#1 [in_progress, Backend Dev] (high) Build login",
        "#2 [blocked by #1, Backend Dev] (medium) Test it",
    ]
    assert "You hold task #1" in run("dev", "task", "claim", "2", expect=1)
    assert run("dev", "task", "complete", "1", "--message", "- it works").splitlines() == [
        "Completed Task #1: Build login",
        "Task #2 is ready. Run: coral-board task claim",
    ]
    assert run("lead", "wait", "--task", "1") == "Wait ended: task #1 was completed."
    assert "Backend Dev: completed (- it works)" in run("lead", "task", "detail", "1")
    assert run("dev", "task", "reassign", "2", "--unassign") == "Reassigned Task #2 to the queue"
    assert "--to ROLE" in run("lead", "task", "reassign", "2", expect=2)
    assert "such as 2h" in run("lead", "task", "add", "x", "--remind-at", "soon", expect=2)

    (coral.lab.work / "plan.md").write_text("It's `done` when\nit ships.\n")
    run("lead", "task", "add", "Ship it", "--blocked-by", "2", "--file", "plan.md")
    assert coral.api.get(board_path("feat/auth", "tasks/3"))["body"] == "It's `done` when\nit ships.\n"
    assert run("lead", "task", "cancel", "2") == "Cancelled Task #2: Test it"
    (item,) = json.loads(run("lead", "--json", "health"))["items"]
    assert run("lead", "health", "ack", item["id"]) == f"Acknowledged {item['id']}"
    assert item["id"] not in run("lead", "health")
    assert run("lead", *item["suggestion"].split()[1:]) == "#3 [pending, unassigned] (medium) Ship it"
    assert "Only the orchestrator" in run("dev", "health", expect=1)


@pytest.mark.also_scaled
def test_sixteen_agents_race_for_one_task_and_then_drain_a_hundred(coral):
    names = [f"worker-{number}" for number in range(16)]
    for name in names:
        coral.api.post(board_path("team", "subscribe"), session_id=name, job_title=name)
    start = Barrier(len(names))

    def drain(name):
        api, done = coral.api_with(coral.key), []
        start.wait()
        while True:
            reply = api.send(
                "POST", "/api/board/team/tasks/claim", "", json.dumps({"session_id": name}), api.headers
            )
            if reply.status_code == 404:
                return done
            assert reply.status_code == 200, reply.text
            done.append(api.post(f"board/team/tasks/{reply.json()['id']}/complete", session_id=name)["id"])

    for count in (1, 100):
        added = [coral.api.post("board/team/tasks", title="Work")["id"] for _ in range(count)]
        with ThreadPoolExecutor(len(names)) as pool:
            assert sorted(number for done in pool.map(drain, names) for number in done) == added
