import re

from agents.actions import read_terminal
from agents.models import Agent
from agents.vendors.screen import ESCAPE
from boards.models import Subscription
from coral_board.text import printable
from core.errors import Conflict


def peek(member: Subscription, lines: int) -> list[str]:
    """The last lines of its terminal, as plain text. Never call it in a transaction."""
    if member.agent.origin == Agent.Origin.REMOTE:
        raise Conflict("no_terminal", f"{member} runs on another machine, and its terminal stays there.")
    rows = (printable(ESCAPE.sub("", row)).rstrip() for row in read_terminal(member.agent_id, lines))
    # The gap above an input box, and the rules around it, would be most of what the reader pays for.
    text = re.sub(r"(?<=\n\n)\n+|(?<=─{10})─+", "", "\n".join(rows))
    return text.strip("\n").split("\n")[-lines:]
