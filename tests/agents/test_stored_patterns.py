"""A stored pattern of a custom CLI that exceeds the time limit, in a real tmux."""

from datetime import timedelta

import pytest

from agents import watcher
from agents.models import Agent, AgentCli, Alert, State
from agents.outbox import deliverer
from agents.vendors import patterns

pytestmark = pytest.mark.slow


def test_stored_exponential_pattern_alerts_the_operator_and_nothing_is_typed(team, monkeypatch):
    monkeypatch.setattr(patterns, "_suspended_until", {})
    monkeypatch.setattr(deliverer, "ALERT_AFTER", timedelta(0))
    command = f"""sh -c 'printf "{"a" * 150}\\n> "; exec cat' {{prompt}}"""
    AgentCli.objects.create(name="mine", command=command, empty_line=">")
    team.launch(agent_type="mine")

    AgentCli.objects.update(busy=r"(a|aa)+\d")
    team.post_mail()
    team.deliver()
    team.deliver()
    watcher.watch_all()

    assert "the Busy pattern of its CLI exceeds the time limit" in Alert.objects.get().text
    assert Agent.objects.get().state == State.UNKNOWN
    assert "[coral]" not in team.read_screen()
