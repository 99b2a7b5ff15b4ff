from threads.actions.members import TOPIC, add_member, join, leave, remove_member
from threads.actions.messages import ack, ack_through, note_seen, post
from threads.actions.names import (
    card_at,
    card_called,
    inherit_role,
    register,
    release,
    repository_at,
    speak_as,
    vacate,
)
from threads.actions.threads import archive, delete, start, unarchive

__all__ = [
    "TOPIC",
    "ack",
    "ack_through",
    "add_member",
    "archive",
    "card_at",
    "card_called",
    "delete",
    "inherit_role",
    "join",
    "leave",
    "note_seen",
    "post",
    "register",
    "release",
    "remove_member",
    "repository_at",
    "speak_as",
    "start",
    "unarchive",
    "vacate",
]
