import pytest

from agents import credentials
from agents.models import Credential
from boards.models import Board, Invite
from boards.remotes.jobs import sweep_guests
from core.models import StoredReply
from tests.support.api import InProcessApi, board_path

TOKEN = "a-token-of-the-client's-own-making"


def test_an_invite_is_good_for_admission_to_its_board_and_nothing_else(invite, join):
    join("Other", board="private")
    bearer = InProcessApi(invite["token"])
    refusal = bearer.post(board_path("private", "guests"), session_id="x", token=TOKEN, expect=403)
    assert refusal["code"] == "wrong_board"
    bearer.get(board_path("team", "messages/all"), expect=403)
    bearer.get("board/projects", expect=403)
    first, again = (bearer.post(board_path("TEAM", "guests"), session_id="x", token=TOKEN) for _ in range(2))
    assert first == again == {"session_id": "x"}


def test_only_the_operator_invites_and_no_token_is_stored(operator, lead):
    lead.call("POST", "invites", expect=403)
    made = operator.post(board_path("team", "invites"), note="laptop", headers={"Idempotency-Key": "k"})
    [listed] = operator.get(board_path("team", "invites"))
    assert (listed["id"], listed["note"]) == (made["id"], "laptop")
    assert made["token"] not in str([listed, *StoredReply.objects.values()])


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "board/private/messages/all"),
        ("GET", "board/private/subscribers"),
        ("POST", "board/private/subscribe"),
        ("POST", "board/new/subscribe"),
        ("DELETE", "board/team"),
        ("POST", "board/team/invites"),
        ("GET", "board/remotes"),
        ("POST", "hooks"),
        ("POST", "agents/enrol"),
        ("POST", "sessions/launch-team"),
        ("GET", "sessions/live"),
        ("GET", "threads"),
    ],
)
def test_a_guest_reaches_its_own_board_alone(admit, join, method, path):
    join("Other", board="private")
    admit().call(method, path, job_title="Dev", expect=403)


def test_a_guest_that_has_left_can_join_no_other_board(admit, join):
    join("Other", board="private")
    guest = admit()
    assert [board["project"] for board in guest.get("board/projects")] == ["team"]
    guest.delete(board_path("team", "subscribe"))
    guest.post(board_path("private", "subscribe"), job_title="Dev", expect=403)
    guest.post(board_path("team", "subscribe"), job_title="Dev")


def test_a_guest_takes_neither_an_id_in_use_nor_the_orchestrators_rights(admit, lead):
    member = admit(lead.session_id, "Orchestrator").member
    assert (member["session_id"], member["is_orchestrator"]) == (f"{lead.session_id}-remote-1", False)
    ids = [admit(name).member["session_id"] for name in ("0", "0", "Operator")]
    assert ids == ["0-remote-1", "0-remote-2", "Operator-remote-1"]


def test_revoking_shuts_out_those_who_came_by_that_invite_alone(operator, invite, admit, join):
    guest, other = admit(), join("QA", origin="remote")
    assert operator.delete(board_path("team", f"invites/{invite['id']}"))["shut_out"] == ["visitor"]
    assert guest.get(board_path("team", "messages"), expect=401)["code"] == "token_revoked"
    InProcessApi(invite["token"]).post(board_path("team", "guests"), session_id="x", token=TOKEN, expect=401)
    assert [member["job_title"] for member in other.call("GET", "subscribers")] == ["Lead", "QA"]


def test_an_invite_does_not_open_a_later_board_of_the_same_name(operator, invite, admit, join):
    guest = admit()
    operator.delete(board_path("team"))
    join("Lead")
    guest.post(board_path("team", "subscribe"), job_title="Dev", expect=401)
    InProcessApi(invite["token"]).post(board_path("team", "guests"), session_id="x", token=TOKEN, expect=401)
    assert (Board.objects.count(), Invite.objects.count()) == (1, 0)


def test_a_guest_that_nothing_can_wake_is_not_parked(admit):
    guest = admit()
    assert guest.post(board_path("team", "wait"))["mode"] == "blocking"
    guest.post(board_path("team", "relay"), state="working", agent_type="claude")
    assert guest.post(board_path("team", "wait"))["mode"] == "parked"


def test_revoking_the_bare_credential_shuts_guests_out_too(admit):
    guest = admit()
    sweep_guests()
    guest.get(board_path("team", "messages"))
    credentials.revoke(Credential.objects.filter(kind="invite"))
    sweep_guests()
    guest.get(board_path("team", "messages"), expect=401)
