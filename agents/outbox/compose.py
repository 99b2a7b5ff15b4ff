"""From open notices to the words that an agent is given."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.db import transaction

from agents.models import Agent, Notice
from agents.outbox.kinds import KINDS, Held
from agents.outbox.notices import Ready, close
from agents.vendors import BUILT_IN
from coral_board.text import printable

logger = logging.getLogger(__name__)

PREFIX = "[coral] "
# A longer paste does not show as text in every CLI's box. The rest is for the prefix and the ending.
LONGEST_CAUSE = min(vendor.line_limit for vendor in BUILT_IN.values()) - 140
# With less room than this, a detail waits for the next hand-over.
SMALLEST_DETAIL = 400
PARKED = Held("it is parked in coral-board wait")
BROKEN = Held("Coral could not put a notice into words; the server's log says why", alarming=True)

UNKNOWN_KIND = Held("it has a notice of a kind that this release of Coral does not know", alarming=True)


@dataclass
class Batch:
    ready: list[Ready] = field(default_factory=list)
    held: Held | None = None


def gather(agent: Agent, notices: Iterable[Notice], room: int) -> Batch:
    """Render notices, and close those whose reason is gone. Mail comes last, as it can take any room."""
    notices = list(notices)
    known = [notice for notice in notices if notice.kind in KINDS]
    batch = Batch(held=UNKNOWN_KIND if len(known) < len(notices) else None)
    for notice in sorted(known, key=lambda notice: (KINDS[notice.kind].lingers, notice.raised_at)):
        if room < SMALLEST_DETAIL:
            break
        notice.agent = agent
        try:
            rendering = KINDS[notice.kind].render(notice, room)
        except Exception:
            # One broken notice must not keep the others from the agent.
            logger.exception("Could not render %s", notice)
            rendering = BROKEN
        if rendering is None:
            with transaction.atomic():
                close(notice)
        elif isinstance(rendering, Held):
            batch.held = rendering
        else:
            batch.ready.append(Ready(notice, rendering))
            room -= len(rendering.detail or rendering.line) + len(PREFIX) + 2
    return batch


def fitting_one_line(ready: Sequence[Ready]) -> list[Ready]:
    """The first notices whose lines fit together. The rest stay pending."""
    fitting = list(ready)
    while len(fitting) > 1 and len(cause_of(fitting)) > LONGEST_CAUSE:
        fitting.pop()
    return fitting


def cause_of(ready: Sequence[Ready]) -> str:
    return ". ".join(dict.fromkeys(item.rendering.line for item in ready))


def line_for(agent: Agent, ready: Sequence[Ready]) -> str:
    commands = " and ".join(dict.fromkeys(item.rendering.command for item in ready if item.rendering.detail))
    if not commands:
        ending = "That is all"
    elif agent.has_hooks:
        ending = f"If no details came with this, run {commands} now"
    else:
        ending = f"Run {commands} now"
    # A last defence: a kind should never offer what an input box takes for a file, a skill or a key.
    cause = re.sub(r"[@$\\`\s]+", " ", printable(cause_of(ready)))[:LONGEST_CAUSE]
    return f"{PREFIX}{cause}. {ending}"


def details_of(ready: Sequence[Ready]) -> str:
    return printable("\n\n".join(f"{PREFIX}{item.rendering.detail or item.rendering.line}" for item in ready))
