"""Agents without hooks in a real tmux, whose deliverer runs in this process."""

from datetime import timedelta

from django.utils import timezone

from agents import watcher
from agents.models import Agent
from agents.outbox import deliverer
from boards.actions import post
from boards.models import Board
from teams import actions
from tests.support.waiting import until

LINE = "[coral] 1 new message from Operator. Run coral-board read now"


class TerminalTeam:
    def __init__(self, lab, tmux):
        self.lab, self.tmux = lab, tmux

    def launch(self, count=1, agent_type="scripted"):
        specs = [{"name": f"A{number}"} for number in range(count)]
        flags = ["--no-hooks"] if agent_type == "scripted" else []
        ids = actions.launch_team("team", str(self.lab.work), agent_type, flags, False, specs)
        agents = Agent.objects.filter(pk__in=ids)
        # With no hook to say so, only time shows that the first turn is over.
        agents.update(state_since=timezone.now() - timedelta(minutes=1))
        until(lambda: watcher.watch_all() or all(agent.state == "idle" for agent in agents.all()), 60)
        self.agent = agents.first()

    def read_screen(self):
        return "\n".join(self.tmux.capture(self.agent.pane).rows)

    def post_mail(self):
        """Post with the trigger lost."""
        lease = Agent.objects.filter(pk=self.agent.pk)
        lease.update(lease_until=timezone.now() + timedelta(minutes=1))
        post(Board.objects.get(), None, "hello")
        lease.update(lease_until=None)

    def deliver(self):
        deliverer.deliver(self.agent.pk)
        self.agent.refresh_from_db()
        return self.agent.held_reason

    def get_prompts(self):
        return [call["prompt"] for call in self.lab.model_calls("new message")]
