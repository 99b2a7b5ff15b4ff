import pytest

from agents.models import Alert, State


@pytest.fixture
def team(join):
    roles = ("Lead", "Dev", "Developer", "QA Engineer", "Zoë", "C++")
    return {role: join(role, receive_mode="mentions") for role in roles}


@pytest.mark.parametrize(
    ("content", "notified"),
    [
        ("@Developer please", ["Developer"]),
        ("@Dev, then @dev again", ["Dev"]),
        ("(@qa engineer)", ["QA Engineer"]),
        ("@QAEngineer: go", ["QA Engineer"]),
        ("@Dev/@Developer", ["Dev", "Developer"]),
        ("**@Dev** and _@Developer_", ["Dev", "Developer"]),
        ("@Dev/QA look", ["Dev"]),
        ("请@Dev看一下", ["Dev"]),
        ("\uff20Dev、確認して", ["Dev"]),
        ("ask @Dev.", ["Dev"]),
        ("@Dev's turn", ["Dev"]),
        ("@ZOE\u0308", ["Zoë"]),
        ("@C++ hello", ["C++"]),
        ("@all", ["Dev", "Developer", "QA Engineer", "Zoë", "C++"]),
        ("@Notify-All", ["Dev", "Developer", "QA Engineer", "Zoë", "C++"]),
        ("@Lead talking to myself", []),
        ("@allen", []),
        ("@Dev-Ops", []),
        ("bob@allstate.example and me@dev.example", []),
        ("npm i @dev/tools", []),
        ("https://example.com/@Dev", []),
        ("use `@Dev` or ``a ` @all``", []),
        ("```py\n@Dev\n```\n@Developer", ["Developer"]),
        ("a lone ` and then @Dev", ["Dev"]),
    ],
)
def test_who_is_notified(team, content, notified):
    assert team["Lead"].post(content)["notified"] == notified
    assert [role for role, member in team.items() if member.due()] == notified


def test_a_session_id_and_a_reply_are_mentions(team):
    asked = team["Lead"].post(f"@{team['Dev'].session_id} hello")
    assert asked["notified"] == ["Dev"]
    assert team["Dev"].post("hello back", reply_to=asked["id"])["notified"] == ["Lead"]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("@Develper", "@Develper is nobody on this board. Did you mean @Developer?"),
        ("@QA", "@QA is nobody on this board. Did you mean @QA Engineer?"),
        ("@allen", "@allen is nobody on this board."),
    ],
)
def test_a_near_miss_is_a_warning(team, content, warning):
    assert team["Lead"].post(content)["warnings"] == [warning]


def test_an_absent_recipient_is_a_warning(team):
    team["Dev"].become(State.OFFLINE)
    assert team["Lead"].post("@Dev hi")["warnings"] == ["Dev is offline, so will not see this yet."]


def test_receive_modes_and_quiet_decide_who_wakes(join):
    lead, everything = join("Lead"), join("All Ears")
    nothing = join("Deaf", receive_mode="none")
    assert lead.post("@Deaf @All Ears psst", quiet=True)["notified"] == []
    assert everything.due() == []
    assert lead.post("@Deaf hello")["notified"] == ["All Ears"]
    assert (len(everything.due()), nothing.due()) == (1, [])


def test_history_does_not_wake_a_newcomer(join):
    join("Lead").post("before you came")
    assert join("Dev").due() == []


def test_a_mention_of_the_operator_is_an_alert_until_it_is_answered(join, operator):
    asked = join("Dev").post("@Operator which database?", ask=True)
    assert [alert["text"] for alert in operator.get("alerts")] == ["Dev asks: @Operator which database?"]
    operator.post("board/team/messages", content="SQLite", reply_to=asked["id"])
    assert not Alert.objects.showing()


@pytest.mark.parametrize(
    "hostile",
    ["`" * 250_000, "@" * 250_000, "@a " * 80_000, "` @Dev" * 40_000, "```\n" * 60_000],
    ids=range(5),
)
def test_the_largest_bodies_are_parsed(join, hostile):
    assert join("Lead").post(hostile)["content"] == hostile


@pytest.mark.parametrize(
    ("content", "stored"),
    [("look", "@QA look"), ("2 tests fail", "@QA\n2 tests fail"), ("```\nx\n```", "@QA\n```\nx\n```")],
)
def test_recipients_never_merge_with_the_text(join, content, stored):
    dev, *_ = (join(role, receive_mode="mentions") for role in ("Dev", "QA", "QA"))
    posted = dev.post(content, to=["QA"])
    assert (posted["content"], posted["notified"]) == (stored, ["QA"])


def test_the_operator_is_warned_when_a_post_wakes_nobody(team, operator):
    assert "wakes nobody" in operator.post("board/team/messages", content="hello")["warnings"][0]
