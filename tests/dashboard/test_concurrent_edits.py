import pytest

from core.routing import reverse
from health import actions as health_actions
from health.models import HealthSettings, Reminder
from health.queries import master_is_on
from tasks import actions as task_actions
from tasks.models import Task
from tests.support.forms import parse_form
from tests.tasks.team import Queue, claim, do


@pytest.fixture
def team(operator, join):
    return Queue(operator, join)


def test_edit_task_keeps_concurrent_claim_and_edits(console, team):
    url = reverse("edit-task", "team", task_id := team.add(body="one\ntwo\n", remind_at="2h"))
    data = parse_form(console.get(url), "title")
    claim(team.dev)
    task_actions.edit_task(Task.objects.get(), None, body="  three\n", priority="high", remind_at=None)
    expected = Task.objects.values().get() | {"title": "Renamed"}

    assert console.post(url, data | {"title": "Renamed"}).status_code == 302
    assert Task.objects.values().get() == expected
    assert team.task(task_id)["status"] == "in_progress"
    assert Task.objects.get().history.last().note == "title"


def test_edit_survives_validation_error_and_later_claim(console, team):
    url = reverse("edit-task", "team", team.add())
    data = parse_form(console.get(url), "title")
    data = parse_form(console.post(url, data | {"title": "", "body": "a\r\nb"}), "title")
    claim(team.dev)
    console.post(url, data | {"title": "Renamed"})
    assert Task.objects.values_list("title", "body", "status").get() == ("Renamed", "a\nb", "in_progress")


def test_field_changed_by_both_sides_is_rejected_once(console, team):
    url = reverse("edit-task", "team", task_id := team.add())
    data = parse_form(console.get(url), "title")
    claim(team.dev)
    response = console.post(url, data | {"assignee": team.qa.subscription.pk})
    assert "Assignee was changed to “Dev”" in response.text
    assert team.task(task_id)["assigned_to"] == "Dev"
    console.post(url, parse_form(response, "title"))
    assert team.task(task_id)["assigned_to"] == "QA"


def test_dependency_changes_of_both_sides_are_merged(console, team):
    kept, removed_by_agent, removed_by_operator, added_by_agent, added_by_operator = (
        team.add() for _ in range(5)
    )
    task = Task.objects.get(pk=team.add(blocked_by=[kept, removed_by_agent, removed_by_operator]))
    url = reverse("edit-task", "team", task.pk)
    data = parse_form(console.get(url), "title")
    task_actions.edit_task(task, None, blocked_by=[kept, removed_by_operator, added_by_agent])
    console.post(url, data | {"blocked_by": [kept, removed_by_agent, added_by_operator]})
    assert sorted(team.task(task.pk)["blocked_by"]) == [kept, added_by_agent, added_by_operator]


def test_invalid_baseline_saves_nothing(console, team):
    url = reverse("edit-task", "team", team.add())
    data = parse_form(console.get(url), "title") | {"_baseline": "truncated", "title": "Renamed"}
    assert "baseline is invalid" in console.post(url, data).text
    assert Task.objects.get().title == "Work"


def test_unedited_reassign_keeps_claim_and_retries_failed_task(console, team):
    task_id = team.add()
    page_url, url = reverse("task", "team", task_id), reverse("reassign", "team", task_id)
    data = parse_form(console.get(page_url), "assignee")
    claim(team.dev)
    assert "unchanged" in console.post(url, data).json()["note"]
    assert team.task(task_id)["status"] == "in_progress"
    do(team.dev, "complete", task_id, failed=True)
    console.post(url, parse_form(console.get(page_url), "assignee"))
    assert Task.objects.values_list("status", "assignee__job_title").get() == ("pending", "Dev")


def test_task_reminder_keeps_concurrent_interval_and_restarts_after_stop(console, team):
    task = task_actions.start_reminders(Task.objects.get(pk=team.start(team.dev)), 3600)
    url = reverse("remind-task", "team", task.pk)
    data = parse_form(console.get(url), "interval_seconds")
    task_actions.start_reminders(task, 60)
    console.post(url, data)
    assert Task.objects.get().interval_seconds == 60
    task_actions.stop_reminders(task)
    console.post(url, data)
    assert Task.objects.get().interval_seconds == 3600


def test_health_settings_keep_concurrent_changes(console, team):
    url, recipient = reverse("health", "team"), team.qa.subscription
    data = parse_form(console.get(url), "interval_min")
    health_actions.change_settings(recipient.board, on=True, all_clear=False, recipient=recipient)
    console.post(url, data | {"interval_min": 30})
    stored = HealthSettings.objects.values_list("on", "all_clear", "recipient", "interval_min").get()
    assert stored == (True, False, recipient.pk, 30)


def test_master_switch_keeps_concurrent_change(console):
    data = parse_form(console.get(reverse("settings")), "on")
    health_actions.set_master(False)
    assert console.post(reverse("settings"), data).status_code == 302
    assert not master_is_on()


def test_agent_reminder_keeps_concurrent_change(console, team):
    url = reverse("reminder", team.dev.pk)
    health_actions.set_reminder(team.dev.subscription, "Old", 600)
    data = parse_form(console.get(url), "message")
    health_actions.set_reminder(team.dev.subscription, "New", 600)
    console.post(url, data | {"interval_seconds": "1h"})
    assert Reminder.objects.values_list("message", "interval_seconds").get() == ("New", 3600)
