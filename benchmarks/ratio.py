"""What a benchmark reports. Each module has a `measure()` that yields these."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Ratio:
    """A figure of ours beside another from the same run: the peer's, a floor, or a smaller input's."""

    work: str
    ours: float
    against: str
    theirs: float
    unit: str = "ms"

    def __str__(self) -> str:
        ratio = self.ours / self.theirs if self.theirs else float("inf")
        return f"{self.work}: {self.ours:,.1f} {self.unit}, {ratio:.2f}x {self.against} ({self.theirs:,.1f})"


def median_ms(work: Callable[[], object], times: int = 30) -> float:
    def once() -> float:
        began = time.perf_counter()
        work()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(times))


def in_turns_ms(*works: Callable[[], object], rounds: int, times: int = 1) -> list[float]:
    """The median of each. They take turns, so that a busy machine weighs on all alike."""
    taken = [[median_ms(work, times) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*taken, strict=True)]
