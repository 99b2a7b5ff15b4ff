import pytest

from agents.models import Alert
from boards.models import Message
from boards.queries import get_answerable_question_ids


@pytest.fixture
def dev(join):
    return join("Dev")


@pytest.fixture
def qa(join):
    return join("QA")


@pytest.fixture
def post_as_operator(operator):
    return lambda content, **options: operator.post("board/team/messages", content=content, **options)


def post_question(member, content, **options):
    return member.post(content, ask=True, **options)["id"]


def start_operator_wait(member, question, **options):
    member.call("POST", "wait", question=question, **options)
    return member.subscription.wait.question_id


def get_open_ids():
    return set(Message.objects.open_questions().values_list("pk", flat=True))


def get_alert_ids():
    return {int(alert.key) for alert in Alert.objects.showing().filter(kind="operator_mention")}


def get_answerers(api, message_id):
    receipts = api.get(f"board/team/messages/{message_id}/receipts")
    return [receipt["job_title"] for receipt in receipts if receipt["answered"]]


def get_wait_outcome(member):
    return member.call("GET", "wait")["outcome"]


def test_operator_reply_closes_only_its_question_and_alert(dev, post_as_operator):
    first, second = (
        post_question(dev, "@Operator drop the table?"),
        post_question(dev, "@Operator fix a typo?"),
    )
    mention = dev.post("@Operator the build is red")["id"]
    post_as_operator("Yes", reply_to=second)
    assert (get_open_ids(), get_alert_ids()) == ({first}, {first, mention})
    post_as_operator("Noted", reply_to=mention)
    assert (get_open_ids(), get_alert_ids()) == ({first}, {first})


def test_member_reply_closes_only_its_question_and_receipt(dev, qa):
    first, second = post_question(dev, "@QA is it tested?"), post_question(dev, "@QA is it documented?")
    qa.read()
    qa.post("@Dev yes", reply_to=second)
    assert get_open_ids() == {first}
    assert (get_answerers(dev.api, first), get_answerers(dev.api, second)) == ([], ["QA"])


def test_reply_to_another_message_closes_no_question(dev, qa):
    question, remark = post_question(dev, "@QA is it tested?"), dev.post("lunch at noon")["id"]
    qa.read()
    qa.post("fine", reply_to=remark)
    assert (get_open_ids(), get_answerers(dev.api, question)) == ({question}, [])


def test_mention_that_matches_two_questions_closes_neither_and_warns(dev, post_as_operator):
    first, second = (
        post_question(dev, "@Operator drop the table?"),
        post_question(dev, "@Operator fix a typo?"),
    )
    dev.post("@Operator the build is red")
    (warning,) = post_as_operator("@Dev yes")["warnings"]
    assert f"#{first}, #{second}" in warning
    assert get_open_ids() == get_alert_ids() == {first, second}
    post_as_operator("No", reply_to=first)
    assert post_as_operator("@Dev yes")["warnings"] == []
    assert get_open_ids() == get_alert_ids() == set()


def test_mention_closes_only_the_awaited_question(dev, post_as_operator):
    other = post_question(dev, "@Operator fix a typo?")
    start_operator_wait(dev, "May I drop the table?")
    assert f"#{other}." in post_as_operator("@Dev no")["warnings"][0]
    assert (get_wait_outcome(dev), get_open_ids(), get_alert_ids()) == ("event", {other}, {other})


def test_mention_before_reading_is_no_answer_in_receipts(dev, qa):
    question = post_question(dev, "@QA is it tested?")
    qa.post("@Dev unrelated")
    qa.read()
    assert get_answerers(dev.api, question) == []


def test_mention_of_operator_answers_operator_question_in_receipts(dev, operator, post_as_operator):
    question = post_as_operator("@Dev is it done?", ask=True)["id"]
    dev.read()
    dev.post("@Operator yes")
    assert (get_open_ids(), get_answerers(operator, question)) == (set(), ["Dev"])


def test_only_addressee_closes_question(join, dev, qa, post_as_operator):
    ops = join("Ops")
    for_qa, for_operator = (
        post_question(dev, "@QA is it tested?"),
        post_question(dev, "@Operator drop the table?"),
    )
    ops.read()
    for question in (for_qa, for_operator):
        ops.post("yes", reply_to=question)
        dev.post("yes", reply_to=question)
    ops.post("@Dev yes")
    post_as_operator("yes", reply_to=for_qa)
    assert (get_open_ids(), get_alert_ids()) == ({for_qa, for_operator}, {for_operator})
    assert get_answerers(dev.api, for_qa) == get_answerers(dev.api, for_operator) == []


