"""The rules that allow `coral-board` in Claude Code and Gemini CLI match no other program."""

import pytest

from agents.vendors.base import Activity, Moment
from tests.vendors.foreign_programs import FOREIGN_COMMANDS, create_foreign_programs


def run_until_dialog_or_turn_end(bench, command):
    turn_count = len(bench.sink.at(Moment.TURN_END))
    bench.submit(f"go [[run {command}]]")
    bench.until(
        lambda: (
            bench.look().activity is Activity.AT_PROMPT or len(bench.sink.at(Moment.TURN_END)) > turn_count
        )
    )


@pytest.mark.real_cli
@pytest.mark.parametrize("cli", ["claude", "gemini"])
def test_foreign_program_named_like_coral_board_needs_permission(bench_for, cli):
    bench = bench_for(cli)
    marker_file = bench.folder / "ran"
    create_foreign_programs(bench.lab.work, marker_file)
    bench.launch(environ={"PATH": f"{bench.lab.environ['PATH']}:{bench.lab.work}/tools"})
    for command in FOREIGN_COMMANDS:
        run_until_dialog_or_turn_end(bench, command)
        assert not marker_file.exists(), command
        assert bench.look().activity is Activity.AT_PROMPT, command
        bench.press_until("Escape", lambda: bench.look().activity is not Activity.AT_PROMPT)
