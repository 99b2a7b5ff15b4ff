"""Reading the settings of a CLI's user, and writing ours for one launch."""

import os
import pwd
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

# The contents of each settings file that applies, from the lowest precedence to the highest.
type SettingsLayers = Sequence[Mapping[str, Any]]


def get_setting(settings: SettingsLayers, *keys: str, default: Any = None) -> Any:
    """Return the value at `keys` in the layer of highest precedence that has one, or `default`."""
    for layer in reversed(settings):
        value: Any = layer
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        if value is not None:
            return value
    return default


def merged(theirs: Mapping[str, Any], ours: Mapping[str, Any]) -> dict[str, Any]:
    """Both sets of settings: tables are merged, lists joined, and for anything else ours holds."""
    result = dict(theirs)
    for key, value in ours.items():
        if isinstance(value, dict) and isinstance(result.get(key), dict):
            result[key] = merged(result[key], value)
        elif isinstance(value, list) and isinstance(result.get(key), list):
            result[key] = result[key] + value
        else:
            result[key] = value
    return result


def home(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("HOME") or pwd.getpwuid(os.getuid()).pw_dir)


def read_users(path: Path, if_missing: str | None = None) -> str:
    """Read a file of the user's. A launch that went on without it would drop their settings."""
    if if_missing is not None and not path.exists():
        return if_missing
    try:
        return path.read_text(encoding="utf-8")
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None


def corals_variables(environ: Mapping[str, str]) -> dict[str, str]:
    """What `coral-board` reads to find its server and its identity."""
    return {name: environ[name] for name in ("CORAL_AGENT", "CORAL_URL", "CORAL_DATA_DIR") if name in environ}
