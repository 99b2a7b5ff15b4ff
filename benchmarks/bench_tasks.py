"""Whether the queue's requests cost more on a board with a long history."""

from collections.abc import Iterator
from contextlib import closing

from benchmarks.ratio import Ratio, median_ms
from tests.support.server import Coral

ENDED = 100_000
# Adding this many one by one would take minutes.
FILL = f"""
board, then = Board.objects.get(name="old"), "2020-01-01 00:00Z"
ended = dict(board=board, assignee=board.members.get(), title="Done", status="completed", finished_at=then)
Task.objects.bulk_create([Task(**ended) for _ in range({ENDED})])
"""


def _times(coral: Coral, board: str) -> dict[str, float]:
    api, tasks = coral.api_of(board), f"board/{board}/tasks"

    def life_of_a_task() -> None:
        api.post(tasks, title="Work")
        api.post(f"{tasks}/{api.post(f'{tasks}/claim')['id']}/complete")

    return {
        "add, claim and complete": median_ms(life_of_a_task, 50),
        "task list": median_ms(lambda: api.get(tasks, limit=5)),
        "health": median_ms(lambda: api.get(f"board/{board}/health")),
    }


def measure() -> Iterator[Ratio]:
    with closing(Coral()) as coral:
        coral.start()
        for board in ("new", "old"):
            coral.cli(board, "join", board, "--as", "Orchestrator")
        new = _times(coral, "new")
        coral.run("django-admin", "shell", "--settings", "coral_site.settings", "--command", FILL)
        for work, took in _times(coral, "old").items():
            yield Ratio(f"{work}, {ENDED:,} ended tasks", took, "a new board", new[work])
