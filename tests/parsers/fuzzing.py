"""Searching for inputs on which a parser's CPU time grows faster than their length."""

import gc
import random
import signal
import time
from contextlib import contextmanager
from typing import NamedTuple

GROWTH_FACTOR = 8
# Linear time grows by GROWTH_FACTOR and quadratic time by its square.
MAX_TIME_RATIO = 3 * GROWTH_FACTOR
# Shorter times are dominated by the clock's resolution and by caches.
MIN_SIGNIFICANT_SECONDS = 0.1
CPU_TIMEOUT_SECONDS = 5
CANDIDATE_COUNT = 3
SUFFIXES = ("", "\x00", "!", "`", "\n", " x")


class CpuTimeoutError(BaseException):
    pass


class Case(NamedTuple):
    prefix: str
    unit: str
    suffix: str

    def expand(self, length):
        return self.prefix + self.unit * (length // len(self.unit)) + self.suffix


def generate_cases(examples, count, seed):
    """Return cases that repeat a slice of one of `examples` after its prefix, and then break off."""
    generator = random.Random(seed)
    cases = {}
    for _ in range(count):
        example = generator.choice(examples)
        start = generator.choice([0, *[generator.randrange(len(example))] * 3])
        end = start + generator.choice([1, 1, 2, 3, generator.randint(1, len(example) - start)])
        prefix = generator.choice([example[:start], example[:start], ""])
        suffix = generator.choice([*SUFFIXES, example[end:], example[end:-1]])
        cases[Case(prefix, example[start:end], suffix)] = None
    return list(cases)


def find_superlinear_case(parse, cases, length):
    """Return a case whose time grows too fast from `length` to `GROWTH_FACTOR` times that, or None."""
    # Elapsed time only ranks the cases. The verdict uses CPU time, which does not depend on load.
    durations = {}
    for case in cases:
        started = time.perf_counter()
        if measure_cpu_seconds(parse, case.expand(length)) >= CPU_TIMEOUT_SECONDS:
            return case
        durations[case] = time.perf_counter() - started
    slowest = sorted(cases, key=durations.get, reverse=True)[:CANDIDATE_COUNT]
    return next(
        (case for case in slowest if all(_is_superlinear(parse, case, length) for _ in range(3))), None
    )


def _is_superlinear(parse, case, length):
    long_seconds = measure_cpu_seconds(parse, case.expand(length * GROWTH_FACTOR))
    if long_seconds < MIN_SIGNIFICANT_SECONDS:
        return False
    short_text = case.expand(length)
    short_seconds = sum(measure_cpu_seconds(parse, short_text) for _ in range(GROWTH_FACTOR)) / GROWTH_FACTOR
    return long_seconds >= min(CPU_TIMEOUT_SECONDS, MAX_TIME_RATIO * short_seconds)


def measure_cpu_seconds(parse, text):
    """Return the CPU time of `parse(text)`, or `CPU_TIMEOUT_SECONDS` if it had to be interrupted."""
    # A full collection costs time in proportion to the test process's heap, and not to `text`.
    gc.disable()
    started = time.thread_time()
    try:
        with _limit_cpu_time():
            parse(text)
    except CpuTimeoutError:
        return CPU_TIMEOUT_SECONDS
    else:
        return time.thread_time() - started
    finally:
        gc.enable()


@contextmanager
def _limit_cpu_time():
    def raise_timeout(signal_number, frame):
        raise CpuTimeoutError

    previous_handler = signal.signal(signal.SIGPROF, raise_timeout)
    signal.setitimer(signal.ITIMER_PROF, CPU_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous_handler)
