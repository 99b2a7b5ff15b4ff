"""`coral.rules`, as Codex's own policy checker evaluates it."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from agents.vendors.codex.rules import allow_coral_board, repair_rules_file
from tests.lab.lab import Lab
from tests.support.server import BIN


@pytest.fixture
def lab(tmp_path):
    with closing(Lab(tmp_path)) as lab:
        yield lab


def create_program(path):
    path.parent.mkdir(parents=True)
    path.touch(0o755)
    return path


def get_rules_file(lab):
    return lab.home / ".codex/rules/coral.rules"


def is_allowed(lab, program):
    command = ["codex", "execpolicy", "check", "--resolve-host-executables", "--rules", get_rules_file(lab)]
    output = subprocess.check_output([*command, program, "read"], env=lab.environ, cwd=lab.work)
    return json.loads(output).get("decision") == "allow"


@pytest.mark.real_cli
def test_rules_allow_only_corals_programs_in_each_existing_data_directory(lab, tmp_path):
    first, second, deleted = (
        create_program(tmp_path / name / "bin/coral-board")
        for name in ('da"ta\\ 日本語]', "second", "deleted")
    )
    foreign = create_program(lab.work / "tools/coral-board")
    (lab.bin / "coral-board").symlink_to(BIN / "coral-board")
    environ = lab.environ | {"PATH": f"{foreign.parent}:{lab.bin}"}
    for shim in (deleted, first):
        allow_coral_board(environ | {"CORAL_DATA_DIR": str(shim.parents[1])})
    deleted.unlink()
    allow_coral_board(environ | {"CORAL_DATA_DIR": str(second.parents[1])})

    own_programs = ["coral-board", first, second, BIN / "coral-board", lab.bin / "coral-board"]
    programs = [*own_programs, deleted, foreign, "./tools/coral-board"]
    assert [program for program in programs if is_allowed(lab, program)] == own_programs


def test_concurrent_servers_keep_each_others_paths(tmp_path):
    shims = [create_program(tmp_path / str(index) / "bin/coral-board") for index in range(16)]
    environs = [{"CODEX_HOME": str(tmp_path), "CORAL_DATA_DIR": str(shim.parents[1])} for shim in shims]
    with ThreadPoolExecutor(len(shims)) as executor:
        list(executor.map(allow_coral_board, environs))
    rules = (tmp_path / "rules/coral.rules").read_text()
    assert [shim for shim in shims if str(shim) not in rules] == []


def test_repair_creates_no_file_and_keeps_one_that_the_user_wrote(tmp_path):
    repair_rules_file({"CODEX_HOME": str(tmp_path)})
    assert list(tmp_path.iterdir()) == []
    rules_file = create_program(tmp_path / "rules/coral.rules")
    rules_file.write_text("# Disabled.\n")
    repair_rules_file({"CODEX_HOME": str(tmp_path)})
    assert rules_file.read_text() == "# Disabled.\n"
