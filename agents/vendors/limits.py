"""Telling a usage limit from other API errors, and reading when it ends."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from agents.vendors.base import Failure
from agents.vendors.timezones import get_process_timezone, parse_timezone

LIMIT = re.compile(
    r"\b429\b|hit your .{0,40}limit|(usage|rate)[ _]limit|limit reached|quota|too many requests",
    re.IGNORECASE,
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
RESET = re.compile(
    rf"""(?:resets|again)\ (?:at\ )?
    (?:(?P<month>{"|".join(MONTHS)})[a-z]*+\ (?P<day>\d\d?)[a-z]*+,?\ (?:(?P<year>\d{{4}}),?\ )?(?:at\ )?)?
    (?P<hour>\d\d?)(?=:|\ ?[ap]m)(?::(?P<minute>\d\d))?(?:\ ?(?P<half>[ap])m)?
    (?:\ \(?(?P<timezone>[\w/+:-]{{3,40}}))?""",
    re.IGNORECASE | re.VERBOSE,
)
# A time without a date that is at most this far behind the message has passed. It is not tomorrow's.
MAX_ELAPSED_TIME = timedelta(hours=2)


def failure_in(
    error: str, pid: int | None = None, shown_at: float | None = None
) -> tuple[Failure, datetime | None]:
    """Classify a CLI's `error` message, and return the time at which a usage limit resets.

    `pid` is the CLI's process, whose time zone applies to a time that names none.
    `shown_at` is the Unix time at which the message was displayed. It defaults to the current time.
    """
    if not LIMIT.search(error):
        return Failure.API_ERROR, None
    reference_time = datetime.fromtimestamp(shown_at, UTC) if shown_at else datetime.now(UTC)
    return Failure.USAGE_LIMIT, parse_reset_time(error, reference_time, get_process_timezone(pid))


def parse_reset_time(text: str, reference_time: datetime, default_timezone: tzinfo) -> datetime | None:
    """Parse a time such as "resets 3pm (Europe/Paris)", "resets at 7:55 PM GMT+9" or "again at Jan 5 19:55".

    Return its first occurrence after `reference_time`, or at most MAX_ELAPSED_TIME before it.
    """
    if not (match := RESET.search(" ".join(text.split()))):
        return None
    timezone = parse_timezone(match["timezone"] or "") or default_timezone
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    try:
        clock_time = time(hour, int(match["minute"] or 0), tzinfo=timezone)
    except ValueError:
        return None
    # When daylight saving time ends, one hour occurs twice: `fold` selects the occurrence.
    candidates = [
        datetime.combine(day, clock_time).replace(fold=fold)
        for day in _list_candidate_dates(match, reference_time.astimezone(timezone).date())
        for fold in (0, 1)
    ]
    candidates.sort(key=datetime.timestamp)
    future = [candidate for candidate in candidates if candidate > reference_time]
    past = [candidate for candidate in candidates if candidate <= reference_time]
    if past and future and reference_time - past[-1] <= MAX_ELAPSED_TIME < future[0] - reference_time:
        return past[-1]
    return next(iter(future or past[-1:]), None)


def _list_candidate_dates(match: re.Match[str], today: date) -> list[date]:
    """Return the dates that `match` can denote. A date without a year is the one nearest to `today`."""
    if not match["month"]:
        return [today + timedelta(days=offset) for offset in (-1, 0, 1)]
    dates = []
    for year in [int(match["year"])] if match["year"] else range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            dates.append(date(year, MONTHS.index(match["month"].lower()) + 1, int(match["day"])))
    return sorted(dates, key=lambda day: abs(day - today))[:1]
