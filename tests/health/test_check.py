import pytest

from agents.actions import update
from agents.models import Agent, State
from health import jobs
from health.actions import tending
from tests.health.team import Watched, alerts, park
from tests.tasks.team import do, told


def test_the_check_is_off_until_it_is_turned_on(team, operator, join):
    quiet = Watched(operator, join, team.clock, "quiet")
    quiet.assign(quiet.dev)
    quiet.after(hours=23)
    assert [member.due() for member in quiet.members] == [[], [], []]


@pytest.mark.parametrize(
    ("chosen", "minutes"), [({}, 10), ({"interval_min": 5}, 5), ({"interval_min": 1440}, 1440)]
)
def test_it_goes_to_the_orchestrator_alone_at_each_interval(team, operator, join, chosen, minutes):
    team = Watched(operator, join, team.clock, "another")
    team.configure(on=True, **chosen)
    for _ in range(2):
        team.after(minutes=minutes, seconds=-1)
        assert team.lead.due() == []
        team.after(seconds=1)
        (check,) = team.lead.wake()
        assert check.line == "Health check: 0 of 3 agents working"
        assert "Dev: idle" in check.detail
    assert (team.dev.due(), team.qa.due(), team.posts()) == ([], [], [])


def test_a_chosen_recipient_gets_it_even_while_parked_and_may_read_it(team):
    team.qa.call("GET", "health", expect=403)
    team.configure(recipient="qa")
    park(team.qa)
    team.after(days=1)
    assert (len(team.qa.due()), team.lead.due()) == (1, [])
    assert team.qa.call("GET", "health")["recipient"] == "QA"
    team.qa.call("DELETE", "subscribe")
    assert len(team.lead.due()) == 1


def test_checks_do_not_pile_up(team):
    team.configure(interval_min=5)
    for _ in range(4):
        team.after(minutes=5)
    assert (len(told(team.lead)), told(team.lead)) == (1, [])


def test_the_master_switch_is_on_by_default_and_works_at_once(team, operator):
    assert operator.get("settings") == {"health_checks": True}
    team.assign(team.dev)
    team.after(days=1)
    operator.put("settings", health_checks=False)
    team.after(days=1)
    assert (team.lead.due(), team.dev.due()) == ([], [])
    assert team.call("POST", "health/send", expect=409)["code"] == "health_checks_off"
    operator.put("settings", health_checks=True)
    team.after(seconds=2)
    assert (len(team.lead.due()), len(team.dev.due())) == (1, 1)


def test_one_can_be_sent_by_hand_and_reading_sends_none(team):
    team.configure(on=False)
    team.report()
    assert team.lead.due() == []
    assert team.call("POST", "health/send")["recipient"] == "Orchestrator"
    assert len(told(team.lead)) == 1


def test_it_has_all_six_sections(team, join):
    sleeper, asker = join("Writer"), join("Designer")
    done = team.start(team.dev)
    team.call("POST", "health/send")
    team.lead.wake()
    team.clock.move(minutes=1)
    do(team.dev, "complete", done)
    held = team.start(team.dev)
    team.dev.become(State.AT_PROMPT)
    sleeper.become(State.ASLEEP)
    team.lead.post("@Writer the notes, please")
    team.add(by=team.lead), team.add(by=team.lead)
    park(team.qa, teammate="Dev")
    asker.read()
    park(asker, question="Blue or green?")
    team.clock.move(minutes=7)

    report = team.report()

    (item,) = report["items"]
    assert report["text"].splitlines() == [
        "Health check of 'team': 1 item to judge.",
        "For your judgment (once dealt with: coral-board health ack ID):",
        f"  [{item['id']}] Dev has been at a prompt for 7m, with task #{held} in progress. "
        "Only the operator can answer it. Try: coral-board peek Dev",
        "Root blockers:",
        "  1 agent is held up by Dev, who is at a prompt: QA.",
        "  1 agent is held up by the operator, who has not answered: Designer.",
        "Questions for the operator:",
        f"  #{report['questions'][0]['id']} Designer, 7m ago: Blue or green?",
        "Agents:",
        "  Orchestrator: idle for 8m",
        f"  Dev: at a prompt for 7m, task #{held} in progress",
        "  QA: waiting for 7m",
        "  Writer: asleep for 7m",
        "  Designer: waiting for 7m",
        "Waits:",
        "  for Dev: QA (7m)",
        "  for the operator: Designer (7m)",
        "Asleep with unread mentions:",
        "  Writer: 1, the oldest 7m ago",
        "Unclaimed: 2 pending tasks.",
        "Pulse: 1 task completed and 2 posts since the last check, 8m ago.",
        "To read an agent's terminal: coral-board peek Dev",
    ]


