import tracemalloc

import pytest

from agents.models import Agent, State
from boards.models import Board, Subscription, Wait
from core.errors import Invalid
from core.routing import reverse
from dashboard.waiting import MAX_TREES, trees
from health import jobs
from health.graph import graph_of
from health.report import report_on
from health.snapshot import snapshot_of
from tasks import queries
from tasks.models import Status, Task
from tests.support.counting import count_executed_lines
from tests.support.dependencies import build_chain, build_diamonds, build_fan, create_tasks


@pytest.mark.parametrize("blocker_status", [Status.PENDING, Status.CANCELLED])
@pytest.mark.parametrize("build_dependencies", [build_chain, build_diamonds, build_fan])
def test_check_sweep_and_trees_grow_linearly_with_task_count(team, build_dependencies, blocker_status):
    board, assignees = Board.objects.get(), [team.dev.subscription, team.qa.subscription]

    def run_health_code():
        report = report_on(board)
        assert "held up by task" in report.text
        assert trees(report.graph)
        jobs.sweep()

    line_counts, output_sizes = [], []
    for task_count in (100, 400):
        Task.objects.all().delete()
        create_tasks(board, build_dependencies(task_count), assignees, blocker_status)
        line_counts.append(count_executed_lines(run_health_code))
        output_sizes.append(len(str(team.report())))
    assert line_counts[1] < 4.5 * line_counts[0]
    assert output_sizes[1] < 4.5 * output_sizes[0]


@pytest.mark.parametrize("is_cycle", [False, True])
def test_graph_grows_linearly_with_waiting_member_count(db, is_cycle):
    def create_snapshot(member_count):
        board = Board.objects.create(name=str(member_count), folded_name=str(member_count))
        agents = Agent.objects.bulk_create(
            Agent(session_id=f"{board}-{index}", state=State.WAITING) for index in range(member_count)
        )
        members = Subscription.objects.bulk_create(
            Subscription(board=board, agent=agent, job_title=agent.session_id) for agent in agents
        )
        snapshot = snapshot_of(board)
        teammates = members[1:] + members[:1] * is_cycle
        snapshot.waits = [
            Wait(subscription=member, teammate=teammate)
            for member, teammate in zip(members, teammates, strict=False)
        ]
        return snapshot

    small, large = create_snapshot(50), create_snapshot(200)
    assert count_executed_lines(lambda: trees(graph_of(large))) < 4.5 * count_executed_lines(
        lambda: trees(graph_of(small))
    )
    graph = graph_of(large)
    assert [len(deadlock.cycle) for deadlock in graph.deadlocks] == [200] * is_cycle
    assert [len(root.held_up) for root in graph.roots] == [199] * (not is_cycle)


def test_chain_longer_than_recursion_limit_has_one_edge_and_rejects_cycle(team):
    board = Board.objects.get()
    first, *_, last = create_tasks(board, build_chain(3000), [team.qa.subscription])
    assert [(edge["agent"], edge["on"]) for edge in team.report()["edges"]] == [("QA", f"task #{first.pk}")]

    tracemalloc.start()
    try:
        with pytest.raises(Invalid, match=f"#{first.pk} waits for #{last.pk} waits for") as error:
            queries.dependencies(board, [last.pk], of=first)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak_bytes < 5 * 2**20
    assert len(error.value.detail) < 500


def test_cancelled_blockers_of_one_task_are_one_item(team):
    *cancelled, failed, pending = (team.add() for _ in range(4))
    blocked = team.add(blocked_by=[*cancelled, failed, pending])
    Task.objects.filter(pk__in=cancelled).update(status=Status.CANCELLED)
    Task.objects.filter(pk=failed).update(status=Status.FAILED)
    assert [item["suggestion"] for item in team.report()["items"]] == [
        f"coral-board task reassign {failed} --to Dev",
        f"coral-board task edit {blocked} --blocked-by {failed},{pending}",
    ]


def test_dashboard_limits_trees_and_counts_omitted_ones(team, admin_client):
    create_tasks(Board.objects.get(), build_fan(2 * (MAX_TREES + 7)), [team.qa.subscription])
    team_page = admin_client.get(reverse("team", "team")).text
    assert team_page.count("<figure>") == MAX_TREES
    assert "7 more root blockers" in team_page
    assert "7 more root blockers" in admin_client.get(reverse("home")).text
