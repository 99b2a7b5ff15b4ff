from health.actions.checks import TOPIC, ack, change_settings, send_check, set_master, unack
from health.actions.peeking import peek
from health.actions.reminders import remove_reminder, set_reminder

__all__ = [
    "TOPIC",
    "ack",
    "change_settings",
    "peek",
    "remove_reminder",
    "send_check",
    "set_master",
    "set_reminder",
    "unack",
]
