"""Seeded fuzzing of the parsers of users' and agents' text."""

import random
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from agents.models import Agent
from agents.vendors.limits import failure_in
from agents.vendors.scripted_program.script import Rules, steps_in
from boards.mentions import find_mentions
from boards.models import Subscription
from coral_board.moments import moment_in
from coral_board.text import indented, seconds_in
from core import limits
from core.errors import Refused
from core.names import check_agent_name, quote_name
from dashboard import markup
from tests.parsers.fuzzing import (
    CPU_TIMEOUT_SECONDS,
    Case,
    find_superlinear_case,
    generate_cases,
    measure_cpu_seconds,
)
from tests.parsers.patterns import find_patterns, generate_example
from threads.places import Place, place_of
from threads.queries import subject_key

ROLES = ("Dev", "QA Engineer", "C++", "レビュー")
MEMBERS = [
    Subscription(pk=pk, job_title=role, agent=Agent(session_id=f"id-{pk}")) for pk, role in enumerate(ROLES)
]
PATTERNS = find_patterns()
UNICODE_EXAMPLES = ["e\u0301\u0316\u0334 \ufdfa", "Oper\u200dator: (x). \u043e-\u2010"]
MENTION_EXAMPLES = ["@a\n~~~ `\n~~~\n", "@a\n```py\n@Dev\n```", "@QA Engineer `a` ``b`` x://y @a-b.c/d ＠Dev"]
MARKDOWN_EXAMPLES = [
    "**a** _b_ ~~c~~ `d` [e](http://f) <http://g> https://h.i/j). @Dev",
    "> - 1. a\n>   b\n\n# c\n---\n    d\n```\ne",
    "|a|b|\n|-|-|\n|c|\n",
]


def check_name(name):
    quote_name.__wrapped__(name)
    with suppress(Refused):
        check_agent_name(name, ROLES)


def match_glob(pattern, directory):
    working_directory = Place("/repository", Path("/repository"), Path("/repository", directory.lstrip("/")))
    with suppress(Refused):
        working_directory.is_under(working_directory.relative_glob(pattern))


def parse_rules(text):
    with suppress(ValueError):
        Rules(text)


PARSERS = {
    "mentions": (lambda text: find_mentions(text, MEMBERS), MENTION_EXAMPLES),
    "mentions_in_unicode": (lambda text: find_mentions(f"@{text}", MEMBERS), UNICODE_EXAMPLES),
    "names": (check_name, UNICODE_EXAMPLES),
    "subject_keys": (subject_key, UNICODE_EXAMPLES),
    "indentation": (indented, ["a \n\r\x1b\u202e b"]),
    "durations": (seconds_in, ["1h30m", "10 min 1.5 hours 12", "111111111.11s"]),
    "dates": (moment_in, ["in 1h 30m", "tomorrow at 9:00 am", "2027-03-14 16:00:00.5+01:00"]),
    "usage_limits": (failure_in, ["hit your usage limit, resets jan 5th, 2027 at 7:55 pm (Europe/Paris)"]),
    "directives": (steps_in, ["[[run a]]] [[say b]]"]),
    "rules": (parse_rules, [" [[on a]] [[say b]]\n"]),
    "glob_directories": (lambda text: match_glob("**/a/" * 3 + "*a*b/**/c.py", text), ["a/aab/c/"]),
    "working_directories": (lambda text: place_of(f"/{text.replace('\0', '')}", "/"), ["a/b/../c/"]),
    "markdown": (lambda text: markup.render_markdown.__wrapped__(text, ROLES), MARKDOWN_EXAMPLES),
    "terminal_markup": (lambda text: markup.terminal([text]), ["\x1b[1;31ma\x1b]8;;b\x1b\\─\x1b[0m <\n"]),
}


@pytest.mark.filterwarnings("ignore:Possible nested set")
@pytest.mark.parametrize("name", PARSERS)
def test_parser_time_is_linear(name):
    parse, examples = PARSERS[name]
    assert find_superlinear_case(parse, generate_cases(examples, 60, seed=name), length=4000) is None


@pytest.mark.parametrize("name", PATTERNS)
def test_pattern_time_is_linear(name):
    pattern, method = PATTERNS[name]
    generator = random.Random(name)
    cases = generate_cases([generate_example(pattern, generator) for _ in range(20)], 150, seed=name)
    assert find_superlinear_case(getattr(pattern, method), cases, length=6000) is None


def test_globs_of_the_maximum_length_stay_within_cpu_budget():
    cases = generate_cases(["**/{a,b{1..3}}/[[:alpha:]!a-]?*a\\*.py"], 40, seed="globs")
    patterns = [case.expand(limits.TITLE_CHARACTERS) for case in cases] + ["*a" * 7 + "*b", "**/a/" * 7 + "b"]
    for directory in ("a" * 4096, "a/" * 2048):
        parse = partial(match_glob, directory=directory)
        assert [pattern for pattern in patterns if measure_cpu_seconds(parse, pattern) > 2] == []


@pytest.mark.parametrize(
    "case",
    [Case("@a\n", "~", "`"), Case("@a\n", "`", "~`"), Case("", "@", ""), Case("@a", "\u0301\u0316", "")],
    ids=["tildes", "backticks", "at_signs", "combining_marks"],
)
def test_mentions_in_a_body_of_the_maximum_length_stay_within_cpu_budget(case):
    parse, _ = PARSERS["mentions"]
    assert measure_cpu_seconds(parse, case.expand(limits.BODY_BYTES)) < CPU_TIMEOUT_SECONDS


def test_fuzzer_reports_a_quadratic_pattern():
    cases = generate_cases(["aab"], 10, seed="quadratic")
    assert find_superlinear_case(re.compile("a+?b").search, cases, length=1000) is not None
