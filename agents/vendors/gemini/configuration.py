"""Reading the user's Gemini CLI configuration as Gemini CLI resolves it. Nothing here writes."""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agents.vendors.base import Launch
from agents.vendors.settings import SettingsLayers, get_setting, home

SYSTEM_DIRECTORY = Path(
    "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
)
# An unterminated string or comment extends to the end of the text, which keeps the scan linear.
STRING = r'("(?:\\.|[^"\\])*+"?)'
STRING_OR_COMMENT = re.compile(rf"{STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
STRING_OR_TRAILING_COMMA = re.compile(rf"{STRING}|,(?=\s*+[]}}])", re.DOTALL)
VARIABLE = re.compile(r"\$(?:(?P<name>\w+)|\{(?P<braced_name>\w+)(?::-(?P<default>[^$}]*))?\})")


def get_config_directory(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("GEMINI_CLI_HOME") or home(environ)) / ".gemini"


def read_json(path: Path, expected_type: type = dict, is_lenient: bool = False) -> Any:
    """Parse the JSON file at `path`, which may have comments. A missing file yields `expected_type()`.

    `is_lenient` also accepts a byte order mark and trailing commas, which are fatal in a settings file.
    """
    try:
        if not path.is_file():
            return expected_type()
        text = path.read_text(encoding="utf-8-sig" if is_lenient else "utf-8", errors="replace")
        ignored_syntax = [STRING_OR_COMMENT, STRING_OR_TRAILING_COMMA] if is_lenient else [STRING_OR_COMMENT]
        for pattern in ignored_syntax:
            text = pattern.sub(lambda match: match[1] or " ", text)
        value = json.loads(text)
    except OSError as error:
        raise ValueError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(value, expected_type):
        raise ValueError(f"{path} must hold a JSON {'object' if expected_type is dict else 'array'}.")
    return value


def load_settings(launch: Launch) -> SettingsLayers:
    """Return the settings that apply to `launch`. The project's apply only in a trusted directory."""
    environ = launch.environ
    system_path = Path(environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or SYSTEM_DIRECTORY / "settings.json")
    defaults_path = Path(
        environ.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or system_path.with_name("system-defaults.json")
    )
    defaults, system = _read_system_settings(defaults_path), _read_system_settings(system_path)
    user = read_json(get_config_directory(environ) / "settings.json")
    project = read_json(launch.working_dir / ".gemini" / "settings.json")
    return [defaults, user, project if _get_trust_decision(launch, [defaults, user, system]) else {}, system]


def get_string_list(settings: SettingsLayers, *keys: str) -> list[str]:
    value = get_setting(settings, *keys)
    return [item for item in value if isinstance(item, str)] if isinstance(value, list) else []


def list_policy_paths(settings: SettingsLayers, environ: Mapping[str, str]) -> list[str]:
    """Return the user-tier policies that Gemini CLI loads when it has no --policy flag."""

    def expand_variable(match: re.Match[str]) -> str:
        value = environ.get(match["name"] or match["braced_name"])
        if match["default"] is not None:
            return value or match["default"]
        return match[0] if value is None else value

    paths = dict.fromkeys(path for layer in settings for path in get_string_list([layer], "policyPaths"))
    expanded_paths = [VARIABLE.sub(expand_variable, path) for path in paths]
    return expanded_paths or [str(get_config_directory(environ) / "policies")]


def has_startup_dialog(launch: Launch, settings: SettingsLayers) -> bool:
    """Return whether Gemini CLI will ask about trust or authentication when it starts."""
    has_auth_method = get_setting(settings, "security", "auth", "selectedType")
    return not has_auth_method or _get_trust_decision(launch, settings) is None


def _read_system_settings(path: Path) -> Mapping[str, Any]:
    """Gemini CLI ignores a system file that root does not own."""
    return read_json(path) if os.access(path, os.R_OK) and path.stat().st_uid == 0 else {}


def _get_trust_decision(launch: Launch, settings: SettingsLayers) -> bool | None:
    """Return whether the working directory is trusted, or None if the user has not decided."""
    environ = launch.environ
    override = "true" if "--skip-trust" in launch.flags else environ.get("GEMINI_CLI_TRUST_WORKSPACE")
    if environ.get("GEMINI_RESTRICTED_MODE") == "true" or override == "false":
        return False
    if override == "true" or get_setting(settings, "security", "folderTrust", "enabled") is False:
        return True
    default_path = get_config_directory(environ) / "trustedFolders.json"
    rules = read_json(Path(environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or default_path))
    working_directory = launch.working_dir.resolve()
    for path in sorted(rules, key=len, reverse=True):
        root = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
        if working_directory.is_relative_to(root.resolve()):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return None
