"""Two web processes, two workers and beat, on PostgreSQL and Redis."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import HttpApi, board_path
from tests.support.forking import Fork
from tests.support.server import Coral
from tests.support.services import cut_connections
from tests.support.waiting import until

pytestmark = [pytest.mark.scaled, pytest.mark.slow, pytest.mark.xdist_group("cluster")]


class Cluster(Coral):
    def web(self, number):
        """A new connection to one web process or the other."""
        return HttpApi(self.urls[number % 2], self.key)

    def subscribe(self, board, names):
        for name in names:
            self.api.post(board_path(board, "subscribe"), session_id=name, job_title=name)


@pytest.fixture(scope="module")
def cluster(database):
    cluster = Cluster(database, spawn=Fork)
    try:
        cluster.start(beside=("worker", "worker", "beat"))
        cluster.urls = [cluster.url, cluster.add_web_process()]
        yield cluster
        assert cluster.stop(signal.SIGTERM) == 0, cluster.log
        assert "Traceback" not in cluster.log, cluster.log
    finally:
        cluster.close()


def at_once(work, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


def wake_ups(agent):
    return agent.screen().count("[coral] 1 new message")


def wait_until_told(cluster, agent, content, seconds=60):
    until(lambda: cluster.lab.model_calls(content), seconds, agent.explain)
    until(lambda: not agent.live()["held"], explain=agent.explain)
    agent.wait_for("idle")


def test_posters_and_readers_lose_repeat_and_reorder_nothing(cluster):
    posters, each, path = 6, 30, board_path("log", "messages")
    cluster.subscribe("log", [*(f"poster{number}" for number in range(posters)), "alone", "shared"])
    got = {"alone": [], "shared": []}

    def post(api, number):
        return [api.post(path, session_id=f"poster{number}", content=f"{n}")["id"] for n in range(each)]

    def read(api, name):
        def has_all():
            got[name].extend(message["id"] for message in api.get(path, session_id=name, limit=20))
            return len(got[name]) >= posters * each

        until(has_all, 60)
        return []

    jobs = [*((post, number) for number in range(posters)), (read, "alone"), *[(read, "shared")] * 3]
    posted = at_once(lambda number: jobs[number][0](cluster.web(number), jobs[number][1]), len(jobs))

    in_order = sorted(pk for ids in posted for pk in ids)
    assert len(set(in_order)) == posters * each
    assert all(ids == sorted(ids) for ids in posted)
    assert got["alone"] == sorted(got["shared"]) == in_order


def test_a_claim_has_one_winner(cluster):
    cluster.subscribe("queue", [f"claimer{number}" for number in range(12)])
    for number in range(3):
        cluster.api.post(board_path("queue", "tasks"), title=f"Task {number}")

    def claim(number):
        api, body = cluster.web(number), f'{{"session_id": "claimer{number}"}}'
        return api.send("POST", f"/api/{board_path('queue', 'tasks/claim')}", "", body, api.headers)

    replies = at_once(claim, 12)
    assert sorted(reply.status_code for reply in replies) == [200] * 3 + [404] * 9
    assert len({reply.json()["id"] for reply in replies if reply.ok}) == 3


def test_a_notice_is_typed_once(cluster):
    [agent] = cluster.launch("Dev", board="once")
    for number in range(4):
        cluster.web(number).post(board_path("once", "messages"), content=f"once-{number}")
        wait_until_told(cluster, agent, f"once-{number}")
    assert wake_ups(agent) == 4


def test_killing_redis_loses_no_message_or_notice(cluster):
    [agent] = cluster.launch("Dev", board="outage")
    cluster.cli("waiter", "join", "outage", "--as", "Waiter")
    waiter = cluster.api_of("waiter")
    waiter.post(board_path("outage", "wait"), block=True, teammate="Dev")

    cluster.redis.kill()
    waiter.post(board_path("outage", "messages"), content="with no Redis")
    assert waiter.get(board_path("outage", "wait"), hold_seconds=1)["outcome"] == ""
    cluster.redis.start()

    wait_until_told(cluster, agent, "with no Redis")
    assert wake_ups(agent) == 1
    assert [message["content"] for message in cluster.messages("outage")] == ["with no Redis"]
    assert cluster.launch("QA", board="after the outage")


def test_killing_workers_loses_no_message_or_notice(cluster):
    [agent] = cluster.launch("Dev", board="crash")
    for number, worker in enumerate(list(cluster.others["worker"])):
        cluster.post(f"crash-{number}", "crash")
        worker.kill()
        worker.wait()
        cluster.others["worker"].remove(worker)
    cluster.post("crash-2", "crash")
    cluster.add("worker", "worker")
    for number in range(3):
        wait_until_told(cluster, agent, f"crash-{number}")
    assert cluster.api_of(agent.session_id).get(board_path("crash", "messages")) == []


def test_every_process_reconnects_to_postgresql(coral):
    # A sweep may be in the middle of a query.
    coral.expects_tracebacks = True
    [agent] = coral.launch("Dev")
    cut_connections(coral.database_name)
    coral.post("after the cut")
    wait_until_told(coral, agent, "after the cut")


def test_there_is_one_beat(cluster):
    assert "already running" in cluster.coral("beat", expect=1).stderr
