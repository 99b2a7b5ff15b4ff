"""Seeded runs of random events, with the promises checked after each."""

import random
from contextlib import suppress
from datetime import timedelta

import pytest

from agents.models import State
from boards import actions as boards
from boards.models import Wait
from core.errors import Refused
from health import actions as health
from health.models import Intervention, Rule
from health.report import report_on
from tasks import actions as tasks
from tasks.models import Task
from tests.support.services import SERVICES

STATES = [*[State.IDLE] * 6, *[State.WORKING] * 2, *State]


class Run:
    def __init__(self, team, members, seed):
        self.team, self.members, self.random = team, members, random.Random(seed)
        self.board = members[0].subscription.board
        # Who was told that it holds which task, and has had no reason since to think otherwise.
        self.holders = {}
        self.all_clears = 0

    def member(self):
        return self.random.choice(self.members).subscription

    def task(self):
        return self.random.choice(Task.objects.open().order_by("pk") or [self.add()])

    def add(self):
        earlier = list(Task.objects.open().order_by("pk").values_list("pk", flat=True))
        blocked_by = self.random.sample(earlier, min(len(earlier), self.random.choice([0, 0, 0, 1])))
        assignee = self.member() if self.random.random() < 0.9 else None
        return tasks.add_task(self.board, None, "Work", assignee=assignee, blocked_by=blocked_by)

    def claim(self):
        member = self.member()
        task = tasks.claim(member, self.random.choice([None, self.task().pk]))
        assert task.pk not in self.holders
        self.holders[task.pk] = member.pk

    def complete(self):
        task = self.task()
        tasks.complete(task, self.random.choice([task.assignee, self.member()]))
        self.holders.pop(task.pk, None)

    def reassign(self):
        task, assignee = self.task(), self.member()
        tasks.reassign(task, None, assignee)
        if self.holders.get(task.pk) != assignee.pk:
            self.holders.pop(task.pk, None)

    def change_state(self):
        self.random.choice(self.members).become(self.random.choice(STATES))

    def wait(self):
        boards.start_wait(self.member(), timedelta(days=1), Wait.TEAMMATE, self.member())

    def post(self):
        boards.post(self.board, self.member(), f"@{self.member()} hello", ask=self.random.random() < 0.2)

    def pass_time(self):
        self.team.after(seconds=self.random.choice([2, 70, 70, 70, 400]))

    def set_all_to_work(self):
        """The moment at which a false all-clear is likeliest."""
        for member in self.members:
            member.read()
            boards.cancel_wait(member.subscription)
            member.become(State.WORKING)
        self.check_all_clear()
        for task in Task.objects.unclaimed().order_by("pk"):
            tasks.reassign(task, None, self.member())
        for item in report_on(self.board).items:
            health.ack(self.board, item.id)
        self.check_all_clear()
        self.change_state()
        self.check_all_clear()
        for member in self.members:
            member.become(State.IDLE)

    def step(self):
        events = [self.add, self.claim, self.complete, self.reassign, self.change_state, self.wait, self.post]
        with suppress(Refused):
            self.random.choices([*events, self.pass_time, self.set_all_to_work], [5, 3, 2, 1, 3, 1, 1, 8, 1])[
                0
            ]()
        in_progress = dict(Task.objects.filter(status="in_progress").values_list("pk", "assignee"))
        assert in_progress == self.holders
        assert len(set(in_progress.values())) == len(in_progress)

    def check_all_clear(self):
        report = report_on(self.board)
        assert ("all clear" in report.text) == report.all_clear
        if report.all_clear:
            self.all_clears += 1
            assert {member.agent.state for member in self.members[1:]} <= {State.WORKING, State.ASLEEP}
            assert self.members[0].agent.state in (State.WORKING, State.ASLEEP, State.IDLE, State.WAITING)
            assert not Task.objects.unclaimed().exists()
            assert not Task.objects.filter(status="in_progress", assignee__agent__state="asleep").exists()


def most_in_an_hour(actions):
    times = [action.at for action in actions]
    return max((sum(at - timedelta(hours=1) < other <= at for other in times) for at in times), default=0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2] if SERVICES else [0, 1])
def test_no_events_break_a_limit_share_a_task_or_give_a_false_all_clear(team, join, seed):
    quick = {"after_min": 1}
    team.configure(claim_nudge={**quick, "nudges": 5}, status_nudge=quick, wait_mention=quick)
    run = Run(team, [*team.members, *(join(f"Worker {number}") for number in range(7))], seed)
    run.add()
    run.set_all_to_work()
    for step in range(200):
        run.step()
        if step % 10 == 0:
            run.check_all_clear()

    assert run.all_clears
    actions = Intervention.objects.exclude(rule=Rule.ESCALATION)
    # Equal, since a run that never reached the limits would show nothing.
    assert most_in_an_hour(actions) == 20
    assert max(most_in_an_hour(actions.filter(member=member.subscription)) for member in run.members) == 3
