"""DRF's three questions: who is this, may they come in, and are they writing too fast?"""

import time
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.cache import BaseCache, cache, caches
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from agents import credentials
from agents.callers import OPERATOR, As, Caller
from agents.models import Credential
from core import limits
from core.dispatch import Dispatcher
from core.errors import Forbidden, TooMany, Unauthenticated
from core.read_only import UNVERIFIED_ORIGIN

HOW_TO_GET_ONE = (
    "`coral token` prints the operator's key; `coral-board` enrols a local agent by itself; an agent on "
    "another machine joins with --token and what `coral invite BOARD` prints."
)
FORWARDING_HEADERS = ("Origin", "Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via")
# Where a guest may go, unless the view sets `admits_guests`. Each board route checks whose board it is.
GUEST_ROUTES = ("/api/board/", "/api/sessions/me", "/api/schema")
# A view names those whom it admits in `admits`. With none named, it is the operator's alone.
OPERATOR_ONLY = (As.OPERATOR,)
OPERATOR_OR_AGENT = (As.OPERATOR, As.AGENT)
AGENT_ONLY = (As.AGENT,)

_write_counts = Dispatcher("write counts")


class CallerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, str | None]:
        scheme, _, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() == "bearer":
            return _bearer(token.strip()), None
        if (login := SessionAuthentication().authenticate(request)) and login[0].is_superuser:
            return OPERATOR, _check_origin(request)
        if settings.CORAL_TRUST_LOCAL and is_direct_loopback(request):
            return Caller(As.TRUSTED), _check_origin(request) if _is_from_browser(request) else None
        raise Unauthenticated("token_required", f"Send `Authorization: Bearer KEY`. {HOW_TO_GET_ONE}")


def _is_from_browser(request: Request) -> bool:
    headers = request.headers
    return "Sec-Fetch-Site" in headers or "Referer" in headers or "Mozilla/" in headers.get("User-Agent", "")


def _check_origin(request: Request) -> str | None:
    """Refuse a request from another origin. Return UNVERIFIED_ORIGIN unless a same-origin script sent it.

    A link or an image has no Origin header, and has Sec-Fetch headers only on HTTPS and localhost. Only a
    same-origin script can add a header such as X-CSRFToken.
    """
    site = request.headers.get("Sec-Fetch-Site")
    if site in ("cross-site", "same-site"):
        raise Forbidden("origin_not_allowed", "Pages on other sites may not call Coral.")
    is_own_fetch = site == "same-origin" and request.headers.get("Sec-Fetch-Dest", "empty") == "empty"
    return None if is_own_fetch or "X-CSRFToken" in request.headers else UNVERIFIED_ORIGIN


def _bearer(token: str) -> Caller:
    credential = credentials.find(token)
    if credential is None or credential.kind == Credential.Kind.LOGIN:
        raise Unauthenticated("token_unknown", f"This server does not know that token. {HOW_TO_GET_ONE}")
    if credential.revoked_at:
        raise Unauthenticated("token_revoked", "That token was revoked. Ask the operator for a new one.")
    return Caller(As(credential.kind), credential)


def is_direct_loopback(request: Request) -> bool:
    forwarded = any(header in request.headers for header in FORWARDING_HEADERS)
    # A server need not know its peer's address.
    address = request.META.get("REMOTE_ADDR")
    return bool(address and not forwarded and ip_address(address).is_loopback)


class CallerIsAdmitted(BasePermission):
    def has_permission(self, request: Any, view: Any) -> bool:
        admits = getattr(view, "admits", OPERATOR_ONLY)
        if request.user.is_guest and not getattr(
            view, "admits_guests", request.path.startswith(GUEST_ROUTES)
        ):
            raise Forbidden(
                "guests_not_admitted", "An invite opens one board, and nothing else on this server."
            )
        if request.user.kind in admits:
            return True
        if request.user.kind is As.TRUSTED:
            raise Unauthenticated("token_required", f"This route needs a token. {HOW_TO_GET_ONE}")
        allowed = " or ".join(kind for kind in admits if kind is not As.TRUSTED)
        raise Forbidden("forbidden", f"This needs an {allowed} credential.")


class AgentWriteThrottle(BaseThrottle):
    def allow_request(self, request: Any, view: Any) -> bool:
        if request.method in SAFE_METHODS or request.user.kind is not As.AGENT:
            return True
        if _count_write(request.user.pk) > limits.WRITES_PER_MINUTE:
            raise TooMany(
                "too_many_writes",
                f"An agent may make {limits.WRITES_PER_MINUTE} writes a minute. Wait, then try again.",
            )
        return True


def _count_write(caller: str) -> int:
    """Return the number of writes by `caller` in the current minute, including this one.

    Each process counts its own, in minutes from the caller's first write. Scaled out, the total of all
    processes is fetched in the background, so that no write waits for Redis.
    """
    now = time.time()
    first_write_at = cache.get_or_set(f"first-write.{caller}", now, timeout=3600) or now
    count = _increment_counter(cache, f"writes.{caller}.{first_write_at}.{(now - first_write_at) // 60}")
    if not settings.CORAL_REDIS_URL:
        return count
    total_key = f"total-writes.{caller}.{now // 60}"
    # `count` distinguishes the calls, which the dispatcher would merge if they were equal.
    _write_counts.submit(_update_total, total_key, count)
    return max(count, cache.get(total_key, 0) + 1)


def _update_total(total_key: str, local_count: int) -> None:
    cache.set(total_key, _increment_counter(caches["shared"], total_key), timeout=120)


def _increment_counter(counters: BaseCache, key: str) -> int:
    return 1 if counters.add(key, 1, timeout=120) else counters.incr(key)


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = CallerAuthentication
    name = "bearer"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
