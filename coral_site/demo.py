"""`coral demo`: a team of scripted agents that builds an imaginary login page."""

import tomllib
from pathlib import Path

from django.conf import settings

from boards.actions import delete_board
from boards.models import Board
from boards.queries import board_named
from core.text import fold
from health.actions import change_settings
from health.serializers import HealthSettingsSerializer
from teams import actions
from teams.models import Team
from teams.specs import TeamSpec

TEAM = tomllib.loads(Path(__file__).with_name("demo.toml").read_text("utf-8"))
HEALTH = TEAM.pop("health")


def start() -> str:
    if earlier := Board.objects.filter(folded_name=fold(TEAM["board_name"])).first():
        delete_board(earlier, force=True)
    folder = settings.CORAL_DATA_DIR / "demo"
    folder.mkdir(exist_ok=True)
    actions.launch_team(**TeamSpec().run_validation({**TEAM, "working_dir": str(folder)}))
    change_settings(board_named(TEAM["board_name"]), **HealthSettingsSerializer().run_validation(HEALTH))
    return f"The agents on '{TEAM['board_name']}' follow a script: no model is called. Ctrl-C ends them."


def stop() -> None:
    for team in Team.objects.filter(board__folded_name=fold(TEAM["board_name"])):
        actions.end_team(team.pk)
