"""The Gemini CLI extension that supplies an agent's role and hooks, for which the CLI has no flags.

Its files are the same for every agent and every server. Two environment variables select the role and the
hook command, so it has no effect on a session that Coral did not launch. A session that is started in an
agent's shell inherits both. It also has GEMINI_CLI, which disables them, or it would read the agent's mail.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from glob import escape
from pathlib import Path
from typing import Any

from agents.vendors.base import Launch
from agents.vendors.gemini.configuration import get_string_list, read_json
from agents.vendors.hooks import COMMAND_TIMEOUT_SECONDS, hook_command
from agents.vendors.patterns import Matcher
from agents.vendors.settings import SettingsLayers
from coral_board.home import write_private

NAME = "coral-agent"
MANIFEST_FILE = "gemini-extension.json"
# Gemini CLI never removes a variable with this prefix from a hook's environment.
ROLE_VARIABLE = "GEMINI_CLI_CORAL_ROLE"
HOOK_VARIABLE = "GEMINI_CLI_CORAL_HOOK"
MANIFEST = {
    "name": NAME,
    "version": "1.0.0",
    "description": "The role and hooks of agents that Coral launches. It has no effect on other sessions.",
    "contextFileName": f"roles/${{{ROLE_VARIABLE}:-none}}${{GEMINI_CLI:-}}.md",
}
HOOK = {
    "type": "command",
    "name": "coral",
    "command": f'[ -n "$GEMINI_CLI" ] || eval "${HOOK_VARIABLE}"',
    "timeout": COMMAND_TIMEOUT_SECONDS * 1000,
}


def install_extension(launch: Launch, config_directory: Path, events: Iterable[str]) -> dict[str, str]:
    """Write the extension and the role of `launch`. Return the environment variables that activate them."""
    directory = config_directory / "extensions" / NAME
    hooks: dict[str, Any] = {event: [{"hooks": [HOOK]}] for event in events}
    # The automatic one fires before every model call, whether or not anything is compressed.
    hooks["PreCompress"][0]["matcher"] = "manual"
    role_path = write_private(launch.folder / "role.md", _format_role(launch.role_prompt))
    try:
        write_private(directory / "hooks" / "hooks.json", json.dumps({"hooks": hooks}, indent=2))
        # security.allowedExtensions is matched against this source.
        metadata = {"type": "local", "source": str(directory)}
        write_private(directory / ".gemini-extension-install.json", json.dumps(metadata, indent=2))
        write_private(directory / MANIFEST_FILE, json.dumps(MANIFEST, indent=2))
        link = _link_role(directory / "roles", role_path)
    except OSError as error:
        raise ValueError(f"Cannot write the Gemini CLI extension {directory}: {error.strerror}.") from None
    return {ROLE_VARIABLE: link.stem, HOOK_VARIABLE: hook_command(launch)}


def validate_allowed(config_directory: Path, settings: SettingsLayers) -> None:
    """Raise ValueError if `settings` forbid the extension, since the agent would then have no role."""
    source = str((config_directory / "extensions" / NAME).resolve())
    patterns, matcher = get_string_list(settings, "security", "allowedExtensions"), Matcher()
    if patterns and not any(matcher.search(pattern, source) for pattern in patterns):
        raise ValueError(
            f"The Gemini CLI setting security.allowedExtensions excludes {source}, "
            f'which supplies the role and hooks. Add the pattern "/{NAME}$" to it.'
        )


def select_extensions(
    config_directory: Path, working_directory: Path, flag_values: Sequence[str]
) -> list[str]:
    """Return the values for --extensions: the user's selection and this extension, or none if unnecessary."""
    if flag_values:
        names = [name.strip() for value in flag_values for name in value.split(",")]
        return [*(name for name in names if name != "none"), NAME]
    directory = config_directory / "extensions"
    enablement = read_json(directory / "extension-enablement.json")

    def is_enabled(name: str) -> bool:
        for rule in reversed(get_string_list([enablement], name, "overrides")):
            if fnmatchcase(
                f"{working_directory.resolve()}/", escape(rule.removeprefix("!")).replace("[*]", "*")
            ):
                return not rule.startswith("!")
        return True

    if is_enabled(NAME):
        return []
    names = [read_json(path / MANIFEST_FILE).get("name", path.name) for path in directory.glob("*/")]
    return [*sorted(filter(is_enabled, names)), NAME]


def _format_role(role_prompt: str) -> str:
    """Outside a code fence, Gemini CLI takes each @mention for a file to import."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", role_prompt))])
    return f"Your role in this session:\n\n{fence}\n{role_prompt}\n{fence}\n"


def _link_role(directory: Path, role_path: Path) -> Path:
    """Link `role_path` into `directory`, and remove the links of deleted agents.

    The path of a context file must lie inside its extension.
    """
    directory.mkdir(exist_ok=True)
    for path in directory.iterdir():
        if not path.exists():
            path.unlink(missing_ok=True)
    link = directory / f"{hashlib.sha256(os.fsencode(role_path)).hexdigest()[:32]}.md"
    with suppress(FileExistsError):
        link.symlink_to(role_path)
    return link
