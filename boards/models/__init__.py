from boards.models.board import Board, Mention, Subscription, Wait
from boards.models.log import Log, Message, Reader, ReadMark
from boards.models.remote import Confirmation, Guest, Invite, RelayedNotice, RemoteSubscription
from boards.models.webhook import Webhook, WebhookDelivery

__all__ = [
    "Board",
    "Confirmation",
    "Guest",
    "Invite",
    "Log",
    "Mention",
    "Message",
    "ReadMark",
    "Reader",
    "RelayedNotice",
    "RemoteSubscription",
    "Subscription",
    "Wait",
    "Webhook",
    "WebhookDelivery",
]
