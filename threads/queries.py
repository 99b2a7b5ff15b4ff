import heapq
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from django.db.models import Prefetch, Q, QuerySet

from agents.models import Agent
from boards import log
from boards.models import Message
from boards.queries import subscription_of
from core.errors import Conflict, NotFound
from core.names import find_confusable_name
from core.prepared import prepared
from core.text import fold
from threads.models import Card, Membership, Repository, Thread, is_alive
from threads.places import Place, place_of


def subject_key(subject: str) -> str:
    """The form in which subjects are compared: case, spaces and hyphens alike."""
    return " ".join(re.sub("[-\u2010-\u2015]", " ", fold(subject)).split())


def threads() -> QuerySet[Thread]:
    """Every thread, the latest to be posted in first. Each has the list `current_members`."""
    members = Membership.objects.filter(active=True).select_related("card").order_by("pk")
    return (
        Thread.objects.select_related("creator", "repository")
        .prefetch_related(Prefetch("readers", members, to_attr="current_members"))
        .order_by("-last_posted_at", "-pk")
    )


def joined_by(card_id: int) -> Q:
    return Q(pk__in=Membership.objects.filter(card=card_id, active=True).values("thread"))


def visible_to(card_id: int, repository_id: int) -> QuerySet[Thread]:
    return Thread.objects.filter(Q(private=False) | joined_by(card_id), repository=repository_id)


@prepared
def visible_with(card_id: int, repository_id: int, value: object, *, field: str) -> QuerySet[Thread]:
    return visible_to(card_id, repository_id).filter(**{field: value}).order_by("pk")


@prepared
def memberships_of(card_id: int, thread_id: int) -> QuerySet[Membership]:
    return Membership.objects.filter(card=card_id, thread=thread_id, active=True)


@prepared
def members_of(thread_id: int) -> QuerySet[Membership]:
    members = Membership.objects.filter(thread=thread_id, active=True)
    return members.select_related("card__owner").order_by("pk")


@prepared
def own_cards(owner_id: int, repository: str, value: object, *, field: str) -> QuerySet[Card]:
    cards = Card.objects.filter(owner=owner_id, released_at=None, repository__path=repository)
    return cards.filter(**{field: value}).select_related("repository")


def discoverable(card: Card, place: Place, among: QuerySet[Thread]) -> QuerySet[Thread]:
    """The threads that the agent is in, and those whose glob covers its folder."""
    with_path = among.exclude(path="").values_list("pk", "path")
    return among.filter(joined_by(card.pk) | Q(pk__in=[pk for pk, path in with_path if place.is_under(path)]))


@dataclass(frozen=True)
class Page:
    messages: list[Message]
    # The id from which the next page goes on.
    next_cursor: int | None


def history(thread: Thread, limit: int, before: int | None = None, since: datetime | None = None) -> Page:
    """The newest headlines, oldest first. The next page is older."""
    messages = thread.messages.filter(retracted_at=None).defer("content").order_by("-pk")
    if before is not None:
        messages = messages.filter(pk__lt=before)
    # Not in SQL, which would walk the whole log whenever fewer than `limit` are that recent.
    newest = [message for message in messages[: limit + 1] if not since or message.created_at >= since]
    return Page(newest[:limit][::-1], newest[limit - 1].pk if len(newest) > limit else None)


@prepared
def with_mail(card_id: int) -> QuerySet[Membership]:
    memberships = Membership.objects.filter(card=card_id, active=True, unread__gt=0)
    return memberships.select_related("thread").order_by("pk")


def unread_count(card: Card) -> int:
    return sum(member.unread for member in with_mail(card.pk))


def inbox(memberships: Iterable[Membership], limit: int, after: int | None = None) -> Page:
    """The oldest unread headlines. The next page is newer."""
    by_thread = [_oldest_unread(member, limit + 1, after or 0) for member in memberships if member.unread]
    oldest = list(islice(heapq.merge(*by_thread, key=lambda message: message.pk), limit + 1))
    return Page(oldest[:limit], oldest[limit - 1].pk if len(oldest) > limit else None)


def _oldest_unread(member: Membership, limit: int, after: int) -> list[Message]:
    # Asking for no more than there are ends the scan at the last of them.
    cursor, limit = max(member.last_read_id, after), min(member.unread, limit)
    return _in(member.thread, _unread_headlines(member.thread_id, member.agent_id, cursor, limit=limit))


