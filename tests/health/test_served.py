"""Through a real server, with beat driving the rules and real terminals."""

import signal

import pytest

from tests.support.waiting import until


@pytest.mark.parametrize("agent_type", ["scripted", pytest.param("claude", marks=pytest.mark.real_cli)])
def test_an_idle_agent_is_nudged_claims_its_task_and_the_next_check_says_so(coral, agent_type):
    coral.lab.on(r"Task #1 has waited", "[[run coral-board task claim 1]] [[say Got it]]")
    lead, dev = coral.launch("Orchestrator", "Dev", agent_type=agent_type)
    coral.api.put("board/team/settings", health={"on": True, "claim_nudge": {"after_min": 0.05}})

    coral.api.post("board/team/tasks", title="A title that is never typed", assigned_to="Dev")
    until(lambda: coral.api.get("board/team/tasks/1")["status"] == "in_progress", 60, dev.explain)
    dev.wait_for("idle")
    coral.api.post("board/team/health/send")

    said = "told Dev to claim task #1, which is now in progress"
    until(lambda: coral.lab.model_calls(said), 30, lead.explain)
    assert coral.messages() == []
    peeked = lead.cli("peek", "dev", "--lines", "60").stdout
    assert "Got it" in peeked
    assert "\x1b" not in peeked
    assert "[0m" not in peeked


@pytest.mark.also_scaled
def test_reminders_and_counters_survive_a_crash(coral):
    (dev,) = coral.launch("Dev")
    coral.api.put("board/team/settings", health={"on": True, "claim_nudge": {"after_min": 0.05, "nudges": 1}})
    coral.api.post("board/team/tasks", title="Work", assigned_to="Dev")
    coral.api.post("board/team/reminder", session_id="Dev", message="Mind the tests", interval_seconds=3600)
    dev.shows("Task #1 has waited")

    coral.stop(signal.SIGKILL)
    backdate = "Reminder.objects.update(next_at='2020-01-01 00:00Z')"
    coral.run("django-admin", "shell", "--settings", "coral_site.settings", "--command", backdate)
    coral.start()

    def rules():
        return [done["rule"] for done in coral.api.get("board/team/health")["nudges"]]

    until(lambda: coral.lab.model_calls("Mind the tests"), 40, dev.explain)
    until(lambda: rules() == ["claim_nudge", "escalation"], 30, rules)
