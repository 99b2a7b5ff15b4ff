"""Delivery when a CLI is frozen, a tmux server hangs or the clock is set back, in a real tmux."""

import os
import shlex
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from agents import jobs, tmux, watcher
from agents.actions import update
from agents.models import Agent, AgentCli, Alert, Delivery, Notice, State
from agents.outbox import deliverer, gate
from agents.tmux import Tmux
from coral_site.workers import THREADS
from core.queues import TERMINAL
from tests.agents.terminal_team import LINE
from tests.support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def read_cli_file(team):
    """Launch `freezable_cli`, and return a function that reads one of the files that it writes."""
    command = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("freezable_cli.py"))])
    AgentCli.objects.create(name="freezable", command=command, empty_line="ready>")
    team.launch(agent_type="freezable")
    Notice.objects.all().delete()
    for name in ("input", "submitted"):
        (team.lab.work / name).touch()
    return lambda name: (team.lab.work / name).read_text()


@contextmanager
def freeze_cli(team, monkeypatch, flag_name):
    flag = team.lab.work / flag_name
    flag.touch()
    with monkeypatch.context() as patch:
        patch.setattr(gate, "ECHO_SECONDS", 0.1)
        yield
    flag.unlink()


def get_server_pid(server):
    return int(server.server.cmd("display-message", "-p", "#{pid}").stdout[0])


