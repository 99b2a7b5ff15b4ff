from django.dispatch import receiver

import agents.signals
import boards.signals
from agents import alerts
from agents.models import Agent, State
from boards.models import Subscription
from boards.queries import subscription_of
from core.queues import after_commit
from tasks import actions, jobs
from tasks.actions.changes import ABANDONED
from tasks.models import Task
from tasks.queries import held_by


@receiver(agents.signals.state_changed)
def look_for_work(agent: Agent, **_: object) -> None:
    """It may be free for a task, or unable to take the one that it was offered."""
    if agent.state == State.WORKING:
        return
    own_board = Subscription.objects.filter(agent=agent, active=True).values("board")
    if board_id := Task.objects.unclaimed().filter(board__in=own_board).values_list("board", flat=True)[:1]:
        # The agent's row is held now, and a board must be locked before any of its agents.
        after_commit(jobs.offer_work_on, board_id[0])


@receiver(agents.signals.state_changed)
def flag_abandoned_task(agent: Agent, previous: str, **_: object) -> None:
    if previous == State.OFFLINE:
        alerts.clear(kind=ABANDONED, agent=agent)
    elif agent.state == State.OFFLINE and (member := subscription_of(agent)) and (task := held_by(member)):
        text = f"{member} went offline while holding task #{task.pk}. Start it again, or reassign the task."
        alerts.raise_alert(ABANDONED, task.pk, text, agent, member.board.topic)


@receiver(boards.signals.left)
def release_tasks(subscription: Subscription, **_: object) -> None:
    actions.release_tasks_of(subscription)
