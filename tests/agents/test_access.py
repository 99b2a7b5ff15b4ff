"""Who may do what, on every route."""

import re

import pytest
from django.urls import get_resolver

from agents import credentials
from agents.models import Agent, Credential
from tests.support.api import InProcessApi

EXAMPLES = {"name": "team", "id": "1", "str": "x", "int": "1"}


def routes(patterns=None, prefix=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, path)
        elif path.startswith("api/") and (view := getattr(pattern.callback, "cls", None)):
            for method in ("get", "post", "put", "patch", "delete"):
                if hasattr(view, method):
                    example = re.sub(r"<(\w+):\w+>", lambda found: EXAMPLES.get(found[1], "x"), path)
                    yield method.upper(), example.removeprefix("api/")


def status_of(api, method, path, headers=None):
    body = '{"content": "x", "title": "x", "member": "Dev", "last_read_id": 1}' * (method != "GET")
    return api.send(method, f"/api/{path}", "", body, {**api.headers, **(headers or {})}).status_code


@pytest.mark.parametrize("token", [None, "wrong"])
def test_every_route_needs_a_credential(db, token):
    assert len(list(routes())) > 30
    assert {
        route: status for route in routes() if (status := status_of(InProcessApi(token), *route)) != 401
    } == {}
    assert "coral token" in InProcessApi(token).get("board/projects", expect=401)["detail"]


def test_the_enrolment_key_opens_nothing_else(db):
    api = InProcessApi(credentials.issue(Credential.Kind.ENROL))
    assert [route for route in routes() if status_of(api, *route) != 403] == [("POST", "agents/enrol")]


def test_an_agent_reaches_no_other_board(join):
    join("Dev").post("private")
    outsider = join("Orchestrator", "other")
    on_team = [route for route in routes() if re.match("board/team(/|$)|sessions/live", route[1])]
    assert [route for route in on_team if not 400 <= status_of(outsider.api, *route) < 500] == []


def test_an_agent_speaks_only_as_itself_and_the_operator_for_anyone(join, operator):
    dev, qa = join("Dev"), join("QA")
    assert dev.post("hi", session_id=qa.session_id, expect=403)["code"] == "not_your_session"
    dev.post("hi", session_id="operator", expect=403)
    assert operator.post("board/team/messages", content="hi", session_id=qa.session_id)["job_title"] == "QA"
    assert operator.post("board/team/messages", content="hi")["job_title"] == "Operator"
    dev.call("POST", "pause", expect=403)
    dev.api.post("sessions/launch-team", expect=403)


def test_a_revoked_token_and_a_login_token_are_refused(join):
    dev = join("Dev")
    credentials.revoke(dev.agent.credentials.all())
    assert dev.call("GET", "messages", expect=401)["code"] == "token_revoked"
    InProcessApi(credentials.issue(Credential.Kind.LOGIN)).get("board/projects", expect=401)


def test_other_hosts_and_origins_are_refused(operator):
    assert status_of(operator, "GET", "board/projects", {"Host": "evil.example"}) == 400
    assert status_of(operator, "GET", "board/projects", {"Origin": "http://localhost:3000"}) == 403


def test_trust_local_opens_only_the_boards_and_only_tokenless_ids(join, settings):
    settings.CORAL_TRUST_LOCAL = True
    dev, local = join("Dev"), InProcessApi()
    local.post("board/team/subscribe", session_id="old", job_title="Old")
    message = local.post("board/team/messages", session_id="old", content="hi")
    local.post("board/team/messages", session_id=dev.session_id, content="hi", expect=403)
    local.post("board/team/messages", content="as the operator", expect=400)
    local.post("board/team/pause", expect=401)
    local.delete(f"board/team/messages/{message['id']}", expect=401)
    local.get("sessions/live", expect=401)
    local.delete("board/team", expect=403)
    for header in ({"X-Forwarded-For": "10.0.0.1"}, {"Origin": "http://testserver"}):
        local.get("board/projects", headers=header, expect=401)
    dev.call("DELETE", "subscribe")
    local.delete("board/team")
    assert Agent.objects.get(session_id="old").origin == Agent.Origin.NAMED


def test_an_unknown_route_is_explained_in_json(operator):
    assert operator.get("board/projects/", expect=404)["code"] == "no_such_route"


def test_the_schema_lists_every_route(operator):
    response = operator.send("GET", "/api/schema", "", "", {**operator.headers, "Accept": "application/json"})
    documented = sum(len(methods) for methods in response.json()["paths"].values())
    assert documented == len(list(routes())) - 1