def test_anyone_else_closes_question_without_addressee(join, dev, qa, post_as_operator):
    ops = join("Ops")
    first, second, orphaned = (
        post_question(dev, "Who has the key?"),
        post_question(dev, "Which port?"),
        post_question(dev, "@Ops is it up?"),
    )
    ops.call("DELETE", "subscribe")
    qa.post("I do", reply_to=first)
    post_as_operator("8420", reply_to=second)
    qa.post("It is", reply_to=orphaned)
    assert get_open_ids() == set()


def test_answerable_ids_are_open_questions_asked_of_member(join, dev, qa):
    ops = join("Ops")
    for_qa, for_all, for_anyone = (
        post_question(dev, "@QA a?"),
        post_question(dev, "@all b?"),
        post_question(dev, "c?"),
    )
    post_question(dev, "@Operator d?")
    start_operator_wait(dev, "May I delete the branch of @QA?")
    qa.post("yes", reply_to=post_question(dev, "@QA e?"))
    dev.post("@QA no question")
    message_ids = list(Message.objects.values_list("pk", flat=True))
    assert [get_answerable_question_ids(member.subscription, message_ids) for member in (dev, qa, ops)] == [
        set(),
        {for_qa, for_all, for_anyone},
        {for_all, for_anyone},
    ]
    assert get_answerable_question_ids(qa.subscription, [for_qa]) == {for_qa}


def test_role_that_starts_with_operator_does_not_intercept_question(join, dev):
    join("Operator may")
    question = start_operator_wait(dev, "may I drop the table?")
    assert get_alert_ids() == {question}


@pytest.mark.parametrize("block", [False, True])
def test_teammate_reply_does_not_end_operator_wait(dev, qa, operator, post_as_operator, block):
    question = start_operator_wait(dev, "May I drop the table?", block=block)
    warnings = qa.post("@Dev go ahead", reply_to=question)["warnings"]
    assert any("waiting for the operator" in warning for warning in warnings) == block
    assert get_wait_outcome(dev) == ""
    # Repeating the command and resuming the board both search the unread messages.
    assert start_operator_wait(dev, "May I drop the table?", block=block) == question
    operator.post("board/team/pause")
    operator.post("board/team/resume")
    assert (get_wait_outcome(dev), get_open_ids()) == ("", {question})
    post_as_operator("No", reply_to=question)
    assert (get_wait_outcome(dev), get_open_ids()) == ("event", set())


def test_teammate_mention_interrupts_operator_wait(dev, qa):
    question = start_operator_wait(dev, "May I drop the table?")
    qa.post("@Dev main is broken")
    assert (get_wait_outcome(dev), get_open_ids()) == ("mention", {question})


@pytest.mark.parametrize(("block", "expected_outcome"), [(False, ""), (True, "mention")])
def test_reply_to_other_question_is_not_awaited_event(dev, post_as_operator, block, expected_outcome):
    other = post_question(dev, "@Operator fix a typo?")
    awaited = start_operator_wait(dev, "May I drop the table?", block=block)
    assert post_as_operator("Yes", reply_to=other)["notified"] == ["Dev"]
    assert (get_wait_outcome(dev), get_open_ids()) == (expected_outcome, {awaited})


def test_answer_posted_during_pause_ends_wait_as_event(dev, operator, post_as_operator):
    question = start_operator_wait(dev, "May I drop the table?")
    operator.post("board/team/pause")
    post_as_operator("No", reply_to=question)
    operator.post("board/team/resume")
    assert get_wait_outcome(dev) == "event"


@pytest.mark.parametrize(("method", "path"), [("POST", "messages/{}/retract"), ("DELETE", "messages/{}")])
def test_removing_last_reply_reopens_question(dev, operator, post_as_operator, method, path):
    question = post_question(dev, "@Operator drop the table?")
    first, second = (post_as_operator(content, reply_to=question)["id"] for content in ("Yes", "Really"))
    operator.call(method, f"board/team/{path.format(first)}")
    assert get_open_ids() == get_alert_ids() == set()
    operator.call(method, f"board/team/{path.format(second)}")
    assert get_open_ids() == get_alert_ids() == {question}
