"""Times as people write them. The server shares this."""

import re
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta, tzinfo

from coral_board.text import seconds_in

EXAMPLES = "2h, 3d, 14:30, 9am, tomorrow 9:00, 2027-03-14 or 2027-03-14 16:00"
DAY_AND_CLOCK = re.compile(
    r"(?P<day>today|tomorrow|[0-9]{4}-[0-9]{2}-[0-9]{2})? ?(?:at )?"
    r"(?:(?P<hour>[0-9]{1,2})(?=:| ?[ap]m)(?::(?P<minute>[0-9]{2}))? ?(?P<half>[ap]m)?)?"
)
# What a date with no clock time means.
MORNING = time(9)


def moment_in(text: str, zone: tzinfo | None = None) -> datetime | None:
    """Reads a length of time from now, a clock time (its next one) or a date, by default in local time."""
    text = " ".join(text.lower().split())
    with suppress(ValueError, OverflowError):
        # A bare number could be seconds or an hour of the day.
        if text[-1:].isalpha() and (seconds := seconds_in(text.removeprefix("in "))):
            return datetime.now(UTC) + timedelta(seconds=seconds)
        if found := text and DAY_AND_CLOCK.fullmatch(text):
            moment = _on_the_clock(found, datetime.now(zone).replace(tzinfo=None))
        else:
            moment = datetime.fromisoformat(text.upper())
        return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    return None


def _on_the_clock(found: re.Match[str], now: datetime) -> datetime:
    clock = MORNING
    if found["hour"]:
        hour = int(found["hour"])
        if found["half"] and not 1 <= hour <= 12:
            raise ValueError(hour)
        hour = hour % 12 + 12 * (found["half"] == "pm") if found["half"] else hour
        clock = time(hour, int(found["minute"] or 0))
    today = datetime.combine(now, clock)
    tomorrow = today + timedelta(days=1)
    named = {"today": today, "tomorrow": tomorrow, None: today if today > now else tomorrow}
    return named.get(found["day"]) or datetime.combine(datetime.fromisoformat(found["day"]), clock)
