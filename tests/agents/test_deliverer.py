"""The deliverer in this process, against scripted agents in a real tmux, without hooks."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from agents import jobs
from agents.actions import update
from agents.models import AgentCli, Delivery, Notice
from agents.outbox import deliverer, raise_notice
from agents.outbox.gate import Gate
from agents.tmux import Tmux
from tests.agents.terminal_team import LINE
from tests.support.waiting import until

pytestmark = pytest.mark.slow


def test_the_sweep_stands_in_for_a_lost_trigger(team):
    team.launch()
    team.post_mail()
    jobs.sweep()
    assert until(team.get_prompts) == [LINE]


def test_racing_deliverers_type_once(team):
    def deliver(_):
        deliverer.deliver(team.agent.pk)
        connection.close()

    team.launch()
    team.post_mail()
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(deliver, range(6)))
    assert until(team.get_prompts) == [LINE]
    assert Delivery.objects.count() == 1


def test_idle_agents_are_left_alone_through_a_hundred_sweeps(team):
    team.launch(5)
    until(lambda: len(team.lab.model_calls()) == 5)
    for _ in range(100):
        jobs.sweep()
    assert (len(team.lab.model_calls()), Delivery.objects.count()) == (5, 0)


def test_a_dialog_that_opens_between_paste_and_enter_is_not_answered(team, monkeypatch):
    def open_a_dialog_first(gate, line):
        team.tmux.press(team.agent.pane, "C-u")
        team.tmux.paste(team.agent.pane, "[[run touch touched]]")
        team.tmux.press(team.agent.pane, "Enter")
        until(lambda: "Run this command?" in team.read_screen())
        return submit(gate, line)

    team.launch()
    team.post_mail()
    submit = Gate.submit
    with monkeypatch.context() as patch:
        patch.setattr(Gate, "submit", open_a_dialog_first)
        assert team.deliver() == "a permission dialog is open"
    assert (Notice.objects.get(kind="mail").attempts, Delivery.objects.count()) == (0, 0)

    team.tmux.press(team.agent.pane, "Escape")
    until(lambda: not team.deliver())
    assert until(team.get_prompts) == [LINE]
    assert not (team.lab.work / "touched").exists()


@pytest.mark.real_cli
def test_an_enter_that_a_busy_gemini_takes_for_a_new_row_strands_no_line(team, monkeypatch):
    team.launch(agent_type="gemini")
    keys, press = ["C-j", "C-j", "C-j", "Enter"], Tmux.press_if_unmoved

    def replace_enter(tmux, pane, key, times=1):
        return press(tmux, pane, keys.pop(0) if key == "Enter" else key, times)

    monkeypatch.setattr(Tmux, "press_if_unmoved", replace_enter)
    team.post_mail()
    until(lambda: not team.deliver())
    assert (len(keys), team.get_prompts()) == (2, [])

    Notice.objects.filter(kind="mail").update(due_at=timezone.now())
    until(lambda: not team.deliver(), explain=team.read_screen)
    assert [prompt.count("[") for prompt in until(team.get_prompts, explain=team.read_screen)] == [1]


def test_enter_is_refused_once_the_cursor_has_moved(team):
    team.launch()
    seen = team.tmux.capture(team.agent.pane).pane
    team.tmux.paste(team.agent.pane, "a draft")
    until(lambda: "a draft" in team.read_screen())
    assert not team.tmux.press_if_unmoved(seen, "Enter")


def test_no_key_goes_to_a_pane_whose_neighbours_would_get_it_too(team):
    team.launch()
    team.tmux.server.cmd("set-option", "-w", "-t", team.agent.pane, "synchronize-panes", "on")
    team.post_mail()
    assert "synchronize-panes" in team.deliver()
    assert not team.tmux.press(team.agent.pane, "Enter")


def test_our_own_line_left_by_a_crash_is_no_draft_but_with_one_more_letter_it_is(team):
    team.launch()
    left = "[coral] An older line. That is all"
    update(team.agent, typed_line=left)
    team.tmux.paste(team.agent.pane, f"{left}x")
    until(lambda: f"{left}x" in team.read_screen())
    team.post_mail()
    assert "draft" in team.deliver()

    team.tmux.press(team.agent.pane, "BSpace")
    until(lambda: not team.deliver())
    assert until(team.get_prompts) == [LINE]


def test_a_pane_id_that_now_belongs_to_another_program_is_not_typed_at(team):
    team.launch()
    team.post_mail()
    update(team.agent, pane_pid=team.agent.pane_pid + 1)
    assert team.deliver() == "its process has ended"
    assert "new message" not in team.read_screen()


def test_a_dead_pane_is_not_pasted_into_and_tmux_survives(team):
    team.launch()
    os.kill(team.agent.pane_pid, signal.SIGKILL)
    until(lambda: team.tmux.panes()[team.agent.pane].dead)
    team.post_mail()
    assert team.deliver() == "its process has ended"
    assert not team.tmux.paste(team.agent.pane, "text")
    assert team.agent.pane in team.tmux.panes()


def test_a_notice_with_no_detail_is_done_once_typed(team):
    team.launch()
    raise_notice(team.agent, "continue", "restart")
    assert until(lambda: team.lab.model_calls("Continue where you left off"))
    assert not Notice.objects.open().exists()


def test_a_cli_that_the_operator_defines_is_launched_briefed_and_woken(team):
    record = team.lab.work / "lines"
    AgentCli.objects.create(
        name="plain",
        command=f"""bash -c 'while read -r -e -p "ready> " line; do echo "$line" >>{record}; done'""",
        empty_line="ready>",
    )
    team.launch(agent_type="plain")
    until(lambda: not team.deliver() and record.exists())
    team.post_mail()
    until(lambda: not team.deliver() and LINE in record.read_text())
    assert record.read_text().splitlines() == [
        "[coral] You have just been launched. Run coral-board status now",
        LINE,
    ]
