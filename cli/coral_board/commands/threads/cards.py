from typing import Any

import click

from coral_board.command import Output
from coral_board.commands.threads.mode import Threads, mode, split


@mode("register")
@click.option("--name", help="What others call you in this repository.")
@click.option("--description", help="What you do, in one line.")
@click.option("--version")
@click.option("--skill", "skills", multiple=True, help="Repeat for more.")
def register(threads: Threads, skills: tuple[str, ...] = (), **fields: str | None) -> Output:
    """Fill in your card. What you leave out stays as it is."""
    reply = threads.call("POST", "agents", skills=split(skills) if skills else None, **fields)
    return Output(reply, f"Registered as {_described(reply['agent'])}")


@mode("list")
@click.option("--thread", help="Only this thread's members.")
def list_agents(threads: Threads, thread: str | None = None) -> Output:
    """List the agents that use threads in this repository."""
    reply = threads.call("GET", "agents", thread=thread)
    lines = [f"  {_described(card, is_you=card['name'] == reply['you'])}" for card in reply["agents"]]
    return Output(reply, "\n".join(lines) or "No agents.")


def _described(card: dict[str, Any], is_you: bool = False) -> str:
    state = {"unknown": "", "held": "not seen yet"}.get(card["state"], card["state"].replace("_", " "))
    words = [
        card["name"],
        card["version"],
        "(you)" if is_you else state and f"({state})",
        card["description"] and f"- {card['description']}",
        card["skills"] and f"[{', '.join(card['skills'])}]",
    ]
    return " ".join(filter(None, words))


MODES = [register, list_agents]
