import hashlib
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import PurePath

from django import forms, template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from agents.models import State
from core import routing, text
from dashboard import markup
from dashboard.zones import viewer_zone

register = template.Library()
HUES = 8
# With this salt, each of the roles that Coral ships has a hue of its own.
HUE_SALT = 795

register.simple_tag(routing.reverse, name="route")
register.filter(text.excerpt)
register.filter(markup.gist)


@register.filter
def markdown(source: str, roles: Sequence[str] = ()) -> SafeString:
    return markup.markdown(source, tuple(roles))


@register.filter
def duration(seconds: float) -> str:
    """Exact, as a person would type it: `1h30m`."""
    hours, rest = divmod(int(seconds), 3600)
    parts = zip((hours, *divmod(rest, 60)), "hms", strict=True)
    return "".join(f"{number}{unit}" for number, unit in parts if number) or "0s"


@register.filter
def folder_name(path: object) -> str:
    return PurePath(str(path)).name


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html('<svg class="icon" aria-hidden="true"><use href="#i-{}"></use></svg>', name)


@register.simple_tag
def age(moment: datetime) -> SafeString:
    """The time since a moment, or until it. times.js keeps it true."""
    return _time(moment, "age", text.span(abs(timezone.now() - moment)))


@register.simple_tag
def clock(moment: datetime) -> SafeString:
    """times.js puts it in the viewer's zone."""
    return _time(moment, "clock", f"{moment.astimezone(UTC):%H:%M}")


def _time(moment: datetime, form: str, fallback: str) -> SafeString:
    stamp = moment.isoformat(timespec="milliseconds")
    return format_html('<time datetime="{}" data-form="{}">{}</time>', stamp, form, fallback)


@register.simple_tag
def state(value: str) -> SafeString:
    label = State(value).label if value in State.values else value.capitalize()
    return format_html('<span class="state {0}"><i class="dot {0}"></i>{1}</span>', _known(value), label)


@register.simple_tag
def dot(value: str) -> SafeString:
    return format_html('<i class="dot {}"></i>', _known(value))


def _known(value: str) -> str:
    """Another server may send any word as a state."""
    return value if value in State.values else State.UNKNOWN


@register.simple_tag
def avatar(role: object) -> SafeString:
    name = str(role)
    words = name.split() or ["?"]
    initials = words[0][:2] if len(words) == 1 or words[0].isupper() else words[0][0] + words[1][0]
    number = hashlib.sha256(f"{HUE_SALT}{name}".encode()).digest()[0] % HUES
    hue = name.lower() if name in ("Operator", "Coral") else f"hue-{number}"
    return format_html('<span class="avatar {}" aria-hidden="true">{}</span>', hue, initials)


@register.simple_tag(takes_context=True)
def admin_zone(context: template.RequestContext) -> str:
    """The viewer's, but not in a form that takes a time, which the admin reads back as UTC."""
    fields = context["adminform"].form.fields if "adminform" in context else {}
    takes_a_time = "remind_at" in fields or any(
        isinstance(it, forms.SplitDateTimeField) for it in fields.values()
    )
    return "UTC" if takes_a_time else viewer_zone(context["request"])
