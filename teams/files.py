"""A running team as the TOML that `coral launch` reads."""

from typing import Any

import tomli_w

from core.text import fold
from teams.models import Seat, Team
from teams.presets import preset_prompts


def team_file(team: Team) -> str:
    presets = preset_prompts()

    def described(seat: Seat) -> dict[str, Any]:
        """Only what differs from the defaults."""
        agent = seat.agent
        is_usual_type = agent.agent_type == team.agent_type
        spec: dict[str, Any] = {"name": agent.name}
        if not is_usual_type:
            spec["agent_type"] = agent.agent_type
        if seat.flags != (team.flags if is_usual_type else []):
            spec["flags"] = seat.flags
        if seat.prompt != presets.get(fold(agent.name), ""):
            spec["prompt"] = seat.prompt
        return spec

    settings = {
        "board_name": team.board.name,
        "working_dir": team.working_dir,
        "agent_type": team.agent_type,
        "flags": team.flags,
        "worktree": team.worktree,
    }
    agents = (
        tomli_w.dumps(described(seat), multiline_strings=True) for seat in team.seats.select_related("agent")
    )
    return "\n[[agents]]\n".join([tomli_w.dumps(settings), *agents])
