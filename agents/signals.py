"""How the apps above hear of an agent. Each is sent inside the transaction that made the change."""

from django.dispatch import Signal

# agent: its row is about to be locked. Whatever others lock before that row must be locked now.
locking = Signal()
# agent, previous
state_changed = Signal()
# agent: Coral can now wake it.
became_reachable = Signal()
# agent: its conversation started, or was resumed, compacted or cleared.
context_lost = Signal()
# agent: it will never act again.
retired = Signal()
