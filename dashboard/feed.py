"""One page of a log, with all that is shown beside its messages, in a fixed number of queries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from boards.models import Mention, Message, ReadMark, Subscription
from core.previews import PREVIEW_CHARACTERS, load_previews

PAGE = 40
# How many later messages follow one that a link points at.
CONTEXT = 10


@dataclass
class Entry:
    # A Message from `load_previews`, or a remote message with a `preview` attribute.
    message: Any
    # The id of the message before it, by which a page sees where it has a gap. 0 for the first.
    previous: int
    parent: Message | None = None
    read_by: list[str] = field(default_factory=list)
    unread_by: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return self.message.preview[:PREVIEW_CHARACTERS]

    @property
    def is_cut(self) -> bool:
        return len(self.message.preview) > PREVIEW_CHARACTERS


def chain(newest_first: Sequence[Any], page_length: int = PAGE) -> list[Entry]:
    """Oldest first. Takes one message more than `page_length`, if there is one."""
    earlier = [*(message.id for message in newest_first[1:]), 0]
    return [Entry(*pair) for pair in zip(newest_first[:page_length], earlier, strict=False)][::-1]


def page(messages: QuerySet[Message], upto: int | None = None, at: int | None = None) -> list[Entry]:
    """The newest messages, those up to one, or those around one."""
    if at and not upto:
        upto = max(
            messages.filter(pk__gt=at).order_by("pk").values_list("pk", flat=True)[:CONTEXT], default=at
        )
    shown = messages.filter(pk__lte=upto) if upto else messages
    entries = chain(list(load_previews(shown).order_by("-pk")[: PAGE + 1]))
    parent_ids = {entry.message.reply_to_id for entry in entries} - {None}
    parents = load_previews(Message.objects.standing()).in_bulk(parent_ids)
    for entry in entries:
        entry.parent = parents.get(entry.message.reply_to_id)
    return entries


def add_readers(entries: Sequence[Entry], members: Sequence[Subscription]) -> None:
    """Who has read each message, and who has not among those that it is meant for."""
    ids = [entry.message.pk for entry in entries]
    marks = set(ReadMark.objects.filter(message__in=ids).values_list("message", "agent"))
    named = defaultdict(set)
    for pk, reader in Mention.objects.filter(message__in=ids, named=True).values_list(
        "message", "subscription"
    ):
        named[pk].add(reader)
    for entry in entries:
        message = entry.message
        for member in members:
            if member.agent_id == message.sender_id:
                continue
            if message.pk <= member.last_read_id or (message.pk, member.agent_id) in marks:
                entry.read_by.append(member.job_title)
            elif member.pk in named[message.pk]:
                entry.unread_by.append(member.job_title)
