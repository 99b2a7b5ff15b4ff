"""How the apps above hear of a board. Each is sent inside the transaction that made the change."""

from django.dispatch import Signal

# board, message, members: at least those who have a webhook.
posted = Signal()
# subscription: also sent when a member joins again.
joined = Signal()
# subscription
left = Signal()
# board, force: a receiver may refuse by raising.
deleting = Signal()
