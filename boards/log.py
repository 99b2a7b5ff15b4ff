"""Writing to a log and moving through it, for boards and threads alike.

Every change takes the log's row lock. That makes commit order the order of ids, and keeps each reader's
`unread` exact.
"""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, ForeignKey, OuterRef, QuerySet

from boards.models import Log, Message, Reader, ReadMark
from core import live
from core.errors import NotFound
from core.prepared import Update, prepared, prepared_update


def lock(log: Log) -> int:
    """Hold the log until this transaction ends. Returns its newest `seq`."""
    for last_seq in _locked_last_seq(log.pk):
        return last_seq
    raise NotFound("deleted", f"'{log}' has just been deleted.")


def append(log: Log, **fields: Any) -> Message:
    """Call it in a transaction."""
    message = Message.objects.create(log=log, seq=lock(log) + 1, **fields)
    _count_in_log(log.pk, message.seq, message.created_at)
    if (size_bytes := len(message.content.encode())) > log.max_message_bytes:
        Log.objects.filter(pk=log.pk, max_message_bytes__lt=size_bytes).update(max_message_bytes=size_bytes)
    _count_as_unread(log.pk, message.sender_id or 0, readers=type(log).readers.field)  # type: ignore[attr-defined]
    live.publish(log.topic)
    return message


def discount(log: Log, message: Message) -> None:
    """Take a standing message out of every count, just before it is deleted or retracted."""
    lock(log)
    Log.objects.filter(pk=log.pk).update(message_count=F("message_count") - 1)
    yet_to_read = log.readers.filter(last_read_id__lt=message.pk).exclude(agent=message.sender_id)
    yet_to_read.exclude(agent__in=message.marks.values("agent")).update(unread=F("unread") - 1)
    live.publish(log.topic)


def unread(reader: Reader) -> QuerySet[Message]:
    """Others' messages that the reader has not read, oldest first."""
    return unread_after(reader.log.pk, reader.agent_id, reader.last_read_id)


def unread_after(log_id: int, agent_id: int, cursor: int) -> QuerySet[Message]:
    marked = ReadMark.objects.filter(agent=agent_id, message=OuterRef("pk"))
    messages = Message.objects.standing().filter(~Exists(marked), log=log_id, pk__gt=cursor)
    return messages.exclude(sender=agent_id).order_by("pk")


def has_read(reader: Reader, message: Message) -> bool:
    return message.pk <= reader.last_read_id or message.marks.filter(agent=reader.agent_id).exists()


def lock_reader(reader: Reader) -> None:
    lock(reader.log)
    [(reader.last_read_id, reader.unread)] = _place_of(reader.pk, model=type(reader))


@transaction.atomic
def advance(reader: Reader, message_id: int) -> None:
    """Move the cursor forward to a message, and never past the newest."""
    lock_reader(reader)
    ahead = reader.log.messages.filter(pk__gt=reader.last_read_id, pk__lte=message_id)
    if position := ahead.order_by("-pk").values_list("pk", flat=True).first():
        move_cursor(reader, position, unread(reader).filter(pk__lte=position).count())


def rewind(reader: Reader, position: int) -> None:
    """The caller has called `lock_reader`."""
    if position < reader.last_read_id:
        now_unread = unread_after(reader.log.pk, reader.agent_id, position).count()
        move_cursor(reader, position, reader.unread - now_unread)


@transaction.atomic
def mark_read(reader: Reader, message_ids: Collection[int]) -> int:
    """Mark these alone as read. Returns how many were not yet."""
    lock_reader(reader)
    newly_read = list(unread(reader).filter(pk__in=message_ids).values_list("pk", flat=True))
    if not newly_read:
        return 0
    ReadMark.objects.bulk_create(ReadMark(agent_id=reader.agent_id, message_id=pk) for pk in newly_read)
    # The cursor follows for as far as there is no gap, so marks never pile up below it.
    marks = _marks(reader.log.pk, reader.agent_id)
    if first_gap := unread(reader).values_list("pk", flat=True).first():
        marks = marks.filter(message__lt=first_gap)
    position = marks.order_by("-message").values_list("message", flat=True).first()
    move_cursor(reader, position or reader.last_read_id, len(newly_read))
    return len(newly_read)


def move_cursor(reader: Reader, position: int, newly_read: int) -> None:
    """The caller has called `lock_reader`."""
    if passed := _marks_up_to(reader.log.pk, reader.agent_id, position):
        ReadMark.objects.filter(pk__in=passed).delete()
    reader.last_read_id = position
    reader.unread -= newly_read
    _set_place(reader.pk, reader.last_read_id, reader.unread, model=type(reader))
    live.publish(f"readers.{reader.log.pk}")


def note_notified(reader: Reader, message_id: int) -> None:
    if reader.log.readers.filter(pk=reader.pk, notified_id__lt=message_id).update(notified_id=message_id):
        live.publish(f"readers.{reader.log.pk}")


def _marks(log_id: int, agent_id: int) -> QuerySet[ReadMark]:
    return ReadMark.objects.filter(agent=agent_id, message__log=log_id)


@prepared
def _marks_up_to(log_id: int, agent_id: int, position: int) -> QuerySet[ReadMark, int]:
    return _marks(log_id, agent_id).filter(message__lte=position).values_list("pk", flat=True)


@prepared
def _locked_last_seq(log_id: int) -> QuerySet[Log, int]:
    return Log.objects.select_for_update(no_key=True).filter(pk=log_id).values_list("last_seq", flat=True)


@prepared
def _place_of(reader_id: int, *, model: Any) -> QuerySet[Any, tuple[int, int]]:
    return model.objects.filter(pk=reader_id).values_list("last_read_id", "unread")


@prepared_update
def _set_place(reader_id: int, cursor: int, unread: int, *, model: Any) -> Update:
    return model.objects.filter(pk=reader_id), {"last_read_id": cursor, "unread": unread}


@prepared_update
def _count_in_log(log_id: int, seq: int, posted_at: datetime) -> Update:
    changes = {"last_seq": seq, "message_count": F("message_count") + 1, "last_posted_at": posted_at}
    return Log.objects.filter(pk=log_id), changes


@prepared_update
def _count_as_unread(log_id: int, sender_id: int, *, readers: ForeignKey[Any, Any]) -> Update:
    others = readers.model._default_manager.filter(**{readers.name: log_id}).exclude(agent=sender_id)
    return others, {"unread": F("unread") + 1}
