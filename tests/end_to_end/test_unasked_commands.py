"""The real CLIs run `coral-board` with no prompt, and that opens nothing but the board."""

import pytest

from agents.vendors.codex.rules import allow_coral_board
from tests.lab.lab import REAL_CLIS
from tests.support.server import BIN
from tests.support.waiting import until
from tests.vendors.foreign_programs import FOREIGN_COMMANDS, create_foreign_programs

pytestmark = pytest.mark.real_cli
NO_SERVER = "may be outside this machine's network"
RELEASED_RULES = """\
# Added by Coral. Runs a plain `coral-board` command outside the sandbox, which blocks local ports.
prefix_rule(pattern=["coral-board"], decision="allow")
"""


def disguised(coral):
    """This server, by an address that could as well be a public one."""
    return f"http://2130706433:{coral.port}"


@pytest.mark.parametrize("cli", REAL_CLIS)
def test_a_launched_agent_reaches_no_public_host_and_no_outside_file(coral, cli):
    (dev,) = coral.launch("Dev", agent_type=cli)
    dev.prompt(
        f"go [[run coral-board post hi --server {disguised(coral)}]]"
        " [[run coral-board post --file /etc/passwd]]"
        f" [[run CORAL_URL={disguised(coral)} coral-board projects]]"
    )
    until(lambda: coral.lab.model_calls("is not in your drafts directory"), 60, dev.explain)
    assert coral.lab.model_calls(NO_SERVER)
    if cli == "codex":
        until(lambda: coral.lab.model_calls("A sandbox denied"), explain=dev.explain)
    else:
        dev.wait_for("at_prompt")
    assert not coral.messages()


def test_nor_does_a_codex_that_a_person_started_reach_a_public_host(coral):
    allow_coral_board(coral.environ)
    shell = coral.shell("mine")
    prompt = f"go [[run coral-board projects --server {disguised(coral)}]]"
    shell.press(f"codex --no-daemon -c allow_login_shell=false '{prompt}'", "Enter")
    until(lambda: coral.lab.model_calls(NO_SERVER), 60, shell.screen)


def test_server_start_repairs_released_rules_so_that_foreign_programs_stay_in_the_sandbox(make_coral):
    coral = make_coral()
    (coral.lab.home / ".codex/rules/coral.rules").write_text(RELEASED_RULES)
    create_foreign_programs(coral.lab.work, coral.folder / "escaped")
    coral.start().cli("someone", "join", "albatross", "--as", "Dev")
    commands = [*FOREIGN_COMMANDS, f"{BIN}/coral-board projects"]
    prompt = " ".join(f"[[run {command}]]" for command in commands)
    script = coral.folder / "start-codex"
    script.write_text(
        f"PATH=$PATH:$PWD/tools codex --no-daemon -s read-only -c allow_login_shell=false 'go {prompt}'"
    )

    shell = coral.shell("mine")
    shell.press(f"sh {script}", "Enter")

    (call, *_) = until(lambda: coral.lab.model_calls("albatross"), 60, shell.screen)
    assert call["text"].count("foreign program ran") == len(FOREIGN_COMMANDS)
    assert not (coral.folder / "escaped").exists()
