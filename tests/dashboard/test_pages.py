import re
from datetime import timedelta

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver
from django.utils import timezone

from agents.alerts import raise_alert
from agents.models import State
from boards.webhooks import actions as webhooks
from core import heartbeat
from core.routing import reverse
from dashboard.login import login_link
from dashboard.timeline import timeline
from tasks.models import Task
from teams.models import Team
from tests.support.api import board_path
from tests.support.forms import parse_form

OPEN_TO_ALL = ("login", "login-link", "logout")


def every_route(board, number):
    values = {"name": board, "server": "nowhere:1", "project": "p"}
    for name, ([(_, parameters)], *_) in get_resolver().reverse_dict.items():
        if isinstance(name, str) and name not in OPEN_TO_ALL:
            url = reverse(name, *(values.get(parameter, number) for parameter in parameters))
            if not url.startswith("/api/"):
                yield url


def needs(console):
    return [
        (need.kind, need.agent and need.agent.name) for need in console.get("/").context["overview"].needs
    ]


def test_every_route_needs_the_login(client, join):
    join("Dev")
    for url in every_route("team", 1):
        reply = client.get(url) if url.endswith("/") else client.post(url)
        assert (reply.status_code, reply.get("Location")) in ((302, "/login/"), (401, None)), url


def test_an_action_needs_the_csrf_token(console, join):
    join("Dev")
    console.handler.enforce_csrf_checks = True
    assert console.post(reverse("pause", "team")).status_code == 403


def test_a_login_link_works_once_and_the_admin_leads_to_it(client, db):
    link = login_link("")
    assert client.get(link).url == "/"
    client.logout()
    assert "has been used" in client.get(link).text
    assert "--public" in client.get("/admin/", follow=True).text


@pytest.mark.parametrize("board", ["gone", "team"])
def test_what_does_not_exist_is_explained(console, join, board):
    join("Dev")
    for url in every_route(board, 10**17):
        reply = console.get(url) if url.endswith("/") else console.post(url)
        assert reply.status_code in (200, 400, 404, 409), url


@pytest.mark.parametrize("query", ["upto=x", f"at={10**30}", "q=%00"])
def test_a_bad_query_is_refused(console, join, query):
    join("Dev")
    assert console.get(f"/boards/team/?{query}").status_code == 400


@pytest.mark.parametrize("content", ["", " \n\x1b", "x" * 300_000], ids=["empty", "blank", "huge"])
def test_a_bad_post_changes_nothing(console, join, content):
    dev = join("Dev")
    assert console.post(reverse("post", "team"), {"content": content}).status_code == 400
    assert dev.read() == []


def test_needs_come_most_pressing_first_and_leave_when_met(console, join):
    dev, qa = join("Dev"), join("QA")
    dev.post("@Operator fyi")
    qa.post("@Operator which one?", ask=True)
    dev.become(State.AT_PROMPT)
    qa.become(State.OFFLINE)
    assert needs(console) == [("prompt", "Dev"), ("question", "QA"), ("offline", "QA"), ("mention", "Dev")]
    assert "<title>(4) Home" in console.get("/").text

    dev.become(State.IDLE)
    qa.become(State.ASLEEP)
    console.post(reverse("dismiss", dev.agent.alerts.get().pk))
    assert needs(console) == [("question", "QA")]


def test_many_mentions_do_not_push_out_a_question(console, join, monkeypatch):
    monkeypatch.setattr("dashboard.needs.MOST_ALERTS", 2)
    dev, qa = join("Dev"), join("QA")
    qa.post("@Operator which one?", ask=True)
    for _ in range(2):
        dev.post("@Operator fyi")
    assert needs(console) == [("question", "QA"), ("mention", "Dev")]


def test_an_alert_leads_to_what_it_is_about(console, join):
    dev = join("Dev")
    task = dev.call("POST", "tasks", title="Ship")["id"]
    dev.call("POST", "tasks/claim")
    dev.become(State.OFFLINE)
    raise_alert(webhooks.ALERT, dev.subscription.pk, "It is failing.", dev.agent)
    links = {
        name: url for url, name in re.findall(r'class="button" href="(.*?)">(.*?)<', console.get("/").text)
    }
    assert links["Open task"] == reverse("task", "team", task)
    assert console.get(links["Deliveries"]).status_code == 200


def test_a_post_from_a_search_keeps_its_warning(console, join):
    join("Dev").become(State.ASLEEP)
    assert 'name="show_latest"' in console.get("/boards/team/?q=x").text
    reply = console.post(reverse("post", "team"), {"content": "@Dev hello", "show_latest": ""})
    assert "Dev is asleep" in console.get(reply.json()["location"]).text


def test_a_guest_has_no_terminal_to_type_into(console, join):
    html = console.get(reverse("agent", join("Dev", origin="remote").pk)).text
    assert ("another machine" in html, "Text to send" in html) == (True, False)


def test_a_deadlock_is_drawn_and_escalated_until_it_is_acknowledged(console, join, operator):
    dev, qa = join("Dev"), join("QA")
    dev.call("POST", "wait", teammate="QA")
    qa.call("POST", "wait", teammate="Dev")
    [tree] = console.get(reverse("team", "team")).context["trees"]
    assert (tree.mark, tree.root.branches[0].branches[0].name) == ("Deadlock", tree.root.name)

    operator.put(board_path("team", "settings"), health={"on": True})
    [need] = console.get("/").context["overview"].needs
    assert need.kind == "escalation"
    console.post(reverse("ack", "team"), {"item": need.item.id})
    assert needs(console) == []


