"""The command line and environment with which Gemini CLI is launched."""

from collections.abc import Iterable

from agents.vendors.base import Command, Launch
from agents.vendors.flags import HEADLESS, OWN_CONVERSATION, OWN_PROMPT, Flags
from agents.vendors.gemini import drafts, extension
from agents.vendors.gemini.configuration import (
    get_config_directory,
    has_startup_dialog,
    list_policy_paths,
    load_settings,
)
from agents.vendors.gemini.conversations import has_conversation, import_conversation
from agents.vendors.settings import corals_variables
from coral_board.home import write_private

REFUSED = {
    HEADLESS: ["-p", "--prompt", "--acp", "--experimental-acp"],
    OWN_CONVERSATION: ["-r", "--resume", "--session-id", "--session-file"],
    OWN_PROMPT: ["-i", "--prompt-interactive"],
    "neither hooks nor coral-board can reach the server from its container": ["-s", "--sandbox"],
}
POLICY = """\
[[rule]]
toolName = "run_shell_command"
commandPrefix = "coral-board"
decision = "allow"
priority = 100
"""


def build_command(launch: Launch, label: str, program: str, events: Iterable[str]) -> Command:
    """Return a command that runs Gemini CLI on the user's own configuration directory."""
    flags = Flags(label, launch.flags, REFUSED)
    config_directory = get_config_directory(launch.environ)
    settings = load_settings(launch)
    extension.validate_allowed(config_directory, settings)
    launch = drafts.move_drafts_directory(launch, config_directory)

    # One --policy hides all the policies that would be read without it.
    policies = flags.take("--policy") or list_policy_paths(settings, launch.environ)
    policy = POLICY + drafts.build_drafts_policy(launch)
    policies.append(str(write_private(launch.folder / "gemini-policy.toml", policy)))
    extensions = extension.select_extensions(
        config_directory, launch.working_dir, flags.take("-e", "--extensions")
    )
    argv = [
        program,
        *flags.rest,
        *(f"--policy={policy}" for policy in policies),
        *(f"--extensions={name}" for name in extensions),
    ]
    import_conversation(launch, config_directory)
    defers_first_prompt = False
    if has_conversation(config_directory, launch.conversation_id):
        argv.append(f"--resume={launch.conversation_id}")
    elif launch.first_prompt and has_startup_dialog(launch, settings):
        # Gemini runs a prompt behind the dialog, and restarts with a new conversation after the answer.
        defers_first_prompt = True
    elif launch.first_prompt:
        argv.append(f"--prompt-interactive={launch.first_prompt}")
    # In GitHub Actions, Gemini strips other variables from its shell.
    prefixed = {f"GEMINI_CLI_{name}": value for name, value in corals_variables(launch.environ).items()}
    if drafts_directory := launch.environ.get(drafts.VARIABLE):
        prefixed |= dict.fromkeys([drafts.VARIABLE, f"GEMINI_CLI_{drafts.VARIABLE}"], drafts_directory)
    environ = prefixed | extension.install_extension(launch, config_directory, events)
    return Command(argv, environ, defers_first_prompt=defers_first_prompt)
