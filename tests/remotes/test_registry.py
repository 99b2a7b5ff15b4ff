import pytest

from boards.models import RemoteSubscription
from tests.support.members import Member

PROXY = "board/remotes/proxy"
REGISTRATION = {
    "remote_server": "http://10.0.0.7:8420/",
    "project": "far",
    "job_title": "Dev",
    "token": "coral_from-the-other-server",
}


@pytest.fixture
def agent(db):
    return Member()


def test_a_registration_keeps_its_token_out_of_replies_and_the_database(agent, operator):
    reply = agent.api.post("board/remotes", **REGISTRATION)
    assert (reply["remote_server"], reply["server"]) == ("http://10.0.0.7:8420", "10.0.0.7:8420")
    assert (operator.get("board/remotes"), Member().api.get("board/remotes")) == ([reply], [])
    assert REGISTRATION["token"] not in str([reply, *RemoteSubscription.objects.values()])
    assert RemoteSubscription.objects.get().token == REGISTRATION["token"]
    operator.delete("board/remotes", session_id=agent.session_id)
    agent.api.delete("board/remotes", expect=404)


@pytest.mark.parametrize(
    "url",
    [
        "buildbox",
        "file:///x",
        "http://a:b@box",
        "http://box/api?",
        "http://box:99999",
        "http://[fe80::1]",
        "http://[:]",
    ],
)
def test_a_remote_server_is_a_bare_origin(agent, url):
    refusal = agent.api.post("board/remotes", **{**REGISTRATION, "remote_server": url}, expect=400)
    assert refusal["detail"].startswith("remote_server: ")


def test_a_key_of_this_server_is_never_registered_for_another(agent, operator):
    key = operator.headers["Authorization"].removeprefix("Bearer ")
    assert (
        agent.api.post("board/remotes", **{**REGISTRATION, "token": key}, expect=400)["code"] == "local_token"
    )


def test_an_agent_is_on_one_board_here_or_elsewhere(agent, lead):
    lead.api.post("board/remotes", **REGISTRATION, expect=409)
    agent.api.post("board/remotes", **REGISTRATION)
    agent.api.post("board/remotes", **{**REGISTRATION, "project": "other"}, expect=409)
    assert "'far'" in agent.join("team", "Dev", expect=409)["detail"]
    assert agent.subscription is None


def test_the_proxy_shows_the_operator_registered_boards_alone(link, lead, operator):
    lead.post("hello")
    [message] = operator.get(f"{PROXY}/buildbox:8420/team/messages/all")["messages"]
    assert message == lead.call("GET", "messages/all")["messages"][0]
    members = operator.get(f"{PROXY}/http:%2F%2Fbuildbox:8420/TEAM/subscribers")
    assert [member["job_title"] for member in members] == ["Lead", "Dev"]

    link.is_down = True
    link.local.api.get(f"{PROXY}/buildbox:8420/projects", expect=403)
    for path in ("elsewhere:8420/projects", "buildbox:1/projects", "buildbox:8420/other/subscribers"):
        assert operator.get(f"{PROXY}/{path}", expect=404)["code"] == "not_registered"
    assert "cannot be reached" in operator.get(f"{PROXY}/buildbox:8420/projects", expect=503)["detail"]
