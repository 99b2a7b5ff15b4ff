"""The language of prompts and standing rules. The mock model speaks it too."""

import re
import shlex
from typing import NamedTuple

# An unterminated directive consumes the rest of the text, so that no later one scans it again.
DIRECTIVE = re.compile(r"\[\[(run|ask|sleep|error|say|tool)\b ?(.*?)(\]\](?!\])|\Z)", re.DOTALL)
RULE = re.compile(r"^[ \t]*\[\[on (.+?)\]\](?!\])(.*)$", re.MULTILINE)
GROUP = re.compile(r"\\([1-9])")
# One unit of a shell command: a group to fill in, an escaped character, or any other character.
SHELL_UNIT = re.compile(r"\\.|.", re.DOTALL)


class Step(NamedTuple):
    verb: str
    argument: str = ""


def steps_in(text: str) -> list[Step]:
    return [Step(verb, argument) for verb, argument, terminator in DIRECTIVE.findall(text) if terminator]


class Rules:
    """The `[[on REGEX]] directives` lines of a role prompt."""

    def __init__(self, role: str) -> None:
        rules = [(trigger, steps_in(script)) for trigger, script in RULE.findall(role)]
        self.at_start = [step for trigger, steps in rules if trigger == "start" for step in steps]
        try:
            self.standing = [
                (re.compile(trigger, re.MULTILINE), steps) for trigger, steps in rules if trigger != "start"
            ]
        except re.error as error:
            raise ValueError(f"The rule [[on {error.pattern!s}]] has a bad pattern: {error}.") from None

    def fired_by(self, text: str) -> list[Step]:
        """Each rule fires at most once for a text, on its first match."""
        return [
            fill(step, match)
            for trigger, steps in self.standing
            if (match := trigger.search(text))
            for step in steps
        ]


def fill(step: Step, match: re.Match[str]) -> Step:
    """Put the match's groups into a step. They are data: never directives, and never shell syntax."""
    groups = {f"\\{number}": value for number, value in enumerate(match.groups(""), 1)}
    if step.verb != "run":
        return Step(step.verb, GROUP.sub(lambda found: groups.get(found[0], found[0]), step.argument))
    command, quote = "", ""
    for unit in SHELL_UNIT.findall(step.argument):
        if unit in groups:
            # Step out of the quotes that the rule has open, so that ours mean what they say.
            command += quote + shlex.quote(groups[unit]) + quote
            continue
        command += unit
        if quote == "'":
            quote = "" if unit.endswith("'") else quote
        elif unit == quote:
            quote = ""
        elif not quote and unit in ("'", '"'):
            quote = unit
    return Step("run", command)
