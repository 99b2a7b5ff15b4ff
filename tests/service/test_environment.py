"""A server started in an agent's shell passes none of that shell's variables to the agents it launches."""

import json
import subprocess

import psutil
import pytest

from tests.support.api import HttpApi
from tests.support.server import BIN
from tests.support.waiting import until

# Set by tmux and by the user's shell.
TERMINAL_VARIABLES = {"TMUX", "TMUX_PANE", "TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "COLORTERM"} | {
    "PWD",
    "SHLVL",
    "_",
}


def launch_and_get_environment(coral):
    """Launch an agent on the background server of `coral`. Return the environment of its process."""
    coral.api = HttpApi(coral.url, (coral.data / "operator.key").read_text())
    (agent,) = coral.launch("Dev", board="later", settle=False)
    return psutil.Process(agent.pid).environ()


def get_server_pid(coral):
    return json.loads((coral.data / "server.json").read_text())["pid"]


def assert_only_user_variables(coral, environ):
    assert coral.lab.environ.items() - environ.items() == {("PATH", coral.environ["PATH"])}
    assert environ["PATH"] == f"{coral.data}/bin:{coral.environ['PATH']}"
    added_names = {name for name in environ.keys() - coral.environ.keys() if not name.startswith("CORAL_")}
    assert environ["TMUX_TMPDIR"] == environ["CORAL_DRAFTS_DIR"]
    assert added_names <= {"PWD", "TERM", "COLORTERM", "TMUX_TMPDIR"}


@pytest.mark.real_cli
def test_server_autostarted_by_gemini_launches_agents_with_git_hooks_enabled(idle):
    (idle.lab.work / ".env").write_text("PROJECT_SECRET=1\n")
    hook = idle.lab.work / ".git" / "hooks" / "pre-commit"
    hook.write_text("#!/bin/sh\necho the hook failed; exit 1\n")
    hook.chmod(0o755)
    shell = idle.shell("mine")
    shell.press("gemini --model gemini-2.5-flash --yolo -i 'go [[run coral-board projects]]'", "Enter")
    until(lambda: "/login/" in idle.log, 120, shell.screen)

    environ = launch_and_get_environment(idle)

    command = "git -c user.name=Test -c user.email=test@example.com commit --allow-empty -m work"
    result = subprocess.run(command.split(), env=environ, cwd=idle.lab.work, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "the hook failed\n")
    assert_only_user_variables(idle, environ)


@pytest.mark.real_cli
@pytest.mark.parametrize(
    "cli_command",
    [
        "claude --permission-mode manual --allowedTools Bash --",
        "codex --no-daemon --sandbox danger-full-access",
    ],
    ids=["claude", "codex"],
)
def test_variables_of_a_real_clis_shell_are_replaced_with_the_users(idle, cli_command):
    output_file = idle.folder / "environ.json"
    program = idle.folder / "dump.py"
    program.write_text(
        "import os, pathlib\n"
        "from coral_board.home import write_json\n"
        "from coral_site.service import leave_agent_environment\n"
        "leave_agent_environment()\n"
        f"write_json(pathlib.Path({str(output_file)!r}), dict(os.environ))\n"
    )
    shell = idle.shell("mine")
    shell.press(f"{cli_command} 'go [[run LEAKED=1 {BIN}/python {program}]]'", "Enter")
    until(output_file.exists, 120, shell.screen)

    environ = json.loads(output_file.read_text())
    assert idle.environ.items() <= environ.items()
    # Codex's npm wrapper sets these before it executes the CLI.
    added_names = {name for name in environ.keys() - idle.environ.keys() if "CODEX_MANAGED_" not in name}
    assert added_names <= TERMINAL_VARIABLES


def test_server_run_by_a_launched_agent_uses_the_users_environment(coral):
    (first,) = coral.launch("First", flags=["--yes"])
    coral.stop()
    serve = f"{BIN}/coral serve --no-browser --port {coral.port} >>{coral.log_file} 2>&1"
    first.prompt(f"go [[run LEAKED=1 CORAL_TMUX_SOCKET={coral.socket} {serve}]]")
    until(lambda: coral.log.count("/login/") == 2, 120, first.screen)
    assert_only_user_variables(coral, launch_and_get_environment(coral))


def test_server_whose_agent_cli_is_not_an_ancestor_keeps_only_login_variables(idle):
    shell_variables = {"GEMINI_CLI": "1", "GIT_CONFIG_COUNT": "0"}
    result = idle.coral("start", "--port", idle.port, "--no-browser", **shell_variables)
    assert "in your own terminal" in result.stderr
    environ = psutil.Process(get_server_pid(idle)).environ()
    assert {name for name in environ if not name.startswith("CORAL_")} == {
        "HOME",
        "PATH",
        "TMPDIR",
        "SHELL",
        "LANG",
    }
