"""Every change to a board's tasks happens under its log's lock. An actor of None is the operator."""

from boards.actions.waits import OUTCOME_OF
from tasks.actions.changes import TOPIC
from tasks.actions.offers import offer_work
from tasks.actions.planning import add_task, edit_task, reassign, release_tasks_of
from tasks.actions.reminders import nudge, start_reminders, stop_reminders
from tasks.actions.working import cancel, claim, complete
from tasks.queries import outcome_of

OUTCOME_OF["task"] = outcome_of

__all__ = [
    "TOPIC",
    "add_task",
    "cancel",
    "claim",
    "complete",
    "edit_task",
    "nudge",
    "offer_work",
    "reassign",
    "release_tasks_of",
    "start_reminders",
    "stop_reminders",
]
