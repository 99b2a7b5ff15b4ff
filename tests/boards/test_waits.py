from datetime import timedelta

import pytest
from django.utils import timezone

from agents.models import Agent
from boards.jobs import expire_waits


@pytest.fixture
def dev(join):
    return join("Dev")


def test_mail_that_a_wait_kept_back_comes_when_it_ends(join, dev, operator, time_machine):
    join("QA")
    dev.call("POST", "wait", teammate="QA", timeout_seconds=60)
    operator.post("board/team/messages", content="main is broken")
    assert dev.due() == []
    time_machine.move_to(timezone.now() + timedelta(seconds=61))
    expire_waits()
    ended, mail = dev.due()
    assert ("nothing happened" in ended.line, "main is broken" in mail.detail) == (True, True)


def test_the_operators_answer_to_another_ends_no_wait(join, dev, operator):
    qa = join("QA")
    dev.call("POST", "wait", question="May I drop the table?")
    typo = qa.post("@Operator may I fix a typo?", quiet=True)
    operator.post("board/team/messages", content="Yes", reply_to=typo["id"])
    operator.post("board/team/pause")
    operator.post("board/team/resume")
    assert (dev.call("GET", "wait")["outcome"], dev.due()) == ("", [])
    operator.post("board/team/messages", content="Nobody drops anything")
    assert dev.call("GET", "wait")["outcome"] == "event"


@pytest.mark.parametrize(("method", "path"), [("POST", "messages/{}/retract"), ("DELETE", "messages/{}")])
def test_a_wait_goes_on_if_its_message_is_taken_down_unseen(join, dev, method, path):
    qa = join("QA")
    qa.call("POST", "wait", teammate="Dev")
    dev.call(method, path.format(dev.post("wrong")["id"]))
    assert (qa.due(), qa.agent.waiting) == ([], "parked")
    dev.post("right")
    assert "right" in qa.due()[-1].detail


def test_a_shell_whose_agent_has_ended_blocks(join):
    shell = join("Dev", origin=Agent.Origin.LOCAL)
    Agent.objects.filter(pk=shell.pk).update(process="1:0")
    assert shell.call("POST", "wait")["mode"] == "blocking"