@contextmanager
def stop_process(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize(("flag_name", "repaste_after_seconds"), [("no-read", 0), ("no-draw", 3600)])
def test_frozen_cli_gets_one_paste_and_is_woken_once_after_it_resumes(
    team, read_cli_file, monkeypatch, flag_name, repaste_after_seconds
):
    monkeypatch.setattr(gate, "REPASTE_AFTER_SECONDS", repaste_after_seconds, raising=False)
    team.post_mail()
    with freeze_cli(team, monkeypatch, flag_name):
        assert all(team.deliver() for _ in range(4))
    until(lambda: LINE in team.read_screen())
    assert read_cli_file("input") == LINE

    until(lambda: not team.deliver())
    assert until(lambda: read_cli_file("submitted")) == f"{LINE}\n"


def test_several_pasted_lines_are_erased_and_not_taken_for_a_draft(team, read_cli_file, monkeypatch):
    monkeypatch.setattr(gate, "REPASTE_AFTER_SECONDS", 0, raising=False)
    with freeze_cli(team, monkeypatch, "no-draw"):
        for paste_count in (1, 2):
            team.post_mail()
            team.deliver()
            until(lambda count=paste_count: read_cli_file("input").count("[coral]") == count)
    until(lambda: team.read_screen().count("[coral]") == 2)

    until(lambda: not team.deliver(), explain=team.read_screen)
    assert until(lambda: read_cli_file("submitted")) == f"{LINE.replace('1 new message', '2 new messages')}\n"


@pytest.mark.real_cli
def test_copies_of_the_stored_line_are_erased_from_claude_code(team):
    team.launch(agent_type="claude")
    update(team.agent, typed_line=LINE)
    team.tmux.paste(team.agent.pane, LINE * 2)
    until(lambda: LINE * 2 in team.read_screen(), explain=team.read_screen)
    team.post_mail()
    until(lambda: not team.deliver(), explain=team.read_screen)
    assert until(team.get_prompts, explain=team.read_screen)[0].count(LINE) == 1


def test_hung_tmux_server_is_reported_and_mail_is_delivered_after_it_resumes(team, monkeypatch):
    team.launch()
    team.post_mail()
    with monkeypatch.context() as patch, stop_process(get_server_pid(team.tmux)):
        patch.setattr(tmux, "TIMEOUT_SECONDS", 0.2)
        jobs.sweep()
        agent = Agent.objects.get()
        assert (agent.state, agent.evidence) == (State.UNKNOWN, "its tmux server does not respond")
        assert agent.held_reason == agent.evidence
        assert f"{agent.tmux_socket} does not respond" in Alert.objects.showing().get().text

    until(lambda: jobs.sweep() or team.get_prompts())
    assert (team.get_prompts(), Alert.objects.showing().count()) == ([LINE], 0)


def test_enter_that_times_out_is_not_rolled_back_or_counted_as_received(team, monkeypatch):
    def press_and_time_out(server, pane, key):
        press_if_unmoved(server, pane, key)
        raise tmux.TmuxTimeoutError("tmux_timeout", "The outcome is unknown.")

    team.launch()
    team.post_mail()
    press_if_unmoved = Tmux.press_if_unmoved
    monkeypatch.setattr(Tmux, "press_if_unmoved", press_and_time_out)
    team.deliver()
    assert until(team.get_prompts) == [LINE]
    notice = Notice.objects.get(kind="mail")
    assert (notice.status, notice.attempts, Delivery.objects.count()) == (Notice.Status.TYPED, 1, 1)
    assert not Notice.objects.due().exists()

    # tmux itself refuses a key that it gets to later than the timeout.
    until(lambda: "idle" in team.read_screen())
    pane = team.tmux.capture(team.agent.pane).pane
    outdated_pane = replace(pane, observed_at=pane.observed_at - tmux.TIMEOUT_SECONDS - 1)
    assert not press_if_unmoved(team.tmux, outdated_pane, "Enter")


def test_hung_tmux_server_does_not_block_wake_ups_on_another_server(team, monkeypatch, tmp_path_factory):
    def run_job(job, *arguments):
        try:
            job(*arguments)
        finally:
            connection.close()

    team.launch()
    directory = tmp_path_factory.mktemp("tmux")
    (directory / "script").write_text("exec sleep 600")
    hung_server = Tmux(str(directory / "socket"))
    socket, pane = hung_server.start_session("user", directory / "script")
    terminal = {"tmux_socket": socket, "pane": pane.id, "pane_pid": pane.pid}
    process = {"holder": team.agent.holder, "process": team.agent.process, "agent_type": "scripted"}
    blocked_agents = [
        Agent.objects.create(session_id=f"blocked-{index}", state=State.IDLE, **terminal, **process)
        for index in range(2 * THREADS[TERMINAL])
    ]
    for agent in blocked_agents:
        agent.notices.create(kind="continue", key="restart", due_at=timezone.now())
    team.post_mail()
    update(team.agent, state=State.STARTING, conversation_id="conversation")

    # No command times out during this test, so a thread that waits for the hung server is never freed.
    monkeypatch.setattr(tmux, "TIMEOUT_SECONDS", 600)
    try:
        with ThreadPoolExecutor(THREADS[TERMINAL]) as pool, stop_process(get_server_pid(hung_server)):
            for job in (jobs.deliver, jobs.sweep_tmux_server):
                monkeypatch.setattr(job, "delay", lambda value, job=job: pool.submit(run_job, job, value))
            for agent in blocked_agents:
                jobs.deliver.delay(agent.pk)
            for _ in range(THREADS[TERMINAL]):
                jobs.sweep()
            assert until(lambda: jobs.sweep() or team.get_prompts(), 60) == [LINE]
    finally:
        hung_server.server.cmd("kill-server")
        Agent.objects.filter(tmux_socket=socket).delete()


def test_clock_set_back_by_an_hour_delays_neither_state_nor_wake_up(team, time_machine):
    team.launch()
    now = timezone.now()
    time_machine.move_to(now + timedelta(hours=1))
    watcher.watch_all()
    team.post_mail()
    Agent.objects.update(
        state=State.STARTING,
        state_since=timezone.now(),
        last_hook_at=timezone.now(),
        lease_until=timezone.now() + deliverer.LEASE,
        conversation_id="conversation",
    )
    time_machine.move_to(now)
    assert until(lambda: jobs.sweep() or team.lab.model_calls("new message"))
