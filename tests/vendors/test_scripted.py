"""What the scripted agent has beyond the real CLIs' behaviour, which test_real_clis.py holds it to."""

import subprocess
import time

import psutil
import pytest

from agents.vendors.base import Activity, Failure, Moment
from agents.vendors.scripted_program.script import Rules, Step, steps_in
from agents.vendors.scripted_program.shell import is_allowed


def test_directives_are_read_in_order():
    assert steps_in("a [[run x [1]]] b [[ask]] [[nonsense]]") == [Step("run", "x [1]"), Step("ask")]


@pytest.mark.parametrize("argument", [r"\1", r"'\1'", r'"\1"'])
def test_what_a_rule_matched_is_data_to_the_shell(argument):
    text = 'it\'s "$(echo no)"; [[ask]]'
    [step] = Rules(f"[[on said (.+)]] [[run printf %s {argument}]]").fired_by(f"said {text}")
    assert subprocess.check_output(step.argument, shell=True, text=True) == text


def test_a_rule_with_a_bad_pattern_is_named():
    with pytest.raises(ValueError, match=r"\[\[on \(\]\] has a bad pattern"):
        Rules("[[on (]] [[say x]]")


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("coral-board post 'a; $(b)'", True),
        ("coral-board read | head", False),
        ('coral-board post "$(id)"', False),
        ("coral-board-x", False),
    ],
)
def test_only_a_plain_coral_board_needs_no_permission(command, allowed):
    assert is_allowed(command) is allowed


def test_rules_fire_at_the_start_and_on_what_a_hook_hands_over(bench_for):
    bench = bench_for("scripted")
    bench.sink.contexts[Moment.TURN_END] = "Lead: build the pier [[run coral-board injected]]"
    role = (
        "[[on start]] [[run coral-board read]]\n[[on build the (\\w+)]] [[run coral-board post 'made \\1']]"
    )
    bench.launch(role_prompt=role, first_prompt="begin")
    bench.after_turns(2)
    commands = [hook.text.replace("'", "") for hook in bench.sink.at(Moment.TOOL_END)]
    assert commands == ["coral-board read", "coral-board post made pier"]


def test_escape_ends_a_turn_with_its_command_and_keeps_the_draft(bench_for):
    bench = bench_for("scripted")
    bench.launch(flags=["--yes"], first_prompt="[[run sleep 60]]")
    process = psutil.Process(bench.pane.pid)
    bench.until(lambda: "$ sleep 60" in bench.screen())
    bench.paste("a draft")
    assert bench.look().activity is Activity.WORKING
    bench.press("Escape")
    bench.sees(Activity.IDLE, box="a draft")
    assert bench.sink.hooks[-1].moment is Moment.INTERRUPT
    assert process.children() == []


def test_a_limit_has_one_end_in_hook_and_screen_and_the_idle_agent_uses_no_cpu(bench_for):
    bench = bench_for("scripted")
    bench.launch(first_prompt="[[error 429]]")
    sight = bench.sees(Activity.IDLE, failure=Failure.USAGE_LIMIT)
    assert sight.resets_at.timestamp() == pytest.approx(time.time() + 3600, abs=120)
    assert bench.sink.at(Moment.FAILURE)[0].resets_at == sight.resets_at

    process = psutil.Process(bench.pane.pid)
    bench.until(lambda: process.status() == psutil.STATUS_SLEEPING)
    switches = process.num_ctx_switches()
    time.sleep(0.5)
    assert process.num_ctx_switches() == switches
