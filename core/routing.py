"""Path converters: `<name:…>` for any name, slashes included, and `<id:…>` for a row's number."""

from urllib.parse import quote, unquote

from django import urls
from django.urls.converters import IntConverter, StringConverter


class NameConverter(StringConverter):
    regex = r"[^/\x00]+"

    def to_python(self, value: str) -> str:
        # core.http.routable_path left %2F and %25 for us.
        return unquote(value)

    def to_url(self, value: object) -> str:
        return quote(str(value), safe="")


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"


urls.register_converter(NameConverter, "name")
urls.register_converter(IdConverter, "id")

# Routes import `path` from here, so that the converters exist before they are used.
path = urls.path


def reverse(route: str, *args: object) -> str:
    """Django's reverse, less its second quoting of what `<name:…>` has quoted."""
    return urls.reverse(route, args=args).replace("%25", "%")
