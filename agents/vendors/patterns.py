"""Matching regular expressions that come from configuration, with limits on time and memory."""

import math
import re
import time
from collections.abc import Iterable

import regex

# CPU time for one match, and for all matches of one Matcher.
MATCH_TIMEOUT_SECONDS = 0.1
TOTAL_TIMEOUT_SECONDS = 0.5
# After a timeout a pattern fails at once for this long, so its cost is independent of the number of agents.
SUSPENSION_SECONDS = 30
# `regex` unrolls each repetition to its minimum count when it compiles, and compilation has no timeout.
MAX_UNROLLED_LENGTH = 100_000
QUANTIFIER = re.compile(r"(?P<group>\)\s*)?(?:\{(?P<count>\d+)|\+)")
TIMEOUT_REASON = "exceeds the time limit for a match"

_suspended_until: dict[str, float] = {}


class PatternError(ValueError):
    def __init__(self, pattern: str, reason: str) -> None:
        super().__init__(f"The pattern '{pattern}' {reason}.")
        self.pattern, self.reason = pattern, reason


class Matcher:
    """A series of matches that share TOTAL_TIMEOUT_SECONDS. Each method can raise PatternError."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + TOTAL_TIMEOUT_SECONDS
        self._compiled: dict[str, regex.Pattern[str]] = {}

    def search(self, pattern: str, text: str) -> bool:
        return self._match_any(pattern, [text], is_full_match=False)

    def has_full_match(self, pattern: str, texts: Iterable[str]) -> bool:
        return self._match_any(pattern, texts, is_full_match=True)

    def _match_any(self, pattern: str, texts: Iterable[str], is_full_match: bool) -> bool:
        if pattern not in self._compiled:
            self._compiled[pattern] = _compile_pattern(pattern)
        match = self._compiled[pattern].fullmatch if is_full_match else self._compiled[pattern].search
        try:
            for text in texts:
                if time.thread_time() > self._deadline:
                    raise TimeoutError
                # `timeout` counts the CPU time of all threads. Holding the GIL keeps the others out of it.
                if match(text, timeout=MATCH_TIMEOUT_SECONDS, concurrent=False):
                    return True
        except TimeoutError:
            _suspended_until[pattern] = time.monotonic() + SUSPENSION_SECONDS
            raise PatternError(pattern, TIMEOUT_REASON) from None
        return False


def _compile_pattern(pattern: str) -> regex.Pattern[str]:
    if time.monotonic() < _suspended_until.get(pattern, -math.inf):
        raise PatternError(pattern, TIMEOUT_REASON)
    if _estimate_unrolled_length(pattern) > MAX_UNROLLED_LENGTH:
        raise PatternError(pattern, f"has repetitions that expand past {MAX_UNROLLED_LENGTH:,} characters")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except regex.error as error:
        raise PatternError(pattern, f"cannot be compiled: {error}") from None


def _estimate_unrolled_length(pattern: str) -> int:
    """Return an upper bound, by assuming that each repeated group encloses all that precedes it."""
    total = len(pattern)
    for quantifier in QUANTIFIER.finditer(pattern):
        copy_count = int(quantifier["count"] or 1) + 1
        total = total * copy_count if quantifier["group"] else total + copy_count
    return total
