from collections.abc import Callable
from functools import lru_cache

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.template.response import SimpleTemplateResponse
from django.urls import resolve

from core.database_file import DatabaseFileLostError, monitor
from core.errors import Forbidden, Invalid
from core.rendering import error_response

type View = Callable[[HttpRequest], HttpResponse]


def is_own_origin(origin: str, host: str) -> bool:
    return origin in (f"http://{host}", f"https://{host}", *settings.CSRF_TRUSTED_ORIGINS)


def _came_by_tls(request: HttpRequest) -> bool:
    return request.is_secure() or f"https://{request.get_host()}" == settings.CORAL_PUBLIC_URL


def own_site_only(get_response: View) -> View:
    """Any page in the operator's browser can reach a local port. Refuse those that are not ours."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            host = request.get_host()
        except DisallowedHost:
            detail = "This server does not answer to that host name. Add it to CORAL_ALLOWED_HOSTS."
            return error_response(Invalid("host_not_allowed", detail))
        origin = request.META.get("HTTP_ORIGIN")
        if origin is not None and not is_own_origin(origin, host):
            return error_response(Forbidden("origin_not_allowed", "Pages on other sites may not call Coral."))
        response = get_response(request)
        # Cookie by cookie, since the same server also speaks plain HTTP on loopback.
        if response.cookies and _came_by_tls(request):
            for cookie in response.cookies.values():
                cookie["secure"] = True
        return response

    return middleware


def require_database_file(get_response: View) -> View:
    """Acknowledge no request whose changes would go to a deleted or replaced SQLite file."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            monitor.verify()
            response = get_response(request)
            if request.method != "GET":
                monitor.verify()
        except DatabaseFileLostError as error:
            return error_response(error)
        return response

    return middleware


def token_calls_skip_the_rest(get_response: View) -> View:
    """Static files, sessions and CSRF are for browsers, and cost a short API call a sixth of its time."""
    route = lru_cache(1024)(resolve)

    def middleware(request: HttpRequest) -> HttpResponse:
        has_token = request.META.get("HTTP_AUTHORIZATION", "").startswith("Bearer ")
        if not (has_token and request.path_info.startswith("/api/")):
            return get_response(request)
        request.resolver_match = match = route(request.path_info)
        response = match.func(request, *match.args, **match.kwargs)
        return response.render() if isinstance(response, SimpleTemplateResponse) else response

    return middleware
