from functools import cache
from urllib.parse import unquote
from zoneinfo import available_timezones

from django.http import HttpRequest

_known = cache(available_timezones)


def viewer_zone(request: HttpRequest) -> str:
    """As times.js reports it. Only the admin, and a form that takes a time, need it on the server."""
    zone = unquote(request.COOKIES.get("coral_zone", ""))
    return zone if zone in _known() else "UTC"
