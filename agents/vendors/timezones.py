"""The time zone in which a CLI prints times. Django sets the server's own zone to UTC."""

import io
import re
import struct
from contextlib import suppress
from datetime import UTC, timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from agents.vendors.process import get_process_environ

SYSTEM_TIMEZONE_PATH = "/etc/localtime"
# Gemini CLI formats times in the en-US locale, which abbreviates these zones and prints others as GMT+9.
UTC_OFFSET_HOURS = {
    "ADT": -3, "AST": -4, "EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7,
    "PST": -8, "AKDT": -8, "AKST": -9, "HDT": -9, "HADT": -9, "HST": -10, "HAST": -10, "GMT": 0, "UTC": 0,
}  # fmt: skip
UTC_OFFSET = re.compile(r"(?:GMT|UTC)(?P<sign>[+-])(?P<hours>[01]?\d)(?::(?P<minutes>[0-5]\d))?")
# A TZif header (RFC 9636) and its data block: no transitions, one local time type, one designation byte.
EMPTY_TZIF_BLOCK = struct.pack(">5s15x6l7x", b"TZif2", 0, 0, 0, 0, 1, 1)


def parse_timezone(name: str) -> tzinfo | None:
    """Return the zone for a printed `name` such as PDT, GMT+5:30 or Europe/Paris, or None."""
    if name in UTC_OFFSET_HOURS:
        return timezone(timedelta(hours=UTC_OFFSET_HOURS[name]))
    if match := UTC_OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return timezone(-offset if match["sign"] == "-" else offset)
    with suppress(ZoneInfoNotFoundError, OSError, ValueError):
        return ZoneInfo(name)
    return None


def get_process_timezone(pid: int | None) -> tzinfo:
    """Return the zone that TZ selects in process `pid`, or the system's zone if TZ is unset or unreadable."""
    environ = get_process_environ(pid) if pid else {}
    return parse_tz_variable(environ.get("TZ", SYSTEM_TIMEZONE_PATH))


def parse_tz_variable(value: str) -> tzinfo:
    """Interpret a `value` of TZ as tzset(3) does: a file, a zone name or a POSIX rule, and otherwise UTC."""
    value = value.removeprefix(":")
    with suppress(ZoneInfoNotFoundError, OSError, ValueError):
        if not (path := Path(value)).is_absolute():
            return ZoneInfo(value)
        if path.is_file():
            with path.open("rb") as file:
                return ZoneInfo.from_file(file)
    with suppress(ValueError):
        # zoneinfo parses a POSIX rule, such as JST-9, only as the footer of a TZif file.
        return ZoneInfo.from_file(io.BytesIO(EMPTY_TZIF_BLOCK * 2 + f"\n{value}\n".encode()))
    return UTC
