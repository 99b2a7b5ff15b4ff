"""The one way into an agent's terminal. Apps register kinds and raise notices; the rest is private."""

from agents.outbox.budget import renew_wake_budget
from agents.outbox.kinds import Held, Kind, Rendering, register, truncate_detail
from agents.outbox.notices import deliver_soon, raise_notice, withdraw_notices

__all__ = [
    "Held",
    "Kind",
    "Rendering",
    "deliver_soon",
    "raise_notice",
    "register",
    "renew_wake_budget",
    "truncate_detail",
    "withdraw_notices",
]
