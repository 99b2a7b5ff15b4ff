"""The environment variables that pass from the user to the server, and from the server to agents.

An agent CLI changes the environment of its shell: Gemini CLI, for example, disables git hooks there. A server
started in such a shell therefore uses the environment with which the CLI itself was started.
"""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress

import psutil

from coral_board import home
lazy from agents.vendors import BUILT_IN

# Each CLI sets one of these for its commands. CLAUDECODE is unsuitable: editors set it in users' terminals.
AGENT_SHELL_MARKERS = frozenset({"CLAUDE_CODE_ENTRYPOINT", "GEMINI_CLI", "CODEX_THREAD_ID"})
# In a launched agent: a JSON object with the previous value, or null, of each variable that Coral has set.
REPLACED_VARIABLES = "CORAL_REPLACED_VARIABLES"
# The server's own settings and secrets, and the description of its terminal.
NOT_INHERITED = re.compile(
    r"(GEMINI_CLI_)?CORAL_\w+|DJANGO_SETTINGS_MODULE|CELERY_\w+|TMUX|TMUX_PANE|TERM|TERM_PROGRAM\w*|PWD|OLDPWD"
    r"|SHLVL|_|COLUMNS|LINES|CLAUDECODE|CLAUDE_CODE_SSE_PORT"
)
LOGIN_VARIABLES = re.compile(r"HOME|USER|LOGNAME|SHELL|PATH|LANG|LC_\w+|TZ|TMPDIR|TMUX_TMPDIR|XDG_\w+")


def build_agent_environment(
    server_environ: Mapping[str, str], overrides: Mapping[str, str]
) -> dict[str, str]:
    """Return the inherited part of `server_environ` with `overrides`, and a record of what they replace."""
    inherited = {
        name: value
        for name, value in server_environ.items()
        if name.isascii() and name.isidentifier() and not NOT_INHERITED.fullmatch(name)
    }
    replaced = {name: inherited.get(name) for name in overrides}
    return {**inherited, **overrides, REPLACED_VARIABLES: json.dumps(replaced)}


def is_agent_environment(environ: Mapping[str, str]) -> bool:
    return REPLACED_VARIABLES in environ or not AGENT_SHELL_MARKERS.isdisjoint(environ)


def find_user_environment() -> dict[str, str] | None:
    """Return the initial environment of the agent CLI in whose shell this process runs, if it is an ancestor.

    Where a CLI relaunches itself as a child, or runs in another CLI's shell, the outermost process counts.
    """
    found = None
    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            environ = process.environ()
            # Whoever changed HOME meant to isolate this process from the user's environment.
            if "HOME" in os.environ and environ.get("HOME") != os.environ["HOME"]:
                break
            is_in_agent_shell = not AGENT_SHELL_MARKERS.isdisjoint(environ)
            if found and (is_in_agent_shell or not (REPLACED_VARIABLES in environ or _is_agent_cli(process))):
                break
            if not is_in_agent_shell:
                found = environ
    return _restore_replaced_variables(found) if found else None


def get_login_variables() -> dict[str, str]:
    """Return the variables of this process that describe the user's login session."""
    environ = _restore_replaced_variables(os.environ)
    return {name: value for name, value in environ.items() if LOGIN_VARIABLES.fullmatch(name)}


def _is_agent_cli(process: psutil.Process) -> bool:
    return any(vendor.recognises(process.cmdline()) for vendor in BUILT_IN.values())


def _restore_replaced_variables(environ: Mapping[str, str]) -> dict[str, str]:
    restored = {**environ, **json.loads(environ.get(REPLACED_VARIABLES, "{}")), REPLACED_VARIABLES: None}
    # Coral 0.1.0 kept no record, and set GEMINI_CLI_HOME to a path in the agent's directory.
    agent_prefix = f"{home.data_dir() / 'agents'}/"
    return {
        name: value
        for name, value in restored.items()
        if value is not None and not value.startswith(agent_prefix)
    }
