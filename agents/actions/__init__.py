from agents.actions.identity import enrol, retire
from agents.actions.status import observe, set_state, set_waiting, update
from agents.actions.terminal import read_screen, read_terminal, send_to_terminal

__all__ = [
    "enrol",
    "observe",
    "read_screen",
    "read_terminal",
    "retire",
    "send_to_terminal",
    "set_state",
    "set_waiting",
    "update",
]
