"""Alerts for the operator. At most one is open for each (kind, key)."""

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Agent, Alert
from core import live

TOPIC = "alerts"


def raise_alert(kind: str, key: object, text: str, agent: Agent | None = None, scope: str = "") -> None:
    """Report an event. It updates the visible alert with this `kind` and `key`, or replaces a dismissed one.

    Code that polls a lasting condition calls `ensure_alert` instead.
    """
    alert, is_new = Alert.objects.get_or_create(
        kind=kind, key=str(key), cleared_at=None, defaults={"text": text, "agent": agent, "scope": scope}
    )
    if is_new or Alert.objects.showing().filter(pk=alert.pk).update(text=text, agent=agent, scope=scope):
        live.publish(TOPIC)
    else:
        clear(pk=alert.pk)
        raise_alert(kind, key, text, agent, scope)


def ensure_alert(kind: str, key: object, text: str, agent: Agent | None = None, scope: str = "") -> None:
    """Report a lasting condition. A dismissal applies until `text` changes or the alert is cleared."""
    if not Alert.objects.filter(kind=kind, key=str(key), text=text, cleared_at=None).exists():
        raise_alert(kind, key, text, agent, scope)


def clear(**matching: object) -> None:
    """Close the alerts that match these field lookups, because their cause has ended."""
    open_alerts = Alert.objects.filter(cleared_at=None, **matching)
    # On SQLite, even an UPDATE that matches no row waits for the write lock.
    if open_alerts.exists() and open_alerts.update(cleared_at=timezone.now()):
        live.publish(TOPIC)


def dismiss(alerts: QuerySet[Alert]) -> None:
    if alerts.filter(dismissed_at=None).update(dismissed_at=timezone.now()):
        live.publish(TOPIC)
