from contextlib import suppress

from django.dispatch import receiver

from agents import signals
from agents.models import Agent
from agents.outbox import raise_notice
from boards import actions, log
from boards.queries import subscription_of
from core.errors import NotFound


@receiver(signals.locking)
def lock_board_first(agent: Agent, **_: object) -> None:
    """Keep the lock order: a board's log, its agents, a repository, its threads, then any other row."""
    if member := subscription_of(agent):
        with suppress(NotFound):
            log.lock(member.board)


@receiver(signals.became_reachable)
def announce_waiting_mail(agent: Agent, **_: object) -> None:
    raise_notice(agent, "mail")


@receiver(signals.retired)
def leave_board(agent: Agent, **_: object) -> None:
    if member := subscription_of(agent):
        actions.unsubscribe(member)
