"""Everything that starts or stops agents. Each runs as a terminal job, so it takes ids and returns JSON."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction
from filelock import FileLock, Timeout

from agents.actions import update
from agents.models import State
from boards.actions import create_board
from boards.models import Board
from coral_board.processes import find
from core import limits, live
from core.errors import Conflict, Invalid, NotFound, Refused
from core.terminal import terminal_call
from core.text import fold
from teams import launching, process, startup
from teams.launching import Spec
from teams.models import Seat, Team
from teams.validation import resolve_working_directory

TOPIC = "teams"
# Checking out a large repository for each of many agents takes a while.
LAUNCH_SECONDS = 180
STOP_SECONDS = 90
LOCK_TIMEOUT_SECONDS = 60


@contextmanager
def hold_launch_lock() -> Iterator[None]:
    """Serialise starts and stops, so that a double click, or two operators, cannot start one agent twice."""
    lock = FileLock(settings.CORAL_DATA_DIR / "launch.lock")
    try:
        acquired = lock.acquire(timeout=LOCK_TIMEOUT_SECONDS)
    except Timeout:
        raise Conflict(
            "launch_in_progress",
            f"Another start or stop of agents has held {lock.lock_file} for over {LOCK_TIMEOUT_SECONDS} s. "
            "Nothing was changed. Try again when it has finished.",
        ) from None
    with acquired:
        yield


@terminal_call(LAUNCH_SECONDS)
def launch_team(
    board_name: str, working_dir: str, agent_type: str, flags: list[str], worktree: bool, agents: list[Spec]
) -> list[int]:
    """Takes a validated TeamSpec, and returns the new agents' ids."""
    directory = resolve_working_directory(working_dir)
    with hold_launch_lock():
        existing = Board.objects.filter(folded_name=fold(board_name)).first()
        if existing and Seat.objects.filter(team__board=existing).exists():
            raise Conflict(
                "team_exists", f"'{existing}' has a team already. Add agents to it, or end it first."
            )
        with transaction.atomic():
            team, _ = Team.objects.update_or_create(
                board=existing or create_board(board_name),
                defaults={
                    "working_dir": str(directory),
                    "agent_type": agent_type,
                    "flags": flags,
                    "worktree": worktree,
                },
            )
        try:
            return [seat.agent_id for seat in launching.launch(team, agents)]
        except Exception:
            (team if existing or _is_in_use(team.board) else team.board).delete()
            raise
        finally:
            live.publish(TOPIC, "boards")


@terminal_call(LAUNCH_SECONDS)
def launch_solo(working_dir: str, worktree: bool, **spec: object) -> int:
    """Takes a validated SoloSpec. The agent is on no board until it joins one."""
    defaults = Team(working_dir=str(resolve_working_directory(working_dir)), worktree=worktree)
    with hold_launch_lock():
        return launching.launch(defaults, [spec])[0].agent_id


@terminal_call(LAUNCH_SECONDS)
def add_agent(team_id: int, spec: Spec) -> int:
    with hold_launch_lock():
        team = _team(team_id)
        if team.seats.count() >= limits.TEAM_SIZE:
            raise Invalid("team_too_large", f"A team has at most {limits.TEAM_SIZE} agents.")
        return launching.launch(team, [spec])[0].agent_id


@terminal_call(STOP_SECONDS)
def sleep(agent_ids: list[int]) -> None:
    """End the agents' processes and keep all else. Nothing but `wake` starts them again."""
    with hold_launch_lock():
        process.stop(_seats(agent_ids), State.ASLEEP, "the operator put it to sleep")


@terminal_call(LAUNCH_SECONDS)
def wake(agent_ids: list[int]) -> None:
    """Start those that are asleep or offline. One that cannot start does not hold up the others."""
    started, refusals = [], []
    with hold_launch_lock():
        for seat in _seats(agent_ids):
            try:
                if not find(seat.agent.holder):
                    started.append(launching.relaunch(seat))
            except Refused as refusal:
                refusals.append(refusal)
        startup.wait_until_started(started)
    if refusals:
        raise refusals[0]


@terminal_call(LAUNCH_SECONDS)
def restart(agent_id: int, fresh: bool = False) -> None:
    """With `fresh`, the agent begins a new conversation, which is also when a changed prompt applies."""
    with hold_launch_lock():
        for seat in _seats([agent_id]):
            process.validate_relaunch(seat)
            process.stop([seat], State.OFFLINE, "it is being restarted")
            if fresh:
                update(seat.agent, conversation_id="")
            startup.wait_until_started([launching.relaunch(seat)])


@terminal_call(STOP_SECONDS)
def end_agents(agent_ids: list[int]) -> list[str]:
    """Returns a sentence for each worktree that was kept."""
    with hold_launch_lock():
        return launching.end(_seats(agent_ids))


@terminal_call(STOP_SECONDS)
def end_team(team_id: int) -> list[str]:
    """The board, its messages and its tasks stay."""
    with hold_launch_lock():
        team = _team(team_id)
        kept = launching.end(list(team.seats.select_related("agent")))
        team.delete()
    live.publish(TOPIC)
    return kept


def _is_in_use(board: Board) -> bool:
    """Agents may join, post or add tasks while a launch is in progress."""
    return board.members.exists() or board.messages.exists() or board.tasks.exists()


def _seats(agent_ids: Sequence[int]) -> list[Seat]:
    return list(Seat.objects.select_related("agent").filter(agent__in=agent_ids))


def _team(team_id: int) -> Team:
    if team := Team.objects.select_related("board").filter(pk=team_id).first():
        return team
    raise NotFound("no_such_team", "That team has been ended.")
