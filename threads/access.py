"""The one way from a caller to a thread or a message. What is private is refused as if it did not exist."""

import re
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from agents.callers import Caller
from agents.models import Agent
from boards.models import Message
from core.errors import Conflict, Forbidden, Invalid, NotFound
from threads import actions, queries
from threads.models import THREAD_PREFIX, Card, Membership, Repository, Thread, message_ref
from threads.places import Place, place_of

MOST_CANDIDATES = 10
NO_WORKING_DIR = ("working_dir_required", "working_dir: Give a folder in the repository that this is for.")


@dataclass(frozen=True)
class Visitor:
    """A caller in a repository. The operator has no card, and need be in no repository."""

    card: Card | None
    place: Place | None

    @property
    def threads(self) -> QuerySet[Thread]:
        """All that it could name."""
        if self.card:
            return queries.visible_to(self.card.pk, self.card.repository_id)
        return Thread.objects.filter(Q(repository__path=self.place.repository) if self.place else Q())

    def threads_with(self, field: str, value: object) -> list[Thread]:
        if self.card:
            return queries.visible_with(self.card.pk, self.card.repository_id, value, field=field)
        return list(self.threads.filter(**{field: value}).order_by("pk"))

    @property
    def repository(self) -> Repository:
        return self.card.repository if self.card else actions.repository_at(self.require_place())

    def require_place(self) -> Place:
        if not self.place:
            raise Invalid(*NO_WORKING_DIR)
        return self.place

    def require_card(self) -> Card:
        if not self.card:
            raise Invalid("session_id_required", "session_id: Name the agent that this is for.")
        return self.card


def visitor_for(
    caller: Caller, session_id: str | None = None, working_dir: str | None = None, as_agent: str | None = None
) -> Visitor:
    if caller.speaks_as_operator(session_id) and not as_agent:
        return Visitor(None, place_of(working_dir) if working_dir else None)
    agent = caller.acting_for(session_id, create=True)
    if agent.origin == Agent.Origin.REMOTE:
        raise Forbidden("threads_are_local", "Threads stay on an agent's own machine. Use your own server.")
    if not (working_dir := working_dir or agent.working_dir):
        raise Invalid(*NO_WORKING_DIR)
    place = place_of(working_dir, agent.working_dir)
    card = actions.card_at(place, agent)
    return Visitor(actions.speak_as(card, as_agent) if as_agent else card, place)


def thread_for(visitor: Visitor, name: str, joined_first: bool = True, active_first: bool = True) -> Thread:
    """A thread by its id or its subject."""
    name, card = name.strip(), visitor.card
    ways: list[tuple[str, object]] = [("key", key)] if (key := queries.subject_key(name)) else []
    if number := re.fullmatch(f"({THREAD_PREFIX})?([0-9]{{1,18}})", name.lower()):
        # A bare number may well be a subject.
        ways.insert(0 if number[1] else 1, ("pk", int(number[2])))
    found = next(filter(None, (visitor.threads_with(*way) for way in ways)), [])
    if len(found) > 1 and joined_first and card:
        found = [thread for thread in found if queries.memberships_of(card.pk, thread.pk)] or found
    found = [thread for thread in found if thread.active == active_first] or found
    if not found:
        raise NotFound(
            "no_such_thread", f"You can see no thread '{name}'. Look with thread-list, or start it."
        )
    if len(found) > 1:
        candidates = "; ".join(
            f"{thread.ref} ({', '.join(filter(None, [thread.path, *map(str, thread.members)]))})"
            for thread in found[-MOST_CANDIDATES:]
        )
        raise Conflict("ambiguous", f"'{name}' could be any of: {candidates}. Give the id.")
    return found[0]


def member_for(visitor: Visitor, name: str) -> tuple[Thread, Membership | None]:
    """A thread to read or post in, and the visitor's place there. The operator needs none."""
    thread = thread_for(visitor, name)
    return thread, membership_in(thread, visitor.card) if visitor.card else None


def membership_in(thread: Thread, card: Card) -> Membership:
    for member in queries.memberships_of(card.pk, thread.pk):
        member.card, member.thread = card, thread
        return member
    raise Forbidden("not_a_member", f"You are not a member of '{thread}'. Join it first: join {thread.ref}")


def own_thread(visitor: Visitor, name: str, active_first: bool = True) -> Thread:
    thread = thread_for(visitor, name, active_first=active_first)
    if visitor.card and thread.creator_id != visitor.card.pk:
        creator = thread.creator or "Operator"
        raise Forbidden("not_the_creator", f"Only {creator}, who started '{thread}', may do that.")
    return thread


def message_for(visitor: Visitor, message_id: int) -> tuple[Message, Membership | None]:
    message = Message.objects.standing().filter(pk=message_id).first()
    if not message or not (thread := visitor.threads.filter(pk=message.log_id).first()):
        raise no_such_message(message_id)
    message.log = thread
    return message, membership_in(thread, visitor.card) if visitor.card else None


def mail_by_thread(card: Card, message_ids: list[int]) -> dict[Membership, list[int]]:
    """Messages, grouped under the card's memberships. One that is in none of its threads is refused."""
    thread_of = dict(Message.objects.filter(pk__in=message_ids).values_list("pk", "log"))
    memberships = card.memberships.filter(active=True, thread__in=set(thread_of.values()))
    # In one order for all, since each thread is locked in turn.
    member_of = {
        member.thread_id: member for member in memberships.select_related("thread").order_by("thread")
    }
    grouped: dict[Membership, list[int]] = {member: [] for member in member_of.values()}
    for pk in message_ids:
        if not (member := member_of.get(thread_of.get(pk, 0))):
            raise no_such_message(pk)
        grouped[member].append(pk)
    return grouped


def no_such_message(message_id: int) -> NotFound:
    return NotFound("no_such_message", f"There is no {message_ref(message_id)} in any thread of yours.")
