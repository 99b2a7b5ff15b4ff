import subprocess
import zoneinfo
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from agents.vendors import timezones
from agents.vendors.base import Failure
from agents.vendors.limits import failure_in, parse_reset_time

NOW = datetime(2026, 12, 31, 22, 0, tzinfo=UTC)
TOKYO_PATH = next(path for root in zoneinfo.TZPATH if (path := Path(root, "Asia/Tokyo")).exists())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("resets 11pm (UTC)", "2026-12-31T23:00Z"),
        ("resets 12:30am (UTC)", "2027-01-01T00:30Z"),
        ("resets 3am (Europe/Paris)", "2027-01-01T02:00Z"),
        ("resets 9pm (UTC)", "2026-12-31T21:00Z"),
        ("resets 4pm (UTC)", "2027-01-01T16:00Z"),
        ("resets Jan 5, 12pm (UTC)", "2027-01-05T12:00Z"),
        ("resets Dec 30, 12pm (UTC)", "2026-12-30T12:00Z"),
        ("Access resets at 11:00 PM UTC.", "2026-12-31T23:00Z"),
        ("Access resets at 11:00 PM GMT.", "2026-12-31T23:00Z"),
        ("Access resets at 8:00\u202fAM GMT+9.", "2026-12-31T23:00Z"),
        ("Access resets at 4:30 AM GMT+5:30.", "2026-12-31T23:00Z"),
        ("Access resets at 7:30 PM GMT-3:30.", "2026-12-31T23:00Z"),
        ("Access resets at\n3:00 PM\nPST.", "2026-12-31T23:00Z"),
        ("Access resets at 4:00 PM PDT.", "2026-12-31T23:00Z"),
        ("Try again at 8:00 AM.", "2026-12-31T23:00Z"),
        ("Try again at 8:00 AM or upgrade.", "2026-12-31T23:00Z"),
        ("Try again at 11:00 PM.", "2027-01-01T14:00Z"),
        ("Try again at 23:00.", "2027-01-01T14:00Z"),
        ("Try again at Jan 5th, 2027 7:55 PM.", "2027-01-05T10:55Z"),
        ("Try again at Feb 29th, 2028 7:55 PM.", "2028-02-29T10:55Z"),
    ],
)
def test_reset_time_uses_the_printed_timezone_or_the_default(text, expected):
    assert parse_reset_time(text, NOW, ZoneInfo("Asia/Tokyo")) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("reference_time", "text", "expected"),
    [
        ("2027-03-14T06:30Z", "again at 3:30 AM", "2027-03-14T07:30Z"),
        ("2027-03-13T20:00Z", "again at Mar 15th, 2027 9:00 AM", "2027-03-15T13:00Z"),
        ("2027-11-07T04:30Z", "again at 1:30 AM", "2027-11-07T05:30Z"),
        ("2027-11-07T05:45Z", "again at 1:30 AM", "2027-11-07T06:30Z"),
        ("2027-11-07T04:30Z", "resets at 1:30 AM EST", "2027-11-07T06:30Z"),
    ],
)
def test_reset_time_is_correct_across_daylight_saving_transitions(reference_time, text, expected):
    resets_at = parse_reset_time(text, datetime.fromisoformat(reference_time), ZoneInfo("America/New_York"))
    assert resets_at.astimezone(UTC) == datetime.fromisoformat(expected)


@pytest.mark.parametrize(
    ("tz_variable", "expected_hour"),
    [
        ("Asia/Tokyo", 3),
        (":Asia/Tokyo", 3),
        (f":{TOKYO_PATH}", 3),
        ("JST-9", 3),
        ("<+09>-9", 3),
        ("CET-1CEST,M3.5.0,M10.5.0/3", 10),
        ("", 12),
        ("No/Such_Zone", 12),
        ("/dev/zero", 12),
        (None, 3),
    ],
)
def test_time_without_a_zone_uses_the_timezone_of_the_cli_process(tz_variable, expected_hour, monkeypatch):
    monkeypatch.setattr(timezones, "SYSTEM_TIMEZONE_PATH", str(TOKYO_PATH))
    environ = {} if tz_variable is None else {"TZ": tz_variable}
    command = ["/bin/sh", "-c", "echo; read line"]
    with subprocess.Popen(command, env=environ, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        _, resets_at = failure_in("Usage limit. Try again at Jul 5th, 2027 12:00 PM.", process.pid)
    assert resets_at == datetime(2027, 7, 5, expected_hour, tzinfo=UTC)


def test_day_is_chosen_relative_to_the_time_of_the_message():
    _, resets_at = failure_in("Usage limit, resets 11pm (UTC)", shown_at=NOW.timestamp())
    assert resets_at == datetime(2026, 12, 31, 23, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["try again later", "resets Feb 31, 3pm", "resets 3:99pm", "try again 5 times", "again at 25:00"]
)
def test_invalid_time_returns_no_reset_time(text):
    assert parse_reset_time(text, NOW, UTC) is None


def test_time_in_another_error_returns_no_reset_time():
    assert failure_in("API Error: 500, try again at 3pm") == (Failure.API_ERROR, None)


@pytest.mark.parametrize("unit", ["hit your ", "resets jan", "resets jan 1", "again at 1", "a", " "])
def test_long_repetitive_error_is_parsed_without_hanging(unit):
    assert failure_in(f"{unit * 100_000} quota") == (Failure.USAGE_LIMIT, None)
