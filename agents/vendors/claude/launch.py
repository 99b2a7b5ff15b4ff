"""The command line and settings with which Claude Code is launched."""

import glob
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from agents.vendors.base import Command, Launch
from agents.vendors.flags import HEADLESS, NO_HOOKS, OWN_CONVERSATION, Flags
from agents.vendors.hooks import COMMAND_TIMEOUT_SECONDS, hook_command
from agents.vendors.settings import home, merged, read_users
from coral_board.home import write_private

REFUSED = {
    HEADLESS: ["-p", "--print", "--bg", "--background", "--cloud", "--desktop", "--tmux"],
    OWN_CONVERSATION: ["-c", "--continue", "-r", "--resume", "--session-id", "--fork-session", "--from-pr"],
    NO_HOOKS: ["--bare", "--safe-mode"],
}


def build_command(launch: Launch, label: str, program: str, events: Iterable[str]) -> Command:
    flags = Flags(label, launch.flags, REFUSED)
    settings = merged(users_settings(flags, launch), _build_settings(launch, events))
    role = [
        launch.role_prompt,
        *flags.take("--append-system-prompt"),
        *(read_users(launch.working_dir / name) for name in flags.take("--append-system-prompt-file")),
    ]
    argv = [
        program,
        *flags.rest,
        *("--settings", str(write_private(launch.folder / "claude-settings.json", json.dumps(settings)))),
        *(
            "--append-system-prompt-file",
            str(write_private(launch.folder / "role.md", "\n\n".join(role))),
        ),
    ]
    # A conversation is saved with its first prompt, and resuming one that is not saved ends the CLI.
    if find_transcript(launch.environ, launch.conversation_id):
        return Command([*argv, "--resume", launch.conversation_id])
    return Command([*argv, "--", launch.first_prompt] if launch.first_prompt else argv)


def _build_settings(launch: Launch, events: Iterable[str]) -> dict[str, Any]:
    # Not its HTTP hooks: each one prints an error while the server is down.
    hook = {"type": "command", "command": hook_command(launch), "timeout": COMMAND_TIMEOUT_SECONDS}
    allow_rules = ["Bash(coral-board:*)"]
    if drafts_directory := launch.environ.get("CORAL_DRAFTS_DIR"):
        allow_rules.append(f"Edit(/{drafts_directory}/*)")  # An absolute path starts with two slashes.
    is_colorless = launch.environ.get("NO_COLOR") or launch.environ.get("FORCE_COLOR") in ("0", "false")
    return {
        # Without colour, a suggested prompt can be indistinguishable from a draft.
        **({"promptSuggestionEnabled": False} if is_colorless else {}),
        "hooks": {event: [{"hooks": [hook]}] for event in events},
        "permissions": {"allow": allow_rules},
        # Where the user has switched the sandbox on, it closes local ports.
        "sandbox": {"excludedCommands": ["coral-board *"]},
    }


def config_folder(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("CLAUDE_CONFIG_DIR") or home(environ) / ".claude")


def find_transcript(environ: Mapping[str, str], conversation_id: str) -> Path | None:
    pattern = f"projects/*/{glob.escape(conversation_id)}.jsonl"
    return next(config_folder(environ).glob(pattern), None) if conversation_id else None


def users_settings(flags: Flags, launch: Launch) -> dict[str, Any]:
    """The CLI reads only its last --settings, so the user's are folded into ours."""
    settings: dict[str, Any] = {}
    for value in flags.take("--settings"):
        text = value if value.lstrip().startswith("{") else read_users(launch.working_dir / value)
        try:
            settings = merged(settings, {**json.loads(text)})
        except (ValueError, TypeError) as error:
            raise ValueError(f"--settings must give a JSON object: {error}.") from None
    return settings
