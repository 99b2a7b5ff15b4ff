"""How users' text is shown in a terminal or to a model. The server shares these rules."""

import re
from datetime import datetime

BODY_BYTES = 256 * 1024
# Control characters but for tab and newline, and those that change the direction of text.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return UNPRINTABLE.sub("", text)


def indented(text: str) -> str:
    """Indent every line but the first, so that none can pass for a line of ours."""
    return "\n    ".join(printable(text).rstrip().splitlines())


def local_time(moment: datetime | str) -> str:
    when = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return f"{when.astimezone():%Y-%m-%d %H:%M}"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def seconds_in(text: str) -> int | None:
    """Reads 90, 30s, 10 min, 1.5h, 3d or 1h30m."""
    units = "(s)(?:ec(?:ond)?s?)?|(m)(?:in(?:ute)?s?)?|(h)(?:(?:ou)?rs?)?|(d)(?:ays?)?"
    part = rf"([0-9]{{1,9}}(?:\.[0-9]+)?) ?(?:{units}|$) ?"
    text = text.strip().lower()
    if not re.fullmatch(f"(?:{part})+", text):
        return None
    sizes = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
    return round(sum(float(number) * sizes["".join(unit)] for number, *unit in re.findall(part, text)))