def test_the_pulse_starts_again_with_each_check(team):
    team.dev.post("one")
    do(team.dev, "complete", team.start(team.dev))
    assert [team.report()["pulse"][name] for name in ("completed", "posts")] == [1, 1]
    team.after(days=1)
    team.lead.wake()
    assert [team.report()["pulse"][name] for name in ("completed", "posts")] == [0, 0]


@pytest.mark.parametrize("paused", [False, True])
def test_a_wait_is_stale_from_its_answer_until_the_waiter_wakes(team, paused):
    def stale():
        return [
            (group["on"], each["agent"], each["stale"])
            for group in team.report()["waits"]
            for each in group["waiters"]
        ]

    park(team.qa, teammate="Dev")
    park(team.lead, teammate="Dev")
    assert stale() == [("Dev", "QA", False), ("Dev", "Orchestrator", False)]
    team.lead.call("DELETE", "wait")
    team.call("POST", "pause" if paused else "resume")
    team.dev.post("@QA it is ready")
    assert stale() == [("Dev", "QA", True)]
    team.call("POST", "resume")
    team.qa.wake()
    assert stale() == []


def all_working(team):
    for member in (team.dev, team.qa):
        member.become(State.WORKING)


def test_it_says_all_clear_when_every_awake_agent_works(team, join):
    all_working(team)
    join("Writer").become(State.ASLEEP)
    report = team.report()
    assert report["all_clear"]
    assert "all clear" in report["text"]
    assert "peek" not in report["text"]


@pytest.mark.parametrize("state", [state for state in State if state not in (State.WORKING, State.ASLEEP)])
def test_no_all_clear_with_an_agent_in_any_other_state(team, state):
    all_working(team)
    team.qa.become(state)
    report = team.report()
    assert not report["all_clear"]
    assert "all clear" not in report["text"]
    assert ("terminal: coral-board peek QA" in report["text"]) == (state in ("idle", "waiting", "at_prompt"))


@pytest.mark.parametrize(
    "trouble",
    [
        lambda team: team.add(),
        lambda team: team.add(assigned_to="Orchestrator"),
        lambda team: team.dev.post("@Operator may I?", ask=True),
        lambda team: team.call("POST", "pause"),
        lambda team: team.add(blocked_by=[do(team, "cancel", team.add())["id"]]),
        lambda team: (team.qa.become(State.ASLEEP), team.dev.post("@QA look")),
    ],
)
def test_no_all_clear_while_anything_else_needs_attention(team, trouble):
    all_working(team)
    trouble(team)
    assert not team.report()["all_clear"]


def test_it_can_keep_quiet_while_all_is_well(team):
    team.configure(all_clear=False, interval_min=5)
    team.after(minutes=5)
    all_working(team)
    team.start(team.dev)
    team.after(minutes=5)
    assert team.lead.due() == []
    team.dev.become(State.IDLE)
    team.after(minutes=5)
    assert len(team.lead.due()) == 1


def test_a_task_whose_holder_went_offline_is_reported_at_once(team):
    number = team.start(team.dev)
    team.dev.become(State.OFFLINE)
    (item,) = team.report()["items"]
    assert (item["kind"], item["suggestion"]) == ("offline", f"coral-board task reassign {number} --to QA")
    assert len(alerts("task_abandoned")) == 1
    team.after(seconds=2)
    assert told(team.lead) == ["Health check: 1 item to judge"]
    team.after(seconds=2)
    assert told(team.lead) == []
    do(team.lead, "reassign", number, assignee="QA")
    assert (team.items(), alerts("task_abandoned")) == ([], [])


def test_a_long_test_run_and_a_usage_limit_are_told_apart_and_left_alone(team):
    testing, limited = team.start(team.dev), team.start(team.qa)
    team.dev.hook("PreToolUse", tool_name="run", tool_input={"command": "pytest"})
    team.qa.hook("StopFailure", last_assistant_message="Usage limit reached · resets 05:00PM (UTC)")
    for _ in range(12):
        team.after(minutes=5)
    assert team.items() == [("long_step", "Dev", testing), ("limited", "QA", limited)]
    assert "continue in 4h" in team.report()["text"]
    assert (team.dev.due(), team.qa.due(), team.report()["nudges"]) == ([], [], [])
    assert {team.task(number)["status"] for number in (testing, limited)} == {"in_progress"}


