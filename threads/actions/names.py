"""Who bears which name in a repository. Every change takes the repository's row lock."""

import uuid
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from agents.actions import retire, update
from agents.models import Agent
from core import limits, live
from core.errors import Conflict
from core.names import check_agent_name, find_confusable_name, is_reserved_name
from core.text import fold
from threads import queries
from threads.actions import members
from threads.models import Card, Repository, Thread
from threads.places import Place

PROFILE_FIELDS = ("description", "version", "skills")


def repository_at(place: Place) -> Repository:
    return Repository.objects.get_or_create(path=place.repository)[0]


def card_at(place: Place, agent: Agent) -> Card:
    """The agent's own card there. Its first call makes one."""
    for card in queries.own_cards(agent.pk, place.repository, agent.pk, field="agent"):
        card.agent = card.owner = agent
        return card
    return _card_of(repository_at(place), agent)


@transaction.atomic
def _card_of(repository: Repository, agent: Agent) -> Card:
    queries.lock_repository(repository.pk)
    if card := Card.objects.current().filter(repository=repository, agent=agent).first():
        return card
    if agent.origin == Agent.Origin.REMOTE:
        raise Conflict("threads_are_local", f"{agent} is on another machine. Reach it on the board.")
    names = [name for name in (agent.name, agent.session_id) if name and not is_reserved_name(name)]
    bearers = {name: _bearer(repository, name) for name in names}
    in_use = list(Card.objects.current().filter(repository=repository).values_list("name", flat=True))
    unique = f"{agent.session_id[: limits.NAME_CHARACTERS - 20]}-{agent.pk}"
    free = next((name for name in names if not (bearers[name] or find_confusable_name(name, in_use))), unique)
    card = _create(repository, free, agent, owner=agent)
    for name in names:
        if (bearer := _bearer(repository, name)) and _may_inherit(agent, bearer):
            _rename(card, name, bearer)
    if not agent.has_automatic_id:
        held_cards = Card.objects.current().filter(repository=repository, owner=None)
        for held in held_cards.filter(previous_session_id=agent.session_id):
            card.is_chosen = True
            _rename(card, held.name, held)
    return card


def _may_inherit(agent: Agent, card: Card) -> bool:
    """Return whether `agent`, whose role or session id is the name of `card`, takes that card over."""
    is_automatic = agent.has_automatic_id and fold(agent.name) != card.folded_name
    return card.is_held and not (card.is_chosen and is_automatic)


@transaction.atomic
def inherit_role(repository: Repository, agent: Agent) -> None:
    """Give `agent` the threads that are held for the role under which it has joined a board."""
    queries.lock_repository(repository.pk)
    if (bearer := _bearer(repository, agent.name)) and bearer.is_held:
        card = _card_of(repository, agent)
        if not card.is_chosen and (bearer := _bearer(repository, agent.name)) and bearer.is_held:
            _rename(card, agent.name, bearer)


@transaction.atomic
def card_called(repository: Repository, name: str, asker: Card | None) -> Card:
    """Whom a name means. One that nobody bears is held for whoever takes it first."""
    name = queries.plain_name(name)
    queries.lock_repository(repository.pk)
    if asker and asker.owner and (teammate := queries.teammate_called(asker.owner, name)):
        return _card_of(repository, teammate)
    bearer = _bearer(repository, name)
    agents = [
        agent
        for agent in queries.agents_called(repository, name)
        if not bearer or _may_inherit(agent, bearer)
    ]
    if len(agents) > 1:
        ids = ", ".join(agent.session_id for agent in agents)
        raise Conflict("ambiguous", f"'{name}' could be any of: {ids}. Give the session id.")
    if agents:
        return _card_of(repository, agents[0])
    if bearer:
        return bearer
    check_agent_name(name, queries.get_similar_names(repository, name))
    return _create_held(repository, name)


def speak_as(card: Card, name: str) -> Card:
    """The card of an alias, which is the caller's from its first use for as long as the caller lives.

    `name` may also be the session id of an alias that the caller has.
    """
    name, owner = queries.plain_name(name), card.agent
    if alias := _own_card_called(card, name):
        return alias
    with transaction.atomic():
        queries.lock_repository(card.repository_id)
        if alias := _own_card_called(card, name):
            return alias
        is_own_name = fold(name) in (fold(owner.session_id), fold(owner.name))
        if is_own_name and not ((bearer := _bearer(card.repository, name)) and bearer.is_held):
            return card
        alias = _held_or_free(card, name) or _create_held(card.repository, name)
        alias.owner, alias.is_chosen, alias.previous_session_id = owner, True, ""
        alias.save(update_fields=["owner", "is_chosen", "previous_session_id"])
        live.publish(members.TOPIC)
        return alias


