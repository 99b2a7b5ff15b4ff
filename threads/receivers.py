from django.db.models import Q
from django.dispatch import receiver

import boards.signals
from agents import signals
from agents.models import Agent
from boards.models import Subscription
from core.text import fold
from threads import actions, queries
from threads.actions.members import wake
from threads.models import Card
from threads.places import place_of


@receiver(signals.became_reachable)
def announce_waiting_mail(agent: Agent, **_: object) -> None:
    is_own = Q(folded_name=fold(agent.session_id)) | Q(previous_session_id=agent.session_id)
    held = Card.objects.current().filter(is_own, owner=None)
    if agent.working_dir and held.exists():
        actions.card_at(place_of(agent.working_dir), agent)
    for card in Card.objects.current().filter(owner=agent):
        if queries.with_mail(card.pk):
            wake(card)


@receiver(boards.signals.joined)
def inherit_role_threads(subscription: Subscription, **_: object) -> None:
    agent = subscription.agent
    named = Card.objects.current().filter(folded_name=fold(agent.name)).exclude(owner=agent)
    if agent.origin == Agent.Origin.LOCAL and agent.working_dir and named.exists():
        actions.inherit_role(actions.repository_at(place_of(agent.working_dir)), agent)


@receiver(signals.retired)
def release_names(agent: Agent, **_: object) -> None:
    cards = Card.objects.current().order_by("repository", "pk")
    for card in cards.filter(owner=agent):
        actions.vacate(card)
    for card in cards.filter(agent=agent):
        actions.release(card)
