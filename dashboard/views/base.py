"""The two kinds of view: a screen, which has a URL, and an action, which a button or small form posts to."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from coral_board.text import printable
from core.errors import Invalid, Refused, Unauthenticated
from core.rendering import error_response
from dashboard.overview import overview

type View = Callable[..., HttpResponse]
# Refusals that do not start with a name, and the field that they are about if it was filled in.
FIELD_OF_CODE = {"team_exists": "board_name", "cannot_launch": "flags"}


@dataclass(frozen=True)
class Done:
    """What the page says after an action, and where it goes."""

    note: str = ""
    warnings: Sequence[str] = ()
    location: str = ""


def fragment(request: HttpRequest, template: str, status: int = 200, /, **context: Any) -> HttpResponse:
    html = render_to_string(f"dashboard/{template}.html", context, request)
    return HttpResponse(printable(html), status=status)


def page(request: HttpRequest, template: str, status: int = 200, /, **context: Any) -> HttpResponse:
    is_refresh = "Coral-Refresh" in request.headers
    return fragment(request, template, status, overview=overview(), is_refresh=is_refresh, **context)


def screen(view: View) -> View:
    @wraps(view)
    def show(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except Refused as refusal:
            return page(request, "refused", refusal.status, refusal=refusal)

    return never_cache(login_required(show, redirect_field_name=None))


def action(view: Callable[..., Done | None]) -> View:
    @wraps(view)
    def act(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            if not request.user.is_authenticated:
                raise Unauthenticated("logged_out", "You are logged out. Run `coral open` for a login link.")
            done = view(request, **arguments) or Done()
        except Refused as refusal:
            return error_response(refusal)
        if done.location:
            messages.success(request, done.note)
            for warning in done.warnings:
                messages.warning(request, warning)
        return JsonResponse(asdict(done))

    return require_POST(act)


def cleaned(form: forms.Form) -> dict[str, Any]:
    """For a form that has no place to show its errors."""
    if not form.is_valid():
        raise Invalid("invalid", " ".join(str(error) for errors in form.errors.values() for error in errors))
    return form.cleaned_data


def submitted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


@contextmanager
def refusals_shown_in(form: forms.BaseForm) -> Iterator[None]:
    """An action's refusal ends the block, and appears beside the field that it names."""
    try:
        yield
    except Refused as refusal:
        name, _, problem = refusal.detail.partition(": ")
        if not (is_named := name in form.fields):
            name, problem = FIELD_OF_CODE.get(refusal.code, ""), refusal.detail
        form.add_error(name if name in form.fields and (is_named or form.data.get(name)) else None, problem)
