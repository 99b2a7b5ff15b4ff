"""`@all` to the largest team, whose members all wake at once and overload the machine."""

import time
from collections import Counter
from collections.abc import Iterator

from benchmarks.ratio import Ratio
from benchmarks.servers import Ours, running
from core.limits import TEAM_SIZE
from tests.support.server import Coral
from tests.support.waiting import until

ROUND_COUNT = 3
# Longer than the delay before the first retry of a notice.
RETRY_WINDOW_SECONDS = 40
# Like a model, it runs `read` only if the wake-up came without the message.
PROMPT = r"""
[[on (?s)\A(?!.*ping-).*run coral-board read now]] [[run coral-board read]]
[[on ping-(\d+)]] [[run coral-board post --quiet pong-\1]]
"""


def count_answers(coral: Coral, round_number: int) -> Counter[str]:
    messages = coral.api.get("board/team/messages/all", limit=1000)["messages"]
    return Counter(
        message["job_title"] for message in messages if message["content"] == f"pong-{round_number}"
    )


def run_round(coral: Coral, round_number: int) -> Counter[str]:
    """Post to all agents, wait until any retry would have happened, and return each agent's answer count."""
    coral.post(f"@all ping-{round_number}")
    until(lambda: len(count_answers(coral, round_number)) == TEAM_SIZE, 600)
    time.sleep(RETRY_WINDOW_SECONDS)
    until(lambda: all(agent["state"] == "idle" for agent in coral.api.get("sessions/live")), 600)
    return count_answers(coral, round_number)


def measure() -> Iterator[Ratio]:
    with running(Ours()) as coral:
        coral.launch(*({"name": f"Agent{index}", "prompt": PROMPT} for index in range(TEAM_SIZE)))
        for round_number in range(1, ROUND_COUNT + 1):
            answer_count = run_round(coral, round_number).total()
            yield Ratio(f"round {round_number}", answer_count, "one for each agent", TEAM_SIZE, "answers")
