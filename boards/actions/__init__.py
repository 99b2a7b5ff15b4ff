from boards.actions.boards import create_board, delete_board, set_paused
from boards.actions.messages import Posted, ask_operator, delete_message, post, post_as_coral, retract
from boards.actions.reading import confirm_read, read, take_back_unseen_read
from boards.actions.subscriptions import make_orchestrator, subscribe, unsubscribe
from boards.actions.waits import cancel_wait, end_waits, start_wait

__all__ = [
    "Posted",
    "ask_operator",
    "cancel_wait",
    "confirm_read",
    "create_board",
    "delete_board",
    "delete_message",
    "end_waits",
    "make_orchestrator",
    "post",
    "post_as_coral",
    "read",
    "retract",
    "set_paused",
    "start_wait",
    "subscribe",
    "take_back_unseen_read",
    "unsubscribe",
]
