from django.dispatch import receiver

import agents.signals
import boards.signals
from agents.models import Agent
from boards.models import Board, Confirmation
from boards.remotes.actions import home, invites
from boards.remotes.queries import remote_subscription_of


@receiver([agents.signals.state_changed, agents.signals.became_reachable, agents.signals.retired])
def report_state(agent: Agent, **_: object) -> None:
    if remote := remote_subscription_of(agent):
        home.restore_state_file(remote)
        home.report_soon(remote)


@receiver(agents.signals.context_lost)
def ask_for_briefing(agent: Agent, **_: object) -> None:
    home.confirm(agent, Confirmation.Event.CONTEXT_LOST)


@receiver(boards.signals.deleting)
def revoke_invites(board: Board, **_: object) -> None:
    for invite in board.invites.all():
        invites.revoke_invite(invite)
