import threading

from boards.models import RemoteSubscription
from boards.remotes import proxy
from core.errors import Unavailable
from core.thread_pool import SPARE_THREAD_COUNT, BlockingSection, WebThreadPool
from tests.support.waiting import until


def test_slow_remote_board_blocks_no_web_thread_and_surplus_threads_exit(monkeypatch):
    may_answer, waiting_threads = threading.Event(), []

    def call_remote_server(*arguments):
        with BlockingSection(1, "busy", "nested calls").acquire_slot():
            waiting_threads.append(threading.current_thread())
        return may_answer.wait(60)

    monkeypatch.setattr(proxy.client, "call", call_remote_server)
    monkeypatch.setattr(proxy, "remote_boards", lambda server: [RemoteSubscription(project="team")])
    with WebThreadPool(1) as pool:
        calls = [pool.submit(proxy.subscribers, "remote", "team") for _ in range(9)]
        assert isinstance(calls.pop().exception(30), Unavailable)
        assert pool.submit(str, "post").result(30) == "post"
        assert not any(call.done() for call in calls)

        may_answer.set()
        assert all(call.result(30) for call in calls)
        until(lambda: sum(thread.is_alive() for thread in waiting_threads) <= 1 + SPARE_THREAD_COUNT)
