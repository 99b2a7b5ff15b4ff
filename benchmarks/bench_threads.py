"""How soon `wait` hears of a post among many waiters, and whether reading costs more in a long thread."""

import selectors
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from typing import Any
from urllib.parse import urlencode

from benchmarks.ratio import Ratio, in_turns_ms
from tests.support.server import Coral

WAITERS = 500
SMALL, LARGE = 1_000, 100_000
# Posting this many one by one would take minutes.
FILL = """
import sys
from django.db.models import F
from coral_site import setup
setup.load_django()
from boards.models import Message
from threads.models import Thread
thread, count = Thread.objects.get(subject=sys.argv[1]), int(sys.argv[2])
writer = thread.readers.get(card__name="writer")
Message.objects.bulk_create(
    Message(log=thread, seq=seq, sender_id=writer.agent_id, job_title="writer", subject="s", content="b"*200)
    for seq in range(1, count + 1)
)
Thread.objects.filter(pk=thread.pk).update(last_seq=count, message_count=count)
thread.readers.exclude(pk=writer.pk).update(unread=F("unread") + count)
"""


class Caller:
    """One enrolled agent's token, under any alias."""

    def __init__(self, coral: Coral, alias: str) -> None:
        self.api, self.alias = coral.api_of("bench"), alias

    def call(self, method: str, route: str, **arguments: Any) -> Any:
        return self.api.call(method, f"threads/{route}".rstrip("/"), as_agent=self.alias, **arguments)


def measure() -> Iterator[Ratio]:
    with closing(Coral()) as coral:
        coral.start().cli("bench", "agents", "inbox")
        yield from _reading(coral)
        alone = _wake_ms(coral)
        with ExitStack() as waiters:
            parked = _park(coral, waiters)
            among_many = _wake_ms(coral)
            assert not parked.select(0), "A waiter that should have been parked was answered."
        yield Ratio(f"post sent to wait answered, {WAITERS} others parked", among_many, "alone", alone)


def _reading(coral: Coral) -> Iterator[Ratio]:
    readers = {size: Caller(coral, f"reader of {size}") for size in (SMALL, LARGE)}
    for size, reader in readers.items():
        Caller(coral, "writer").call("POST", "", subject=f"long-{size}", members=[reader.alias])
        subprocess.run([sys.executable, "-c", FILL, f"long-{size}", str(size)], env=coral.environ, check=True)

    def compared(work: str, route: str) -> Ratio:
        small_call, large_call = (partial(readers[size].call, "GET", route.format(size)) for size in readers)
        small, large = in_turns_ms(small_call, large_call, rounds=60)
        return Ratio(f"{work}, {LARGE:,} messages", large, f"{SMALL:,} messages", small)

    yield compared("history", "long-{}/messages")
    yield compared("inbox with all unread", "inbox")
    for size, reader in readers.items():
        reader.call("POST", "ack", thread=f"long-{size}", to_seq=size - 5)
    yield compared("inbox with 5 unread", "inbox")


def _park(coral: Coral, waiters: ExitStack) -> selectors.BaseSelector:
    parked = waiters.enter_context(selectors.DefaultSelector())
    token = coral.state_of("bench")["token"]
    for number in range(WAITERS):
        (waiter := Caller(coral, f"waiter {number}")).call("GET", "inbox")
        query = urlencode({"as_agent": waiter.alias, "timeout_secs": 300})
        connection = waiters.enter_context(socket.create_connection(("127.0.0.1", coral.port)))
        request = (
            f"GET /api/threads/wait?{query} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}"
        )
        connection.sendall(f"{request}\r\n\r\n".encode())
        parked.register(connection, selectors.EVENT_READ)
    return parked


def _wake_ms(coral: Coral, times: int = 100) -> float:
    poster, listener = Caller(coral, "poster"), Caller(coral, "listener")
    thread = poster.call("POST", "", subject="ping", members=["listener"])["thread"]["id"]

    def wait() -> tuple[float, str]:
        page = listener.call("GET", "wait")
        return time.perf_counter(), page["messages"][0]["id"]

    delays = []
    with ThreadPoolExecutor(1) as pool:
        for _ in range(times):
            waiting = pool.submit(wait)
            # Long enough for it to be parked, and for the run to span the server's rechecks of the others.
            time.sleep(0.15)
            sent = time.perf_counter()
            poster.call("POST", f"{thread}/messages", subject="ping")
            answered, message = waiting.result()
            delays.append((answered - sent) * 1000)
            listener.call("POST", "ack", message_ids=[message])
    return statistics.median(delays)
