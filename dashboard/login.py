"""The operator logs in by a one-time link, so there is no password to choose or to leak."""

from django.contrib.auth import login, logout
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from agents import credentials
from agents.models import Credential
from core.routing import reverse


def login_link(server_url: str) -> str:
    return server_url + reverse("login-link", credentials.issue(Credential.Kind.LOGIN))


@require_GET
@transaction.atomic
def use_link(request: HttpRequest, token: str) -> HttpResponse:
    is_fresh = credentials.use_login_token(token)
    # A second login would change the CSRF token under the tabs that are open.
    if request.user.is_authenticated or not is_fresh:
        return how_to_log_in(request, spent=True)
    operator, _ = User.objects.get_or_create(
        username="operator",
        defaults={"is_staff": True, "is_superuser": True, "password": make_password(None)},
    )
    login(request, operator)
    return redirect("/")


def is_session_active(session_key: str) -> bool:
    """False after a logout, the session's expiry, or a rotation of the operator's key."""
    return Session.objects.filter(pk=session_key, expire_date__gt=timezone.now()).exists()


def how_to_log_in(request: HttpRequest, spent: bool = False) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect("/")
    return render(request, "dashboard/login.html", {"spent": spent}, status=401)


@require_POST
def log_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return redirect("login")
