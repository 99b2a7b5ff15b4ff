import itertools
import json
import random
import re
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchmarks.soak.faults import DRAFT, OPEN_A_DIALOG, Faults
from benchmarks.soak.proxy import LossyProxy
from coral_board.connection import Connection
from coral_board.errors import Unreachable
from tests.support.server import Coral

ROLE = rf"""
[[on If no details came|Run: coral-board read|more unread]] [[run coral-board read]]
[[on \[coral\].*(task claim|Continue where)]] [[run coral-board task claim]]
[[on (?:Claimed Task|You hold task) #(\d+)]] [[run coral-board post --quiet 'holding \1']] [[sleep 0.3]] [[run coral-board task complete \1]]
[[on {OPEN_A_DIALOG}]] [[run touch approved]]
"""  # noqa: E501
POSTERS = 4
# Longer than the first two retries of a wake-up that seems to have been ignored.
SETTLE_SECONDS = 200


@dataclass(frozen=True)
class Plan:
    seed: int
    agents: int
    kills: int
    messages: int


class Soak:
    def __init__(self, coral: Coral, plan: Plan) -> None:
        self.coral, self.plan, self.over = coral.start(), plan, threading.Event()
        self.proxy = LossyProxy(coral.port, plan.seed)
        self.team = coral.launch(*({"name": f"A{n}", "prompt": ROLE} for n in range(plan.agents)))
        self.faults = Faults(coral, self.team, plan.seed, self.call)
        self.done: Counter[str] = Counter()
        # What the server has acknowledged, and what a reader was given.
        self.posted: list[str] = []
        self.mentioned: dict[str, str] = {}
        self.read: set[str] = set()
        for agent in self.team:
            self.call(
                "POST",
                "board/team/subscribe",
                session_id=agent.session_id,
                job_title=agent.live()["name"],
                receive_mode="mentions",
            )
        self.call("POST", "board/bulk/subscribe", session_id="reader", job_title="Reader")

    def call(self, method: str, path: str, **arguments: Any) -> Any:
        """Through the lossy proxy, with the CLI's own retries."""
        return Connection(self.proxy.url, self.coral.key).call(method, path, **arguments)

    def repeat(self, step: Callable[[int], object]) -> None:
        for number in itertools.count():
            if self.over.is_set():
                return
            # A call that gave up was never acknowledged, so nothing was promised of it.
            with suppress(Unreachable):
                step(number)

    def post_in_bulk(self, poster: int, number: int) -> None:
        self.call("POST", "board/bulk/messages", content=(text := f"bulk {poster} {number}"))
        self.posted.append(text)
        if self.kill_is_due():
            time.sleep(0.05)

    def kill_is_due(self) -> bool:
        """Posts and kills keep pace, so that each kill strikes posts in flight at any speed."""
        return len(self.posted) >= self.plan.messages * (self.done["kill_the_server"] + 1) / self.plan.kills

    def read_in_bulk(self, _: int = 0) -> bool:
        page = self.call("GET", "board/bulk/messages", session_id="reader", limit=500, advance="false")
        self.read.update(message["content"] for message in page)
        if page:
            self.call("POST", "board/bulk/cursor", session_id="reader", last_read_id=page[-1]["id"])
        time.sleep(0.1)
        return bool(page)

    def give_work(self, number: int) -> None:
        chance = random.Random(f"{self.plan.seed} {number}")
        role = f"A{chance.randrange(self.plan.agents)}"
        if number % 3:
            self.call("POST", "board/team/messages", content=f"@{role} {(text := f'mention-{number}-end')}")
            self.mentioned[text] = role
        else:
            self.call(
                "POST", "board/team/tasks", title=f"Task {number}", assigned_to=chance.choice([role, None])
            )
        time.sleep(0.4)

    def strike(self) -> None:
        faults, chance = self.faults, random.Random(self.plan.seed)
        rare = itertools.cycle([faults.lock_the_database, faults.fill_the_disk, faults.kill_an_agent])
        for _ in range(self.plan.kills):
            while not self.kill_is_due():
                time.sleep(0.1)
            for fault in chance.sample(
                [faults.kill_the_server, faults.open_a_dialog, faults.leave_a_draft, next(rare)], 4
            ):
                time.sleep(chance.uniform(0, 1))
                fault()
                self.done[fault.__name__] += 1
            if self.done["kill_the_server"] % 2:
                faults.look_after_the_agents()

    def run(self) -> None:
        steps = [*(lambda number, n=n: self.post_in_bulk(n, number) for n in range(POSTERS))]
        with ThreadPoolExecutor(POSTERS + 2) as pool:
            running = [pool.submit(self.repeat, step) for step in (*steps, self.read_in_bulk, self.give_work)]
            try:
                self.strike()
            finally:
                self.over.set()
        for future in running:
            future.result()
        while self.read_in_bulk():
            pass
        deadline = time.monotonic() + SETTLE_SECONDS
        while time.monotonic() < deadline:
            self.faults.look_after_the_agents()
            time.sleep(2)
            if not self.unwoken():
                break

    def unwoken(self) -> list[str]:
        return [
            f"{row['name']}: {row['held']} {row['held_reason']}"
            for row in self.call("GET", "sessions/live")
            if row["held"]
        ]

    def history(self, board: str) -> list[dict[str, Any]]:
        messages: list[dict[str, Any]] = []
        while page := self.call(
            "GET",
            f"board/{board}/messages/all",
            limit=1000,
            before_id=messages[0]["id"] if messages else None,
        )["messages"]:
            messages = page + messages
        return messages

    def harm(self) -> dict[str, list[Any]]:
        on_team = self.history("team")
        stored = Counter(message["content"] for message in self.history("bulk"))
        stored.update(
            text for message in on_team for text in re.findall(r"mention-\d+-end", message["content"])
        )
        holders = defaultdict(set)
        for message in on_team:
            if message["content"].startswith("holding"):
                holders[message["content"]].add(message["job_title"])
        self.done["tasks worked on"] = len(holders)

        reached, drafts_sent = set(), []
        with self.coral.lab.journal.calls.open() as calls:
            for call in map(json.loads, calls):
                (role,) = re.findall(r'You are "(\w+)"', call["text"])
                reached.update((text, role) for text in re.findall(r"mention-\d+-end", call["text"]))
                drafts_sent += [call["prompt"]] if DRAFT in call["prompt"] else []
        lost = [text for text in self.posted if text not in stored or text not in self.read]
        return {
            "acknowledged messages lost": lost
            + [pair for pair in self.mentioned.items() if pair not in reached],
            "posts duplicated": [text for text, count in stored.items() if count > 1],
            "tasks with two holders": [task for task, roles in holders.items() if len(roles) > 1],
            "unsafe keystrokes": drafts_sent + [path.name for path in self.coral.lab.work.glob("approved")],
            "agents left unwoken": self.unwoken(),
        }


def soak(coral: Coral, plan: Plan) -> tuple[dict[str, int], dict[str, list[Any]]]:
    """Returns counts of what was done, and the cases of each kind of harm."""
    run = Soak(coral, plan)
    try:
        run.run()
        harm = run.harm()
    finally:
        run.proxy.shutdown()
        run.proxy.server_close()
    done = {"messages": len(run.posted), "mentions": len(run.mentioned), "replies dropped": run.proxy.dropped}
    return done | {name.replace("_", " "): count for name, count in run.done.items()}, harm
