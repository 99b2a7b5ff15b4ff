"""Finding whom a message names."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from boards.models import Subscription
from coral_board.names import EVERYONE
from core.text import fold

NOT_PROSE = re.compile(
    r"^ {0,3}(?P<fence>```++|~~~++)[^`\n]*+$.*?(?:^ {0,3}(?P=fence)|\Z)"
    r"|(?<!`)(?P<ticks>`{1,3})(?!`)[^\n]{1,2000}?(?<!`)(?P=ticks)(?!`)"
    r"|://\S+",
    re.DOTALL | re.MULTILINE,
)
# Chinese, Japanese and Korean put no space around a name, so their characters do not continue one.
LETTER = r"[^\W_\u2e80-\u9fff\uac00-\ud7af]"
# No letter comes before the @, as one would in an e-mail address.
AT = rf"(?<!{LETTER})(?<!@)@"
# Nor does it go on as a domain or a package's name does.
WHOLE_WORD = rf"(?!{LETTER}|[-_.]{LETTER}|/(?-i:[a-z]))"
UNKNOWN_NAME = rf"(?!\d){LETTER}(?:{LETTER}|[-_]){{0,39}}"
MOST_WARNINGS = 3


@dataclass
class Mentions:
    named: list[Subscription] = field(default_factory=list)
    everyone: bool = False
    operator: bool = False
    warnings: list[str] = field(default_factory=list)


def may_mention(content: str) -> bool:
    # A Chinese or Japanese keyboard gives a full-width @.
    return "@" in unicodedata.normalize("NFKC", content)


def find_mentions(content: str, members: Sequence[Subscription]) -> Mentions:
    found = Mentions()
    if not may_mention(content):
        return found
    # Later entries win, so a role beats another role with its spaces left out.
    spellings = {
        **{member.job_title.replace(" ", ""): member for member in members},
        **{member.agent.session_id: member for member in members},
        **{member.job_title: member for member in members},
    }
    by_name = {fold(spelling): member for spelling, member in spellings.items()}
    names = sorted([*spellings, *EVERYONE, "operator"], key=len, reverse=True)
    known = "|".join(re.escape(unicodedata.normalize("NFKC", name)) for name in names)
    pattern = re.compile(f"{AT}({known}|{UNKNOWN_NAME}){WHOLE_WORD}", re.IGNORECASE)

    for written in dict.fromkeys(pattern.findall(NOT_PROSE.sub(" ", unicodedata.normalize("NFKC", content)))):
        name = fold(written)
        if member := by_name.get(name):
            if member not in found.named:
                found.named.append(member)
        elif name in EVERYONE:
            found.everyone = True
        elif name == "operator":
            found.operator = True
        elif len(found.warnings) < MOST_WARNINGS:
            hint = did_you_mean(name, [*map(str, members), "Operator"], "@")
            found.warnings.append(f"@{written} is nobody on this board.{hint}")
    return found


def did_you_mean(name: str, names: Iterable[str], prefix: str = "") -> str:
    roles = {fold(role): role for role in names}
    close = difflib.get_close_matches(fold(name), roles, n=1, cutoff=0.7) or [
        role for role in roles if fold(name) in role.split()
    ]
    return f" Did you mean {prefix}{roles[close[0]]}?" if close else ""


def addressed_to(names: Sequence[str], content: str, members: Sequence[Subscription]) -> str:
    """Put mentions before a text: on a line of their own if, as in "@QA 2 tests fail", they would merge."""
    mentions = " ".join(f"@{name.removeprefix('@')}" for name in names)
    inline, apart = f"{mentions} {content}", f"{mentions}\n{content}"
    is_clear = not content.startswith(("```", "~~~")) and find_mentions(inline, members) == find_mentions(
        apart, members
    )
    return inline if is_clear else apart
