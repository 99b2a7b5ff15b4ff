"""The command line and settings with which Codex is launched."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.vendors.base import Command, Launch, Moment
from agents.vendors.codex.configuration import get_codex_home, load_configuration, parse_toml
from agents.vendors.codex.rules import allow_coral_board
from agents.vendors.flags import HEADLESS, OWN_CONVERSATION, Flags
from agents.vendors.hooks import COMMAND_TIMEOUT_SECONDS, hook_command
from agents.vendors.settings import SettingsLayers, corals_variables, get_setting, merged

REFUSED = {
    HEADLESS: ["exec"],
    OWN_CONVERSATION: ["--last", "resume", "fork"],
    "the agent must run on this machine": ["--remote", "--cloud"],
}
# Coral reads the state from these items. With animations off, "activity" shows no spinner.
STATE_TITLE_ITEMS = ["activity", "run-state"]
# Codex cuts a longer one down to this, and the hash that it trusts is of the result.
INTERRUPT_TIMEOUT_SECONDS = 3


def build_command(launch: Launch, label: str, program: str, events: Mapping[str, Moment]) -> Command:
    flags = Flags(label, launch.flags, REFUSED)
    users_configuration = load_configuration(launch.environ, launch.working_dir, launch.flags)
    overrides = flags.take("-c", "--config")
    config = {
        "hooks": _build_hooks(launch, events, users_hooks(overrides)),
        **_extend_settings(launch, users_configuration),
    }
    overrides += [f"{key}={inline_toml(value)}" for key, value in config.items()]
    options = [
        # A shared daemon would run this agent's commands with another's environment.
        "--no-daemon",
        *(flag for flag in flags.rest if flag != "--no-daemon"),
        *(f"--config={override}" for override in overrides),
    ]
    allow_coral_board(launch.environ)
    if can_resume(get_codex_home(launch.environ), launch.conversation_id):
        return Command([program, "resume", *options, "--", launch.conversation_id])
    return Command([program, *options, *(["--", launch.first_prompt] if launch.first_prompt else [])])


def _extend_settings(launch: Launch, configuration: SettingsLayers) -> dict[str, Any]:
    """Return Coral's settings by dotted key. A flag replaces a value, so each includes the user's value."""
    instructions = get_setting(configuration, "developer_instructions", default="")
    title_items = get_setting(configuration, "tui", "terminal_title", default=["project"])
    variables = {"PATH": launch.environ["PATH"], **corals_variables(launch.environ)}
    if users_path := get_setting(configuration, "shell_environment_policy", "set", "PATH"):
        # The first entry of a launch's PATH is the directory of coral-board.
        variables["PATH"] = f"{os.get_exec_path(launch.environ)[0]}{os.pathsep}{users_path}"
    settings = {
        "developer_instructions": f"{launch.role_prompt}\n\n{instructions}".strip(),
        "tui.terminal_title": [
            *STATE_TITLE_ITEMS,
            *(item for item in title_items if item not in STATE_TITLE_ITEMS),
        ],
        # A login shell's profile may reset PATH, which Codex undoes only once it has a shell snapshot.
        "allow_login_shell": get_setting(configuration, "allow_login_shell", default=False),
        **{f"shell_environment_policy.set.{name}": value for name, value in variables.items()},
    }
    if included_names := get_setting(configuration, "shell_environment_policy", "include_only"):
        settings["shell_environment_policy.include_only"] = [*included_names, *variables]
    return settings


def _build_hooks(launch: Launch, events: Mapping[str, Moment], theirs: dict[str, Any]) -> dict[str, Any]:
    """Their hooks and ours, with the hashes that mark ours, and only ours, as trusted."""
    command = hook_command(launch)
    ours: dict[str, Any] = {"state": {}}
    for event in events:
        timeout = INTERRUPT_TIMEOUT_SECONDS if event == "Interrupt" else COMMAND_TIMEOUT_SECONDS
        hook = {"type": "command", "command": command, "timeout": timeout, "async": False}
        if events[event] in (Moment.START, Moment.SUBMIT, Moment.TOOL_END):
            hook["additionalContextLimit"] = 0  # No limit. The default cuts at 10,000 bytes.
        group = {"hooks": [hook]}
        name = re.sub(r"\B(?=[A-Z])", "_", event).lower()
        identity = json.dumps(
            {"event_name": name, **group}, sort_keys=True, separators=(",", ":"), ensure_ascii=False
        )
        key = f"/<session-flags>/config.toml:{name}:{len(theirs.get(event, []))}:0"
        ours["state"][key] = {"trusted_hash": f"sha256:{hashlib.sha256(identity.encode()).hexdigest()}"}
        ours[event] = [group]
    return merged(theirs, ours)


def can_resume(folder: Path, conversation_id: str) -> bool:
    return bool(conversation_id) and any(folder.glob(f"sessions/**/*{glob.escape(conversation_id)}*"))


def users_hooks(overrides: Sequence[str]) -> dict[str, Any]:
    """The hooks in the user's flags, which ours would replace. Those in files are added to ours by Codex."""
    text = "\n".join(override for override in overrides if re.match(r"hooks\b", override))
    hooks = parse_toml(text, "The hooks in --config").get("hooks", {})
    if not isinstance(hooks, dict) or not all(isinstance(value, list | dict) for value in hooks.values()):
        raise ValueError("The hooks in --config must be a table with a list for each event.")
    return hooks


def inline_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{inline_toml(key)}={inline_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(inline_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
