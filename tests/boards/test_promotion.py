import subprocess

import psutil
import pytest

from agents.models import Agent
from boards.models import Board
from coral_board.processes import fingerprint
from teams.models import Seat, Team
from tests.support.members import Member


@pytest.fixture
def child_process():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as child:
        yield fingerprint(psutil.Process(child.pid))


def join_locally(role, **fields):
    member = Member(Agent.Origin.LOCAL)
    Agent.objects.filter(pk=member.pk).update(**fields)
    member.join("team", role)
    return member


@pytest.mark.parametrize("leaves_first", [False, True])
def test_joining_again_does_not_promote(join, leaves_first):
    join("Dev")
    qa = join("QA")
    if leaves_first:
        qa.call("DELETE", "subscribe")
    assert qa.join("team", "QA orchestrator")["is_orchestrator"] is False
    assert qa.call("DELETE", "", force=True, expect=403)["code"] == "cannot_delete"


def test_joining_again_keeps_orchestrator_and_does_not_displace_an_ended_one(join):
    qa, lead = join("QA"), join_locally("Orchestrator", holder="")
    assert lead.join("team", "Lead")["is_orchestrator"] is True
    qa.join("team", "QA orchestrator")
    assert (lead.subscription.is_orchestrator, qa.subscription.is_orchestrator) == (True, False)


def test_second_id_of_a_member_cli_is_not_promoted(join, child_process):
    own_process = fingerprint(psutil.Process())
    qa = join("QA")
    Agent.objects.filter(pk=qa.pk).update(holder=own_process, process=own_process)
    qa.call("DELETE", "subscribe")
    for holder in (own_process, child_process):
        assert not join_locally("Orchestrator", holder=holder).subscription.is_orchestrator


def test_second_agent_of_one_shell_is_promoted(db):
    shell = fingerprint(psutil.Process())
    join_locally("QA", holder=shell)
    assert join_locally("Orchestrator", holder=shell).subscription.is_orchestrator


def test_only_operator_may_force_deletion(join, operator):
    creator, lead = join("Dev"), join("Orchestrator")
    Seat.objects.create(agent=lead.agent, team=Team.objects.create(board=Board.objects.get()))
    for member in (creator, lead):
        assert member.call("DELETE", "", force=True, expect=403)["code"] == "cannot_force"
        assert member.call("DELETE", "", expect=409)["code"] == "team_running"
    operator.delete("board/team", force=True)
    assert not Board.objects.exists()
