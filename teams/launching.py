"""Making and unmaking launched agents. Only a terminal job may call these."""

import uuid
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from agents import alerts
from agents.actions import retire, update
from agents.models import Agent, State
from agents.outbox import raise_notice
from boards import actions as boards
from boards.models import Subscription
from boards.queries import orchestrator_of, subscription_of
from coral_board import drafts, home
from core.text import fold
from teams import process, startup, worktrees
from teams.models import Seat, Team
from teams.presets import preset_prompts
from teams.specs import is_orchestrator
from teams.validation import get_installed_vendor, resolve_working_directory, validate_tmux

type Spec = dict[str, Any]


def launch(defaults: Team, specs: Sequence[Spec]) -> list[Seat]:
    """Start all of these agents or none. With `defaults` unsaved, they are on no team."""
    for agent_type in {spec.get("agent_type", defaults.agent_type) for spec in specs}:
        get_installed_vendor(agent_type)
    resolve_working_directory(defaults.working_dir)
    validate_tmux()
    seats = _create_seats(defaults, specs)
    try:
        for seat in seats if defaults.worktree else ():
            update(seat.agent, working_dir=str(worktrees.add(seat, Path(defaults.working_dir))))
        scripts = [process.prepare(seat) for seat in seats]
        startup.wait_until_started(list(map(process.start, seats, scripts, strict=True)))
    except Exception:
        end(seats)
        raise
    return seats


@transaction.atomic
def _create_seats(defaults: Team, specs: Sequence[Spec]) -> list[Seat]:
    team, presets = defaults if defaults.pk else None, preset_prompts()
    is_led = team and (orchestrator_of(team.board) or any(is_orchestrator(spec["name"]) for spec in specs))
    seats = []
    for spec in specs:
        agent_type = spec.get("agent_type", defaults.agent_type)
        agent = Agent.objects.create(
            session_id=f"{agent_type}-{uuid.uuid4()}",
            name=spec["name"],
            origin=Agent.Origin.LAUNCHED,
            agent_type=agent_type,
            working_dir=defaults.working_dir,
        )
        if team:
            member = boards.subscribe(agent, team.board.name, spec["name"])
            if is_led and not member.is_orchestrator:
                Subscription.objects.filter(pk=member.pk).update(receive_mode=Subscription.Mode.MENTIONS)
        prompt = spec.get("prompt") or presets.get(fold(spec["name"]), "")
        # One CLI's flags mean nothing to another.
        flags = spec.get("flags", defaults.flags if agent_type == defaults.agent_type else [])
        seats.append(Seat.objects.create(agent=agent, team=team, prompt=prompt, flags=flags))
    return seats


def relaunch(seat: Seat) -> startup.StartedProcess:
    """Start an agent again, with its conversation. It gets a turn only if one was cut short."""
    agent = seat.agent
    awake = agent.state_changes.exclude(state__in=[State.ASLEEP, State.OFFLINE, State.STARTING])
    was_mid_turn = awake.order_by("-at", "-pk").values_list("state", flat=True).first() in (
        State.WORKING,
        State.AT_PROMPT,
        State.LIMITED,
    )
    validate_tmux()
    script = process.prepare(seat)
    # Only now that the old token is revoked: a `coral-board read` may have outlived its agent.
    if member := subscription_of(agent):
        boards.take_back_unseen_read(member)
    started = process.start(seat, script)
    if was_mid_turn and agent.conversation_id:
        raise_notice(agent, "continue", "restart")
    return started


def end(seats: list[Seat]) -> list[str]:
    """End agents for good. Returns a sentence for each worktree that was kept."""
    process.stop(seats, State.OFFLINE, "it has been ended")
    kept = []
    for seat in seats:
        if seat.worktree and (reason := worktrees.remove_if_safe(seat)):
            kept.append(
                f"The worktree of {seat} was kept, as {reason}: {seat.worktree} (branch {seat.branch})."
            )
            alerts.raise_alert("worktree_kept", seat.agent_id, kept[-1])
        _delete_generated_files(seat)
        with transaction.atomic():
            retire(seat.agent)
            seat.delete()
    return kept


def _delete_generated_files(seat: Seat) -> None:
    """Delete the files that Coral wrote for `seat`, and its directories if they are then empty.

    Coral writes no subdirectory there. One that exists is a CLI's, and may hold conversations or memories.
    """
    home.state_file(settings.CORAL_DATA_DIR, seat.agent.session_id).unlink(missing_ok=True)
    for path in seat.folder.glob("*"):
        with suppress(OSError):
            path.unlink()
    for directory in (seat.folder, drafts.get_drafts_directory(seat.agent.session_id)):
        with suppress(OSError):
            directory.rmdir()
