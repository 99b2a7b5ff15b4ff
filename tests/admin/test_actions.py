import re

from agents.models import Agent, Notice
from boards.models import Board, Message, Subscription, Wait
from teams.models import Seat, Team


def test_pause_holds_mail_and_resume_lets_it_go(act, join):
    dev, qa = join("Dev"), join("QA")
    qa.post("hello")
    act("pause", Board.objects.get())
    assert dev.held() == "the board is paused"
    act("resume", Board.objects.get())
    assert dev.due()


def test_deleting_a_message_asks_first_and_keeps_counts_true(act, join):
    dev, qa = join("Dev"), join("QA")
    qa.post("hello")
    assert "cannot be undone" in act("delete_message", Message.objects.get(), confirmed=False)
    assert dev.subscription.unread == 1
    act("delete_message", Message.objects.get())
    assert (dev.subscription.unread, Board.objects.get().message_count) == (0, 0)


def test_a_refusal_is_shown(act, join):
    assert "did not launch Dev" in act("sleep", join("Dev").agent)


def test_a_revoked_token_is_shut_out(act, join):
    dev = join("Dev")
    act("revoke_token", dev.agent)
    dev.call("GET", "messages", expect=401)


def test_ending_a_wait_wakes_the_waiter(act, join):
    dev, _ = join("Dev"), join("QA")
    dev.call("POST", "wait", teammate="QA")
    act("end_wait", Wait.objects.get())
    assert "Your wait has ended" in dev.due()[0].line


def test_marking_as_read_and_withdrawing_a_notice(act, join):
    dev, qa = join("Dev"), join("QA")
    qa.post("hello")
    act("withdraw", Notice.objects.get(agent=dev.pk, kind="mail"))
    assert (dev.due(), dev.subscription.unread) == ([], 1)
    act("mark_all_read", dev.subscription)
    assert dev.read() == []


def test_editing_a_subscription_follows_the_rules_and_leaves_the_cursor(admin_client, url_of, join):
    dev, qa = join("Dev"), join("QA")
    qa.post("hello")
    url = url_of(Subscription, "change", dev.subscription.pk)
    assert "reserved" in admin_client.post(url, {"job_title": "Operator", "receive_mode": "all"}).text
    admin_client.post(url, {"job_title": "QA", "receive_mode": "none", "last_read_id": 99})
    assert (dev.agent.name, dev.subscription.receive_mode, dev.read()) == ("QA 2", "none", ["hello"])


def test_agents_of_one_role_are_told_apart_by_their_boards(admin_client, url_of, join):
    join("QA", "north"), join("QA", "south")
    assert re.findall(r'board_of_agent[^>]*">(\w+)</td>', admin_client.get(url_of(Agent)).text) == [
        "south",
        "north",
    ]


def test_deleting_a_board_warns_that_its_team_ends_and_goes_ahead(act, join):
    agent, board = join("Dev").agent, Board.objects.get()
    Seat.objects.create(agent=agent, team=Team.objects.create(board=board))
    assert "agents end" in act("delete_board", board, confirmed=False)
    act("delete_board", board)
    assert not Board.objects.exists()


def test_adding_a_board(admin_client, url_of):
    form = {"readers-TOTAL_FORMS": 0, "readers-INITIAL_FORMS": 0}
    admin_client.post(url_of(Board, "add"), {**form, "name": "Café", "paused": "on"})
    assert "already" in admin_client.post(url_of(Board, "add"), {**form, "name": "CAFÉ"}).text
    assert list(Board.objects.values_list("folded_name", "paused")) == [("café", True)]


def test_a_seats_flags_are_written_as_in_a_shell(admin_client, url_of, join):
    seat = Seat.objects.create(agent=join("Dev").agent, flags=["--old"])
    admin_client.post(url_of(Seat, "change", seat.pk), {"prompt": "A\r\nB", "flags": "--say 'a b'"})
    assert list(Seat.objects.values_list("prompt", "flags")) == [("A\nB", ["--say", "a b"])]
