from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from boards import log
from core import live
from core.errors import Invalid
from threads import queries
from threads.actions import members, names
from threads.models import Card, Repository, Thread


@transaction.atomic
def start(
    repository: Repository,
    creator: Card | None,
    subject: str = "",
    path: str = "",
    member_names: Sequence[str] = (),
    is_open: bool = False,
) -> tuple[Thread, bool]:
    """Start a thread, as an agent or as the operator. Returns it, and whether it is new."""
    queries.lock_repository(repository.pk)
    named = dict.fromkeys(names.card_called(repository, name, creator) for name in member_names)
    others = [card for card in named if card != creator]
    if sum(map(bool, (subject, path, others))) < 2:
        raise Invalid(
            "two_of_three", "Give at least two of a subject, a path glob and members other than yourself."
        )
    address = {
        "repository": repository,
        "key": queries.subject_key(subject),
        "path": path,
        "private": len(others) == 1 and not path and not is_open,
    }
    for thread in Thread.objects.filter(**address, archived_at=None).order_by("pk"):
        if _has_the_same_members(thread, creator, others):
            if creator:
                members.join(thread, creator)
            return thread, False
    thread = Thread.objects.create(**address, subject=subject, creator=creator)
    for card in [creator, *others] if creator else others:
        members.add_member(thread, card, founding=True)
    members.announce(thread)
    return thread, True


def _has_the_same_members(thread: Thread, caller: Card | None, others: Sequence[Card]) -> bool:
    """As it has now or had at its start, whichever of them asks."""
    everyone = list(thread.readers.all())
    current = {member.card_id for member in everyone if member.active}
    founders = {member.card_id for member in everyone if member.founding}
    named = {card.pk for card in others}
    wanted = named | {caller.pk} if caller else named
    if thread.private:
        return wanted == current
    if not named <= current or any(member.removed and member.card_id in wanted for member in everyone):
        return False
    return wanted in (current, founders) or named == founders - {thread.creator_id}


@transaction.atomic
def archive(thread: Thread) -> None:
    """It takes no more posts. What is in it can still be read, and stays in inboxes until it is acked."""
    log.lock(thread)
    Thread.objects.filter(pk=thread.pk, archived_at=None).update(archived_at=timezone.now())
    thread.refresh_from_db(fields=["archived_at"])
    members.announce(thread)


@transaction.atomic
def unarchive(thread: Thread) -> None:
    log.lock(thread)
    thread.archived_at, thread.reopened_at = None, timezone.now()
    thread.save(update_fields=["archived_at", "reopened_at"])
    members.announce(thread)


@transaction.atomic
def delete(thread: Thread) -> None:
    log.lock(thread)
    live.publish(members.TOPIC, thread.topic)
    thread.delete()
