import pytest

from agents.models import Agent, State
from boards.queries import board_named
from health.forms import HealthSettingsForm, ReminderForm
from tests.health.team import park
from tests.tasks.team import told

DEFAULTS = {
    "on": False,
    "interval_min": 10,
    "recipient": None,
    "all_clear": True,
    "claim_nudge": {"on": True, "after_min": 10, "nudges": 2},
    "status_nudge": {"on": True, "after_min": 20, "escalate_after_min": 10},
    "wait_mention": {"on": True, "after_min": 10},
}


def test_settings_have_their_defaults_and_are_merged(operator, join):
    join("Dev")
    assert operator.get("board/team/settings") == {"health": DEFAULTS}
    operator.put("board/team/settings", health={"recipient": "dev", "claim_nudge": {"nudges": 3}})
    changed = operator.put("board/team/settings", health={"claim_nudge": {"after_min": 0.05}})
    claim_nudge = {"on": True, "after_min": 0.05, "nudges": 3}
    assert changed == {"health": {**DEFAULTS, "recipient": "Dev", "claim_nudge": claim_nudge}}
    assert operator.put("board/team/settings", **changed) == changed


@pytest.mark.parametrize(
    ("health", "words"),
    [
        ({"interval_min": 4}, "5"),
        ({"interval_min": 1441}, "1440"),
        ({"interval_min": "often"}, "interval_min"),
        ({"claim_nudge": {"after_min": 0.04}}, "0.05"),
        ({"claim_nudge": {"after_min": "nan"}}, "after_min"),
        ({"claim_nudge": {"nudges": 0}}, "nudges"),
        ({"claim_nudge": True}, "claim_nudge"),
        ({"status_nudge": None}, "status_nudge"),
        ({"wait_mention": {"after_min": 1e300}}, "1440"),
        ({"intervall": 5}, "interval_min"),
        ({"recipient": "Nobody"}, "Nobody"),
    ],
)
def test_bad_settings_are_named_and_change_nothing(team, health, words):
    before = team.call("GET", "settings")
    assert words in team.configure(404 if "recipient" in health else 400, all_clear=False, **health)["detail"]
    assert team.call("GET", "settings") == before


def test_only_the_operator_sets_rules_and_reminders(team):
    team.lead.call("PUT", "settings", health={"on": False}, expect=403)
    team.lead.api.put("settings", health_checks=False, expect=403)
    team.lead.call("POST", "reminder", session_id="Dev", message="x", interval_seconds=60, expect=403)
    team.lead.call("POST", f"tasks/{team.start(team.dev)}/reminder", interval_seconds=60, expect=403)
    team.dev.call("GET", "peek", agent="QA", expect=403)
    assert team.lead.call("GET", "peek", agent="QA", expect=409)["code"] == "no_terminal"


def test_the_settings_form_has_the_same_bounds_and_offers_only_members(team, join):
    board, stranger = board_named("team"), join("Stranger", "elsewhere")
    data = {**HealthSettingsForm(board=board).initial, "recipient": team.qa.subscription.pk}
    bad = HealthSettingsForm({**data, "interval_min": 4, "recipient": stranger.subscription.pk}, board=board)
    assert set(bad.errors) == {"interval_min", "recipient"}

    form = HealthSettingsForm({**data, "interval_min": 5}, board=board)
    assert form.is_valid()
    form.save()
    team.after(minutes=5)
    assert len(team.qa.due()) == 1


def remind(team, seconds=30, expect=None, message="Keep to `the plan`", member=None):
    session_id = (member or team.dev).session_id
    return team.call(
        "POST", "reminder", session_id=session_id, message=message, interval_seconds=seconds, expect=expect
    )


@pytest.mark.parametrize("seconds", [30, 86400])
def test_a_reminder_repeats_until_it_is_removed(team, seconds):
    remind(team, 600, message="An older one")
    remind(team, seconds)
    park(team.dev)
    for _ in range(2):
        team.after(seconds=seconds - 1)
        assert told(team.dev) == []
        team.after(seconds=1)
        (reminder,) = team.dev.wake()
        assert (reminder.line, reminder.detail[-18:]) == ("Reminder from the operator", "Keep to `the plan`")
    assert team.call("GET", "reminder", session_id="Dev")["interval_seconds"] == seconds
    team.after(seconds=seconds)
    team.call("DELETE", "reminder", session_id="Dev")
    team.after(seconds=seconds)
    assert told(team.dev) == []
    team.call("DELETE", "reminder", session_id="Dev", expect=404)


def test_reminders_do_not_pile_up_and_wake_no_sleeper(team):
    remind(team)
    team.dev.become(State.ASLEEP)
    for _ in range(10):
        team.after(seconds=30)
    assert told(team.dev) == []
    team.dev.become(State.IDLE)
    assert (len(told(team.dev)), told(team.dev)) == (1, [])


def test_a_reminder_ends_when_its_agent_leaves(team):
    remind(team)
    team.dev.call("DELETE", "subscribe")
    team.dev.join("team", "Dev")
    team.call("GET", "reminder", session_id="Dev", expect=404)


def test_bad_reminders_are_refused(team, join):
    for seconds in (29, 86401):
        assert "30 seconds to every 24 hours" in remind(team, seconds, 400)["detail"]
    for message in (" ", "x" * 2001):
        assert "message" in remind(team, expect=400, message=message)["detail"]
    assert remind(team, expect=409, member=join("Shell", origin=Agent.Origin.LOCAL))["code"] == "not_an_agent"


def test_the_reminder_form_reads_and_shows_times_as_people_write_them(team):
    member = team.dev.subscription
    for text in ("29s", "25h", "often", ""):
        assert list(ReminderForm({"message": "x", "interval_seconds": text}, member=member).errors) == [
            "interval_seconds"
        ]
    form = ReminderForm({"message": "Stay on course", "interval_seconds": "1h 30m"}, member=member)
    assert form.is_valid()
    assert form.save().interval_seconds == 5400
    assert ReminderForm(member=member)["interval_seconds"].value() == "90m"
