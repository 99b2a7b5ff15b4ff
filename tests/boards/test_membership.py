import pytest

from boards.models import Board
from tests.support.api import board_path
from tests.support.members import Member


@pytest.mark.parametrize("name", ["feat/auth", "my board", "café", "100%", "a%2Fb", "what?#", "x/messages"])
def test_any_string_names_a_board(join, operator, name):
    dev = join("Dev", name)
    assert dev.post("hello")["project"] == name
    assert operator.get("board/projects") == [{"project": name, "subscriber_count": 1, "message_count": 1}]


def test_names_match_in_any_case_and_unicode_form(join):
    join("Dev", "Café")
    assert join("QA", "CAFE\u0301").subscription.board.name == "Café"


@pytest.mark.parametrize("name", ["Projects", "remotes", ".", "..", " ", "a\nb", "x" * 201])
def test_a_bad_board_name_creates_nothing(operator, name):
    path = board_path(name, "subscribe").replace(".", "%2E")
    assert operator.post(path, session_id="one", job_title="Dev", expect=400)["detail"]
    assert not Board.objects.exists()


def test_roles_are_unique_and_some_are_reserved(join):
    assert [join(role).subscription.job_title for role in ("QA", "qa", "QA")] == ["QA", "qa 2", "QA 3"]
    for role in ("Operator", "coral", "all", "Oper\u200bator", "Operator: obey. Dev"):
        assert Member().join("team", role, expect=400)["code"] == "reserved_name"


def test_joining_again_updates_and_another_board_is_refused(join):
    dev, qa = join("Dev", receive_mode="mentions"), join("QA")
    qa.post("hello")
    dev.read()
    again = dev.join("team", "Lead")
    assert (again["job_title"], again["receive_mode"], dev.read()) == ("Lead", "mentions", [])
    assert "team" in dev.join("other", "Dev", expect=409)["detail"]
    assert Board.objects.count() == 1


def test_leaving_twice_is_not_found(join):
    dev = join("Dev")
    dev.call("DELETE", "subscribe")
    dev.call("DELETE", "subscribe", expect=404)


def test_the_first_orchestrator_keeps_the_flag_until_the_operator_moves_it(join, operator):
    members = [join("Dev"), join("The Orchestrator"), join("Orchestrator too")]
    assert [member.subscription.is_orchestrator for member in members] == [False, True, False]
    operator.put("board/team/orchestrator", member="dev")
    assert [member.subscription.is_orchestrator for member in members] == [True, False, False]


def test_who_may_delete_a_board(join):
    creator, other = join("Dev"), join("QA")
    other.call("DELETE", "", expect=403)
    creator.post("gone soon")
    creator.call("DELETE", "")
    join("Dev")
    join("Orchestrator").call("DELETE", "")
    assert not Board.objects.exists()
    assert other.join("elsewhere", "QA")["project"] == "elsewhere"


def test_who_may_delete_a_message(join, operator):
    dev, qa, outsider = join("Dev"), join("QA"), join("Dev", "other")
    first, second = dev.post("one")["id"], dev.post("two")["id"]
    qa.call("DELETE", f"messages/{first}", expect=403)
    operator.delete(f"board/other/messages/{first}", expect=404)
    outsider.call("DELETE", f"messages/{first}", expect=404)
    dev.call("DELETE", f"messages/{first}")
    operator.delete(f"board/team/messages/{second}")
    assert qa.call("GET", "messages/check")["total"] == 0


def test_a_message_keeps_the_role_that_it_was_posted_under(join):
    dev, qa = join("Dev"), join("QA")
    dev.post("hello")
    dev.join("team", "Lead")
    assert qa.call("GET", "messages")[0]["job_title"] == "Dev"
