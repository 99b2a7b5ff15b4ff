import pytest
from django.contrib import admin
from django.db import models

from agents.models import AgentCli
from boards.models import Board, Subscription
from health.models import HealthSettings, MasterSwitch, Reminder
from tasks.models import Task
from teams.models import RolePreset, Seat
from tests.admin.test_every_model import OURS
from tests.support.forms import parse_form
from tests.tasks.team import Queue, claim
from threads.models import Repository

# For each editable model: its required values, a concurrent change to each editable field but one, and the
# operator's edit of that one.
CASES = {
    AgentCli: (
        {"name": "cli", "command": "cli", "empty_line": ">"},
        {"name": "other", "command": "other\n", "empty_line": "%"},
        {"busy": "thinking"},
    ),
    RolePreset: ({"name": "Role", "prompt": "a"}, {"name": "Other", "prompt": "b\nc\n"}, {"summary": "new"}),
    Repository: ({"path": "/work"}, {"retention_days": 7}, {}),
    MasterSwitch: ({"pk": 1}, {"on": False}, {}),
    Board: (None, {"paused": True}, {}),
    Subscription: (None, {"job_title": "Developer"}, {"receive_mode": "none"}),
    Seat: ({}, {"flags": ["--say", "a b"]}, {"prompt": "new"}),
    Task: ({"title": "Old"}, {"body": "  indented\n", "priority": "high"}, {"title": "New"}),
    HealthSettings: (
        {},
        {"on": True, "all_clear": False, "claim_nudge_after_min": 2.5},
        {"interval_min": 30},
    ),
    Reminder: (
        {"message": "Old", "interval_seconds": 600, "next_at": "2027-01-01T00:00Z"},
        {"interval_seconds": 90},
        {"message": "New"},
    ),
}


def create_row(model, values, subscription):
    parents = {
        Board: subscription.board,
        Subscription: subscription,
        type(subscription.agent): subscription.agent,
    }
    if values is None:
        return parents[model]
    relations = {
        field.name: parents[field.related_model]
        for field in model._meta.fields
        if isinstance(field, models.ForeignKey) and not field.null
    }
    return model.objects.create(**relations, **values)


def test_cases_cover_every_editable_model_and_no_inline_or_list_is_editable(rf, admin_user):
    request = rf.get("/")
    request.user = admin_user
    model_admins = [admin.site.get_model_admin(model) for model in OURS]
    assert {it.model for it in model_admins if it.has_change_permission(request)} == set(CASES)
    assert not any(it.list_editable for it in model_admins)
    inlines = [inline for it in model_admins for inline in it.get_inline_instances(request)]
    assert inlines
    assert not any(inline.has_change_permission(request) for inline in inlines)


@pytest.mark.parametrize("model", CASES, ids=lambda model: model._meta.label)
def test_save_writes_only_edited_fields(admin_client, url_of, join, model):
    initial_values, concurrent_changes, edits = CASES[model]
    row = create_row(model, initial_values, join("Dev").subscription)
    url, rows = url_of(model, "change", row.pk), model.objects.filter(pk=row.pk)
    data = parse_form(admin_client.get(url), next(iter(concurrent_changes)))
    rows.update(**concurrent_changes)

    stored_values = rows.values().get()
    assert admin_client.post(url, data).status_code == 302
    assert rows.values().get() == stored_values

    assert admin_client.post(url, data | edits).status_code == 302
    assert rows.values(*concurrent_changes, *edits).get() == concurrent_changes | edits


def test_task_save_keeps_concurrent_claim(admin_client, url_of, operator, join):
    team = Queue(operator, join)
    url = url_of(Task, "change", task_id := team.add())
    data = parse_form(admin_client.get(url), "title")
    claim(team.dev)
    assert admin_client.post(url, data | {"title": "Renamed"}).status_code == 302
    task = team.task(task_id)
    assert (task["title"], task["status"], task["assigned_to"]) == ("Renamed", "in_progress", "Dev")


def test_board_save_tolerates_added_and_deleted_inline_rows(admin_client, url_of, join):
    subscription = join("Dev").subscription
    url = url_of(Board, "change", subscription.board_id)
    data = parse_form(admin_client.get(url), "paused")
    subscription.delete()
    join("QA")
    assert admin_client.post(url, data | {"paused": "on"}).status_code == 302
    assert list(Subscription.objects.values_list("job_title", "board__paused")) == [("QA", True)]
