import pytest
from django.apps import apps

from agents.models import State
from health.forms import HealthSettingsForm
from health.models import Ack, HealthSettings, Reminder
from tasks.models import Task
from tests.tasks.team import do, told


@pytest.fixture
def submit(admin_client):
    def submit(path, **data):
        history = {"history-TOTAL_FORMS": 0, "history-INITIAL_FORMS": 0}
        data = {name: value for name, value in {**history, **data}.items() if value is not None}
        response = admin_client.post(f"/admin/{path}/", data, follow=True)
        assert response.status_code == 200
        return response.text

    return submit


def test_every_list_search_and_page_opens(team, admin_client, operator):
    team.assign(team.qa, title="<b>bold</b>", remind_at="2h")
    do(team, "cancel", team.add())
    team.add()
    team.after(minutes=10)
    team.dev.become(State.AT_PROMPT)
    team.call("POST", "health/ack", item=team.report()["items"][0]["id"])
    team.call("POST", "reminder", session_id="QA", message="<b>bold</b>", interval_seconds=60)
    operator.put("settings", health_checks=True)

    for app in ("tasks", "health"):
        for model in apps.get_app_config(app).get_models():
            pages = [f"{row.pk}/change/" for row in model.objects.all()]
            assert pages, model
            for page in ("", "?q=bold", *pages):
                response = admin_client.get(f"/admin/{app}/{model._meta.model_name}/{page}")
                assert (response.status_code, "<b>bold" in response.text) == (200, False), (model, page)
            assert admin_client.get(f"/admin/{app}/{model._meta.model_name}/add/").status_code in (200, 403)


def test_a_task_is_added_and_edited_through_the_actions(team, submit):
    submit("tasks/task/add", board=team.dev.subscription.board_id, title="Build", priority="low")
    number = Task.objects.get().pk
    dependant = team.add(blocked_by=[number])
    fields = {"title": "Build it", "priority": "high", "assignee": team.qa.subscription.pk, "remind_at": "2h"}
    assert "makes a cycle" in submit(f"tasks/task/{number}/change", **fields, blocked_by=[dependant])
    submit(f"tasks/task/{number}/change", **fields)
    assert [event["kind"] for event in team.task(number)["history"]] == ["created", "edited", "reassigned"]
    assert told(team.qa) == [f"Task #{number} is ready for you. Run coral-board task claim"]


def test_task_actions_work_and_show_refusals(team, submit):
    number = team.start(team.dev)

    def act(action, **more):
        return submit("tasks/task", action=action, _selected_action=number, confirmed="yes", **more)

    assert "Nobody on" in act("reassign", assignee="Stranger")
    assert "30 seconds" in act("remind", interval="5s")
    act("reassign", assignee="qa")
    act("remind", interval="10m")
    assert [team.task(number)[name] for name in ("assigned_to", "interval_seconds")] == ["QA", 600]
    act("cancel")
    assert "has ended already" in act("nudge")


def test_settings_acks_and_the_master_switch(team, submit, operator, join):
    settings = HealthSettings.objects.get()
    submit(
        f"health/healthsettings/{settings.pk}/change",
        **{**HealthSettingsForm(instance=settings).initial, "interval_min": 5},
    )
    team.after(minutes=5)
    assert len(told(team.lead)) == 1

    team.dev.become(State.AT_PROMPT)
    submit(
        "health/healthsettings",
        action="ack",
        _selected_action=settings.pk,
        item=team.report()["items"][0]["id"],
    )
    assert team.items() == []
    submit("health/ack", action="bring_back", _selected_action=Ack.objects.get().pk)
    assert len(team.items()) == 1

    submit("health/healthsettings/add", board=join("Dev", "other").subscription.board_id, on="on")
    assert operator.get("board/other/settings")["health"]["on"]
    submit("health/masterswitch/add")
    assert operator.get("settings") == {"health_checks": False}


def test_reminders(team, submit):
    submit("health/reminder/add", member=team.dev.subscription.pk, message="Focus", interval_seconds="10m")
    number = Reminder.objects.get().pk
    submit(f"health/reminder/{number}/change", message="Focus more", interval_seconds="30s")
    team.after(seconds=30)
    assert team.dev.wake()[0].detail.endswith("Focus more")
    submit("health/reminder", action="remove", _selected_action=number, confirmed="yes")
    assert not Reminder.objects.exists()
