"""The roles that Coral ships. They are copied into the database, where the operator may change them."""

import tomllib
from pathlib import Path

from core.text import fold
from teams.models import RolePreset

SHIPPED = Path(__file__).with_name("presets.toml")


def install_presets() -> None:
    """Only into an empty table, so that an upgrade undoes no edit and brings back no deleted role."""
    if not RolePreset.objects.exists():
        RolePreset.objects.bulk_create(
            RolePreset(**role) for role in tomllib.loads(SHIPPED.read_text("utf-8"))["role"]
        )


def preset_prompts() -> dict[str, str]:
    return {fold(preset.name): preset.prompt for preset in RolePreset.objects.all()}
