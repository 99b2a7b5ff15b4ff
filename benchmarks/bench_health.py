"""The rules' sweep over 50 teams of 10, and the check of one team with thousands of dependent tasks."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from itertools import pairwise
from typing import Any

from benchmarks.bench_idle import cpu_seconds
from benchmarks.ratio import Ratio, in_turns_ms, median_ms
from tests.support.server import Coral
from tests.support.waiting import until

TEAMS, MEMBERS = 50, 10
BUDGET_MS = 250
SMALL_TASK_COUNT, LARGE_TASK_COUNT, IDLE_TASK_COUNT = 500, 5000, 1500
IDLE_SECONDS = 20


def measure() -> Iterator[Ratio]:
    with closing(Coral()) as coral:
        sweep_times = _run_scenario(coral, "sweeps")
    for work, took in sweep_times.items():
        yield Ratio(f"sweep of {TEAMS} teams of {MEMBERS}, {work}", took, "its budget", BUDGET_MS)
    with closing(Coral()) as coral:
        yield Ratio(
            "a rule's threshold to its nudge, at worst", _lateness(coral.start()), "its bound", 5, "s"
        )
    with closing(Coral()) as coral:
        graph_times = _run_scenario(coral, "graphs")
    for work, (small_ms, large_ms) in graph_times.items():
        yield Ratio(f"{work} of {LARGE_TASK_COUNT} tasks", large_ms, f"of {SMALL_TASK_COUNT}", small_ms)
    with closing(Coral()) as loaded, closing(Coral()) as empty:
        _run_scenario(loaded, "idle")
        percentages = _measure_idle_cpu(loaded.start(), empty.start())
    work = f"idle CPU with a chain of {IDLE_TASK_COUNT} tasks"
    yield Ratio(work, percentages[0], "an empty server", percentages[1], "% of a core")


def _run_scenario(coral: Coral, name: str) -> Any:
    """Run `SCENARIOS[name]` in a subprocess that uses the data directory of `coral`. Return its result."""
    coral.coral("token")
    return json.loads(subprocess.check_output([sys.executable, "-m", __name__, name], env=coral.environ))


def _measure_idle_cpu(*servers: Coral) -> list[float]:
    time.sleep(5)
    baselines = {server: cpu_seconds(server) for server in servers}
    time.sleep(IDLE_SECONDS)
    return [100 * (cpu_seconds(server) - baseline) / IDLE_SECONDS for server, baseline in baselines.items()]


def _lateness(coral: Coral) -> float:
    """From one nudge to the next, less the rule's patience. The agent's turn in between counts against us."""
    coral.launch("Dev")
    coral.api.put("board/team/settings", health={"on": True, "claim_nudge": {"after_min": 0.05, "nudges": 3}})
    coral.api.post("board/team/tasks", title="Work", assigned_to="Dev")
    times = []
    for count in (1, 2, 3):
        until(lambda count=count: len(coral.api.get("board/team/health")["nudges"]) >= count)
        times.append(time.monotonic())
    return max(later - earlier for earlier, later in pairwise(times)) - 3


def _add_team(name: str) -> None:
    from agents.models import Agent
    from boards import actions as boards
    from health import actions as health
    from tasks import actions as tasks

    roles = ["Orchestrator", *(f"Dev {number}" for number in range(1, MEMBERS))]
    lead, *workers = (
        boards.subscribe(
            Agent.objects.create(session_id=f"{name}-{role}", origin="launched", state="idle"), name, role
        )
        for role in roles
    )
    board = lead.board
    health.change_settings(board, on=True, interval_min=1440)
    for worker in workers[:6]:
        held = tasks.claim(worker, tasks.add_task(board, lead, "Build", assignee=worker).pk)
        tasks.add_task(board, lead, "Check", assignee=workers[6], blocked_by=[held.pk])
    Agent.objects.filter(pk__in=[worker.agent_id for worker in workers[:6]]).update(state="working")
    tasks.add_task(board, lead, "Document", assignee=workers[7])
    boards.post(board, workers[6], "@Dev 1 which port?", ask=True)
    boards.start_wait(workers[8], timedelta(days=1), "teammate", workers[1])
    boards.start_wait(lead, timedelta(days=1), held.key)


def _time_sweeps() -> dict[str, float]:
    import time_machine
    from django.db import transaction
    from django.utils import timezone

    from health.jobs import sweep
    from health.models import Intervention

    with transaction.atomic():
        for number in range(TEAMS):
            _add_team(f"team-{number}")
    took = {"nothing due": median_ms(sweep, 15)}
    with time_machine.travel(timezone.now() + timedelta(minutes=10)):
        took["a nudge due in every team at once"] = median_ms(sweep, 1)
    assert Intervention.objects.count() == TEAMS
    return took


def _create_dependent_tasks(shape: str, task_count: int) -> Any:
    """Return a board of two idle workers with the health check on, and tasks from `build_<shape>`."""
    from agents.models import Agent
    from boards.actions import subscribe
    from health.actions import change_settings
    from tests.support import dependencies

    name = f"{shape}-{task_count}"
    workers = [
        subscribe(Agent.objects.create(session_id=f"{name}-{role}", origin="named", state="idle"), name, role)
        for role in ("Dev", "QA")
    ]
    board = workers[0].board
    change_settings(board, on=True, interval_min=1440)
    dependencies.create_tasks(board, getattr(dependencies, f"build_{shape}")(task_count), workers)
    return board


def _time_graphs() -> dict[str, list[float]]:
    from health.report import report_on

    def render_check(board: Any) -> str:
        return report_on(board).text

    times = {}
    for shape in ("chain", "diamonds", "fan"):
        boards = [_create_dependent_tasks(shape, count) for count in (SMALL_TASK_COUNT, LARGE_TASK_COUNT)]
        times[f"check, {shape}"] = in_turns_ms(*(partial(render_check, board) for board in boards), rounds=3)
    return times


SCENARIOS = {
    "sweeps": _time_sweeps,
    "graphs": _time_graphs,
    "idle": lambda: _create_dependent_tasks("chain", IDLE_TASK_COUNT).name,
}

if __name__ == "__main__":
    from coral_site import setup

    setup.load_django()
    print(json.dumps(SCENARIOS[sys.argv[1]]()))