def test_a_task_of_an_agent_that_coral_cannot_see_is_reported_and_not_nudged(team, join):
    outsider = join("Outsider", origin=Agent.Origin.LOCAL)
    outsider.become(State.UNKNOWN)
    number = team.start(outsider)
    team.after(minutes=20)
    assert (team.items(), team.report()["nudges"]) == ([("unseen", "Outsider", number)], [])


def test_an_acked_item_stays_away_until_its_facts_change(team):
    team.dev.become(State.AT_PROMPT)
    (item,) = team.report()["items"]
    team.qa.call("POST", "health/ack", item=item["id"], expect=403)
    for _ in range(2):
        team.lead.call("POST", "health/ack", item=f"[{item['id'].upper()}]")
    team.after(hours=5)
    assert team.items() == []
    team.dev.become(State.WORKING)
    assert team.lead.call("POST", "health/ack", item=item["id"], expect=404)["code"] == "no_such_item"
    team.dev.become(State.AT_PROMPT)
    assert team.items() == [("at_prompt", "Dev", None)]


@pytest.mark.parametrize("state", [State.AT_PROMPT, State.OFFLINE, State.LIMITED, State.ASLEEP])
def test_the_operator_is_told_once_when_the_recipient_is_stuck(team, state):
    team.lead.become(state)
    team.after(days=1)
    team.after(seconds=2)
    (alert,) = alerts("health_recipient")
    assert "its recipient, Orchestrator, is" in alert
    team.lead.become(State.IDLE)
    team.after(seconds=2)
    assert (alerts("health_recipient"), len(team.lead.due())) == ([], 1)


def test_the_operator_is_told_of_a_check_with_no_recipient_or_one_never_taken(team):
    team.configure(interval_min=5)
    team.after(minutes=5)
    team.after(minutes=5)
    assert "has not taken a check" in alerts("health_recipient")[0]
    team.lead.call("DELETE", "subscribe")
    team.after(seconds=2)
    assert "no recipient" in alerts("health_recipient")[0]
    team.configure(on=False)
    team.after(seconds=2)
    assert alerts("health_recipient") == []


def test_a_sleeping_team_gets_no_check_and_raises_no_alert(team):
    for member in team.members:
        member.become(State.ASLEEP)
    team.after(days=1)
    team.lead.become(State.IDLE)
    assert (team.lead.due(), alerts("health_recipient")) == ([], [])


def test_a_long_check_is_cut_to_fit_a_hook(team, join):
    for number in range(60):
        update(join(f"{number} {'x' * 150}").agent, state=State.AT_PROMPT)
    team.call("POST", "health/send")
    (check,) = team.lead.due()
    assert len(check.detail) < 9000
    assert check.detail.endswith("run: coral-board health")


def test_one_failing_team_does_not_stop_the_others(team, operator, join, monkeypatch, caplog):
    other = Watched(operator, join, team.clock, "other")
    other.configure(on=True)
    act = tending._act
    monkeypatch.setattr(tending, "_act", lambda each: 1 / 0 if each.board.name == "team" else act(each))
    team.after(days=1)
    assert (len(team.lead.due()), len(other.lead.due())) == (0, 1)
    assert "ZeroDivisionError" in caplog.text


def test_a_sweep_makes_the_same_few_queries_for_any_number_of_teams(
    team, operator, join, django_assert_max_num_queries
):
    for name in "abcde":
        other = Watched(operator, join, team.clock, name)
        other.configure(on=True)
        other.add(blocked_by=[other.start(other.dev)], assigned_to="QA")
        other.qa.post("@Dev when?", ask=True)
        park(other.lead, teammate="QA")
    with django_assert_max_num_queries(12):
        jobs.sweep()


def test_it_points_to_no_terminal_that_cannot_be_read(team, join):
    for member in team.members:
        member.become(State.WORKING)
    join("Editor", origin=Agent.Origin.LOCAL).become(State.WAITING)
    join("Guest", origin=Agent.Origin.REMOTE)
    assert "peek" not in team.report()["text"]


def test_it_does_not_point_its_recipient_to_its_own_terminal(team):
    team.start(team.lead)
    assert "terminal: coral-board peek Dev" in team.report()["text"]
