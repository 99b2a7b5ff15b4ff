"""Each agent's states over the last while, as stretches of a bar."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from agents.models import Agent, State
from core.text import span

FIT = "fit"
# In minutes. Each divides into whole ticks.
WINDOWS = {"20m": 20, "1h": 60, "4h": 240, "12h": 720}
FITTED = (0.2, 0.4, 0.6, 1, 2, 4, 8, 20, 40, 60, 120, 240)
WIDTH = 1000
TICKS = 4


@dataclass
class Stretch:
    state: str
    evidence: str
    began: datetime
    ended: datetime
    x: int
    width: int

    @property
    def caption(self) -> str:
        return f"{State(self.state).label} for {span(self.ended - self.began)}: {self.evidence}"


@dataclass(frozen=True)
class Timeline:
    window: str
    lanes: list[tuple[Agent, list[Stretch]]]
    # Each moment, and how many seconds ago it is.
    ticks: list[tuple[datetime, float]]
    # Too short for clock times to tell its ticks apart.
    is_short: bool

    windows = (FIT, *WINDOWS)

    @property
    def states(self) -> list[str]:
        shown = {stretch.state for _, stretches in self.lanes for stretch in stretches}
        return [state for state in State.values if state in shown]


def timeline(agents: Sequence[Agent], window: str | None = None) -> Timeline:
    """With no window named, the shortest that shows these agents' whole lives, up to four hours."""
    now = timezone.now()
    lived = now - min((agent.created_at for agent in agents), default=now)
    fitted = next((minutes for minutes in FITTED if lived <= timedelta(minutes=minutes)), FITTED[-1])
    window = window if window in WINDOWS else FIT
    length = timedelta(minutes=WINDOWS.get(window, fitted))
    agos = [length * step / TICKS for step in range(TICKS, 0, -1)]
    return Timeline(
        window,
        [(agent, _stretches(agent, now - length, now)) for agent in agents],
        [(now - ago, ago.total_seconds()) for ago in agos],
        is_short=length <= timedelta(minutes=2),
    )


def _stretches(agent: Agent, start: datetime, now: datetime) -> list[Stretch]:
    changes = agent.state_changes.values_list("state", "evidence", "at")
    shown = [*changes.filter(at__lte=start).order_by("-at")[:1], *changes.filter(at__gt=start).order_by("at")]

    def place(moment: datetime) -> int:
        return round(WIDTH * max(0, (moment - start) / (now - start)))

    ends = [*(at for _, _, at in shown[1:]), now]
    # What is too short to see is left out, so that a bar has a bounded number of parts.
    return [
        Stretch(state, evidence, began, ended, place(began), place(ended) - place(began))
        for (state, evidence, began), ended in zip(shown, ends, strict=False)
        if place(ended) > place(began)
    ]
