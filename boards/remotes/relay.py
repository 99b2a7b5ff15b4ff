"""The home server's conversation with a board's server: report, long-poll, mirror, and again."""

import time
from contextlib import suppress
from typing import Any

from django.utils import timezone

from agents.models import Agent, Notice
from agents.queries import vendor_of
from agents.vendors.base import Vendor
from boards.models import RemoteSubscription
from boards.remotes import client
from boards.remotes.actions import home
from boards.remotes.client import RemoteFailure
from boards.remotes.protocol import HOLD_SECONDS, MOST_CONFIRMATIONS, Manner, OfferSerializer
from boards.remotes.queries import followed
from coral_board.remote import LEFT, SHUT_OUT
from core.errors import NotFound

# The rest of a hook's reply is for our own frame and notices.
SHARE_OF_ROOM = 0.8
# A server that answers every poll at once must not keep us busy.
SHORTEST_ROUND_SECONDS = 0.1
LONGEST_PAUSE_SECONDS = 10
OFFER = OfferSerializer()


class Follower:
    def __init__(self, remote_id: int) -> None:
        self.remote_id = remote_id
        # Of the offer that we have mirrored. The poll is held for as long as that stands.
        self.digest = ""
        self.next_round_at = 0.0

    def step(self) -> bool:
        time.sleep(max(0, self.next_round_at - time.monotonic()))
        self.next_round_at = time.monotonic() + SHORTEST_ROUND_SECONDS
        return self.poll()

    def poll(self) -> bool:
        """One round. False when there is nothing left to follow."""
        if not (remote := _current(self.remote_id)):
            return False
        try:
            _report(remote)
            if remote.problem:
                home.note_contact(remote)
            self._mirror(remote)
        except RemoteFailure as failure:
            self._take(remote, failure)
        return True

    def _mirror(self, remote: RemoteSubscription) -> None:
        room = int((vendor_of(remote.agent) or Vendor).context_limit * SHARE_OF_ROOM)
        query: dict[str, Any] = {"room": room, "known": self.digest, "hold_seconds": HOLD_SECONDS}
        offer = client.call(remote, "GET", client.on_board(remote, "relay"), OFFER, HOLD_SECONDS, **query)
        self.digest = offer["digest"] if home.mirror(remote, offer["notices"]) else ""

    def _take(self, remote: RemoteSubscription, failure: RemoteFailure) -> None:
        shut_out = failure.remote_code in SHUT_OUT
        if failure.remote_code in LEFT or (shut_out and remote.agent.retired_at):
            if _current(remote.pk):
                with suppress(NotFound):
                    home.unregister(remote.agent)
        elif shut_out:
            home.note_shut_out(remote, failure.detail)
        else:
            home.note_contact(remote, failure.detail)
            # A restart is noticed at once, and a long outage costs little.
            outage = (timezone.now() - (remote.failing_since or timezone.now())).total_seconds()
            self.next_round_at = time.monotonic() + min(0.25 + outage / 10, LONGEST_PAUSE_SECONDS)


def report(remote_id: int) -> None:
    """Reports can overtake each other, so each sender goes on until what it has sent is still true."""
    sent = None
    # The poll meets the same failure, and deals with it.
    with suppress(RemoteFailure):
        while (remote := _current(remote_id)) and sent != (remote.agent.state, remote.agent.state_since):
            _report(remote)
            sent = (remote.agent.state, remote.agent.state_since)


def _current(remote_id: int) -> RemoteSubscription | None:
    return followed().filter(pk=remote_id).first()


def _report(remote: RemoteSubscription) -> None:
    """Send the agent's state, with every confirmation that is stored."""
    more = True
    while more:
        batch = list(remote.confirmations.order_by("pk")[:MOST_CONFIRMATIONS])
        confirmations = [{"event": item.event, "ticket": item.ticket} for item in batch]
        path = client.on_board(remote, "relay")
        client.call(remote, "POST", path, confirmations=confirmations, **_state_of(remote.agent))
        remote.confirmations.filter(pk__in=[item.pk for item in batch]).delete()
        more = len(batch) == MOST_CONFIRMATIONS
    if remote.agent.retired_at:
        client.call(remote, "DELETE", client.on_board(remote, "subscribe"))


def _state_of(agent: Agent) -> dict[str, Any]:
    is_ignoring = agent.notices.filter(kind__in=Manner.values, status=Notice.Status.IGNORED).exists()
    since_hook = agent.last_hook_at and max(0, int((timezone.now() - agent.last_hook_at).total_seconds()))
    return {
        "state": agent.state,
        "evidence": agent.evidence,
        "agent_type": agent.agent_type if agent.is_reachable else "",
        "status_line": agent.status_line,
        "goal": agent.goal,
        "held_reason": "it was told several times and has not acted" if is_ignoring else agent.held_reason,
        "held_needs_a_person": is_ignoring
        or agent.alerts.filter(kind__in=["held", "wake_budget"], cleared_at=None).exists(),
        "seconds_since_hook": since_hook,
        "resumes_at": agent.resumes_at and agent.resumes_at.isoformat(),
    }