def _own_card_called(card: Card, name: str) -> Card | None:
    for field, value in (("folded_name", fold(name)), ("agent__session_id", name)):
        for found in queries.own_cards(card.agent_id, card.repository.path, value, field=field):
            if field == "folded_name" or found.is_alias:
                found.owner = card.agent
                return found
    return None


@transaction.atomic
def register(
    card: Card,
    name: str | None = None,
    description: str | None = None,
    version: str | None = None,
    skills: Sequence[str] | None = None,
) -> Card:
    """Change what is given, and keep the rest."""
    queries.lock_repository(card.repository_id)
    if name is not None:
        name, card.is_chosen = queries.plain_name(name), True
        _rename(card, name, None if fold(name) == card.folded_name else _held_or_free(card, name))
    given = {"description": description, "version": version, "skills": skills and list(dict.fromkeys(skills))}
    changes = {field: value for field, value in given.items() if value is not None}
    vars(card).update(changes)
    card.save(update_fields=list(changes))
    live.publish(members.TOPIC)
    return card


@transaction.atomic
def vacate(card: Card) -> None:
    """Free the name of a card whose owner has ended. If it chose a name, hold its threads under that."""
    queries.lock_repository(card.repository_id)
    if not Card.objects.filter(pk=card.pk, owner=card.owner_id, released_at=None).update(
        released_at=timezone.now()
    ):
        return
    if (name := _get_inheritable_name(card)) and card.memberships.exists():
        held = _bearer(card.repository, name) or _create_held(card.repository, name)
        if held.is_held:
            held.is_chosen = True
            if card.agent.origin == Agent.Origin.LOCAL and not card.agent.has_automatic_id:
                held.previous_session_id = card.agent.session_id
            held.save(update_fields=["is_chosen", "previous_session_id"])
            _transfer(card, held)
    _close(card)


def _get_inheritable_name(card: Card) -> str:
    """Return the name that was chosen for `card`, or "". A launched agent's role ends with its team."""
    agent = card.agent
    if card.is_chosen:
        name = card.name
    elif agent.origin == Agent.Origin.LOCAL:
        name = agent.name if agent.has_automatic_id else agent.session_id
    else:
        name = ""
    return "" if is_reserved_name(name) else name


@transaction.atomic
def release(card: Card) -> None:
    """Free the name. Whoever takes it next gets a new card, and so none of this one's threads."""
    if Card.objects.filter(pk=card.pk, released_at=None).update(released_at=timezone.now()):
        _close(card)


def _close(card: Card) -> None:
    """Take a released card out of its remaining threads, and retire its alias."""
    for member in card.memberships.filter(active=True).select_related("thread").order_by("thread"):
        members.leave(member)
    if card.agent.origin == Agent.Origin.ALIAS and not card.agent.retired_at:
        retire(card.agent)
    live.publish(members.TOPIC)


def _bearer(repository: Repository, name: str) -> Card | None:
    card = Card.objects.current().filter(repository=repository, folded_name=fold(name)).first()
    if card and card.is_abandoned:
        vacate(card)
        return _bearer(repository, name)
    return card


def _held_or_free(taker: Card, name: str) -> Card | None:
    """The card on which the name is held, if it is. A name that means someone else is refused."""
    bearer = _bearer(taker.repository, name)
    others = queries.agents_called(taker.repository, name)
    if taker.owner and (teammate := queries.teammate_called(taker.owner, name)):
        others.append(teammate)
    if (bearer and not bearer.is_held) or (others and taker.agent not in others):
        raise Conflict("name_taken", f"'{name}' is another agent's name in this repository. Choose another.")
    check_agent_name(name, () if bearer else queries.get_similar_names(taker.repository, name, taker.owner))
    return bearer


def _rename(card: Card, name: str, held: Card | None) -> None:
    if held:
        _transfer(held, card)
        held.agent.delete()
    card.name, card.folded_name = name, fold(name)
    card.save(update_fields=["name", "folded_name", "is_chosen"])
    if card.is_alias:
        update(card.agent, name=name)


def _transfer(source: Card, target: Card) -> None:
    """Move the memberships and threads of `source` to `target`, and fill the blank fields of its card."""
    members.hand_over(source, target)
    Thread.objects.filter(repository=source.repository_id, creator=source).update(creator=target)
    for field in PROFILE_FIELDS:
        setattr(target, field, getattr(target, field) or getattr(source, field))
    target.save(update_fields=PROFILE_FIELDS)


def _create_held(repository: Repository, name: str) -> Card:
    # Not the name itself: session ids are unique across repositories, and names are not.
    alias = Agent.objects.create(session_id=f"alias-{uuid.uuid4()}", name=name, origin=Agent.Origin.ALIAS)
    return _create(repository, name, alias, owner=None)


def _create(repository: Repository, name: str, agent: Agent, owner: Agent | None) -> Card:
    live.publish(members.TOPIC)
    return Card.objects.create(
        repository=repository, name=name, folded_name=fold(name), agent=agent, owner=owner
    )