@prepared
def _unread_headlines(thread_id: int, agent_id: int, cursor: int, *, limit: int) -> QuerySet[Message]:
    reader = Membership(thread=Thread(pk=thread_id), agent_id=agent_id, last_read_id=cursor)
    return log.unread(reader).defer("content")[:limit]


def unseen(member: Membership) -> QuerySet[Message]:
    """Unread messages whose headlines it has not been shown. What its own aliases wrote is no news."""
    own_names = Card.objects.filter(owner=member.card.owner_id).values("agent")
    return log.unread(member).filter(pk__gt=member.seen_id).exclude(sender__in=own_names).defer("content")


def newest_unseen(member: Membership, limit: int) -> list[Message]:
    return _in(member.thread, list(unseen(member).reverse()[: min(member.unread, limit)]))


def _in(thread: Thread, messages: list[Message]) -> list[Message]:
    for message in messages:
        message.log = thread
    return messages


def mail_elsewhere(card: Card) -> list[str]:
    """The other repositories in which this agent has unread mail."""
    memberships = Membership.objects.filter(agent=card.agent_id, active=True, unread__gt=0).exclude(card=card)
    return sorted(set(memberships.values_list("thread__repository__path", flat=True)))


def cards_in(repository: Repository | None) -> list[Card]:
    """The names that living agents bear there, or anywhere."""
    cards = Card.objects.current().exclude(owner=None).order_by("folded_name")
    return [
        card
        for card in (cards.filter(repository=repository) if repository else cards)
        if not card.is_abandoned
    ]


def plain_name(name: str) -> str:
    return name.removeprefix("@").strip() or name


def teammate_called(agent: Agent, name: str) -> Agent | None:
    """Whoever has that role or session id on the agent's board."""
    if not (member := subscription_of(agent)):
        return None
    wanted = fold(name)
    for other in member.board.members:
        spellings = (other.job_title, other.job_title.replace(" ", ""), other.agent.session_id)
        if wanted in map(fold, spellings) and is_alive(other.agent):
            return other.agent
    return None


def agents_called(repository: Repository, name: str) -> list[Agent]:
    """The living agents that work there under that session id or, failing that, role."""
    local = Agent.objects.current().exclude(origin__in=[Agent.Origin.ALIAS, Agent.Origin.REMOTE])
    found = [
        agent
        for agent in local.filter(Q(session_id__iexact=name) | Q(name__iexact=name))
        if is_alive(agent) and _works_in(agent, repository)
    ]
    return [agent for agent in found if fold(agent.session_id) == fold(name)] or found


def get_similar_names(repository: Repository, name: str, excluded: Agent | None = None) -> list[str]:
    """Return the names in use in `repository` that look like `name`, except those of `excluded`."""
    cards = Card.objects.current().filter(repository=repository)
    agents = Agent.objects.current().exclude(origin__in=[Agent.Origin.ALIAS, Agent.Origin.REMOTE])
    if excluded:
        cards, agents = cards.exclude(owner=excluded), agents.exclude(pk=excluded.pk)
    similar = [other for other in cards.values_list("name", flat=True) if find_confusable_name(name, [other])]
    for pk, *names in agents.values_list("pk", "name", "session_id"):
        if other := find_confusable_name(name, names):
            agent = Agent.objects.get(pk=pk)
            if is_alive(agent) and _works_in(agent, repository):
                similar.append(other)
    return similar


def _works_in(agent: Agent, repository: Repository) -> bool:
    started_there = agent.working_dir and place_of(agent.working_dir).repository == repository.path
    return bool(started_there) or agent.cards.filter(repository=repository).exists()


def member_called(thread: Thread, name: str) -> Membership:
    members, wanted = members_of(thread.pk), fold(plain_name(name))
    for spell in (
        lambda member: member.card.name,
        lambda member: member.agent.session_id,
        lambda member: member.agent.name,
    ):
        found = [member for member in members if fold(spell(member)) == wanted]
        if len(found) > 1:
            raise Conflict("ambiguous", f"'{name}' could be any of: {', '.join(map(str, found))}.")
        if found:
            return found[0]
    names = ", ".join(map(str, members)) or "none"
    raise NotFound("no_such_member", f"Nobody in '{thread}' is called '{name}'. Its members: {names}.")


@prepared
def lock_repository(repository_id: int) -> QuerySet[Repository, int]:
    """Lock the repository's row until the transaction ends."""
    return (
        Repository.objects.select_for_update(no_key=True)
        .filter(pk=repository_id)
        .values_list("pk", flat=True)
    )