def test_a_wait_for_the_operator_needs_them_until_they_post(console, join):
    join("Dev").call("POST", "wait", teammate="Operator")
    assert needs(console) == [("wait", "Dev")]
    console.post(reverse("post", "team"), {"content": "Go on"})
    assert needs(console) == []


def test_a_tasks_reminder_is_typed_in_the_viewers_zone(console, join):
    join("Dev")
    blocker = console.post(reverse("new-task", "team"), {"title": "First", "priority": "low"}, follow=True)
    assert "Created task" in blocker.text
    first, day = Task.objects.get(), (timezone.now() + timedelta(days=2)).date()
    console.cookies["coral_zone"] = "Asia%2FKolkata"
    fields = {"title": "Ship", "priority": "low", "remind_at": f"{day} 16:00", "blocked_by": first.pk}
    console.post(reverse("new-task", "team"), fields)
    task = Task.objects.get(title="Ship")
    assert (f"{task.remind_at:%H:%M}", task.status) == ("10:30", "blocked")
    form_data = parse_form(console.get(reverse("edit-task", "team", task.pk)), "title")
    assert form_data["blocked_by"] == [str(first.pk)]


def test_a_second_login_link_leaves_open_tabs_working(console):
    before = console.cookies[settings.CSRF_COOKIE_NAME].value
    assert console.get(login_link("")).url == "/"
    assert console.cookies[settings.CSRF_COOKIE_NAME].value == before


def test_a_spent_wake_budget_is_released(console, join):
    dev, qa = join("Dev"), join("QA")
    for _ in range(13):
        qa.post("@Dev thanks")
        dev.wake()
    assert needs(console) == [("held", "Dev")]
    console.post(reverse("release", dev.pk))
    assert needs(console) == []
    assert dev.due()


def test_with_no_terminal_worker_pages_say_so_and_do_not_wait(console, join):
    dev = join("Dev")
    assert "No worker takes" not in console.get("/").text
    heartbeat.forget()
    assert "No worker takes" in console.get("/").text
    assert "No worker takes" in console.get(reverse("pane", dev.pk)).text


def test_a_boards_queries_do_not_grow_with_its_messages(console, join):
    dev, _ = join("Dev"), join("QA")
    first = dev.post("first")["id"]

    def queries_after(posts):
        for _ in range(posts):
            dev.post("@QA again", reply_to=first)
        with CaptureQueriesContext(connection) as queries:
            console.get(reverse("board", "team"))
        return len(queries)

    assert queries_after(1) == queries_after(50)


def test_a_long_message_is_cut_in_the_list_and_whole_on_its_page(console, join):
    number = join("Dev").post("word " * 5000 + "THE END")["id"]
    assert "THE END" not in console.get(reverse("board", "team")).text
    assert "THE END" in console.get(reverse("message", "team", number)).text


def test_the_timeline_starts_with_the_state_that_was_under_way(join, time_machine):
    dev, start = join("Dev"), timezone.now()
    for minutes, state in ((0, State.WORKING), (105, State.AT_PROMPT), (120, State.AT_PROMPT)):
        time_machine.move_to(start + timedelta(minutes=minutes), tick=False)
        dev.become(state)
    [(_, stretches)] = timeline([dev.agent], "1h").lanes
    assert [(it.state, it.x, it.width) for it in stretches] == [("working", 0, 750), ("at_prompt", 750, 250)]


@pytest.mark.parametrize(
    ("change", "field", "problem"),
    [
        ({"board_name": "projects"}, "board_name", "cannot be called"),
        ({"board_name": " "}, "board_name", "required"),
        ({"flags": "--model 'open"}, "flags", "No closing quotation"),
        ({"flags": "--no-such-flag"}, "flags", "--no-such-flag"),
        ({"working_dir": "here"}, "working_dir", "full path"),
        ({"worktree": "on"}, "worktree", "git"),
        ({"agents-0-name": "Operator"}, "agents-0-name", "reserved"),
        ({"agents-0-DELETE": "on"}, None, "at least one agent"),
        ({"agents-TOTAL_FORMS": "x"}, None, "at least one agent"),
    ],
)
def test_a_launch_error_stands_by_its_field(console, tmp_path, change, field, problem):
    typed = {"board_name": "team", "working_dir": tmp_path, "agent_type": "scripted"}
    roles = {
        "agents-TOTAL_FORMS": 1,
        "agents-INITIAL_FORMS": 1,
        "agents-0-name": "Dev",
        "agents-0-prompt": "Mine",
    }
    html = console.post(reverse("new-team"), typed | roles | change).text
    errors = html.partition(f'id="id_{field}_error"' if field else "errorlist nonfield")[2]
    assert problem in errors.partition("</ul>")[0]
    assert "Mine</textarea>" in html or "agents-TOTAL_FORMS" in change
    assert not Team.objects.exists()


def test_head_request_does_not_consume_login_link(client, db):
    link = login_link("")
    assert client.head(link).status_code == 405
    assert client.get(link).url == "/"
