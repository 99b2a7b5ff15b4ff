"""Making, finding and revoking keys and tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from filelock import FileLock

from agents.models import Agent, Credential
from coral_board import home
from core.prepared import prepared

KEY_FILES = {Credential.Kind.OPERATOR: home.OPERATOR_KEY, Credential.Kind.ENROL: home.ENROL_KEY}
LOGIN_LINK_LIFE = timedelta(hours=1)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def issue(kind: Credential.Kind, agent: Agent | None = None) -> str:
    token = f"coral_{secrets.token_urlsafe(32)}"
    Credential.objects.create(kind=kind, digest=digest(token), agent=agent)
    return token


def revoke(credentials: QuerySet[Credential]) -> int:
    return credentials.filter(revoked_at=None).update(revoked_at=timezone.now())


def local_key(kind: Credential.Kind, rotate: bool = False) -> str:
    """The key in the data folder. One that is missing, revoked or unknown to this database is replaced."""
    path = settings.CORAL_DATA_DIR / KEY_FILES[kind]
    of_this_kind = Credential.objects.filter(kind=kind, revoked_at=None)
    with FileLock(settings.CORAL_DATA_DIR / "keys.lock"):
        key = path.read_text().strip() if path.exists() else ""
        if rotate or not of_this_kind.filter(digest=digest(key)).exists():
            with transaction.atomic():
                revoke(of_this_kind)
                key = issue(kind)
                if rotate and kind == Credential.Kind.OPERATOR:
                    _revoke_logins()
            home.write_private(path, key)
    return key


def _revoke_logins() -> None:
    """Revoke unused login links and delete all dashboard sessions."""
    # Links first: this waits for a login in progress, whose session is then deleted too.
    revoke(Credential.objects.filter(kind=Credential.Kind.LOGIN))
    Session.objects.all().delete()


def use_login_token(token: str) -> bool:
    """True once for each fresh token."""
    fresh = Credential.objects.filter(
        kind=Credential.Kind.LOGIN, digest=digest(token), created_at__gt=timezone.now() - LOGIN_LINK_LIFE
    )
    return revoke(fresh) == 1


def find(token: str) -> Credential | None:
    return next(iter(_with_digest(digest(token))), None)


@prepared
def _with_digest(digest: str) -> QuerySet[Credential]:
    return Credential.objects.select_related("agent").filter(digest=digest)
