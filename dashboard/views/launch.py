from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from core.routing import reverse
from dashboard.views.base import page, refusals_shown_in, screen, submitted
from teams import actions
from teams.forms import AddAgentForm, SoloForm, TeamForm
from teams.models import RolePreset
from teams.queries import team_on


def _presets() -> list[Any]:
    return list(RolePreset.objects.values("name", "summary", "prompt"))


@screen
def solo(request: HttpRequest) -> HttpResponse:
    form = SoloForm(submitted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            return redirect(reverse("agent", actions.launch_solo(**form.spec)))
    return page(request, "launch_solo", form=form, presets=_presets())


@screen
def team(request: HttpRequest) -> HttpResponse:
    form = TeamForm(submitted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            actions.launch_team(**form.spec)
            return redirect(reverse("team", form.spec["board_name"]))
    return page(request, "launch_team", form=form, presets=_presets())


@screen
def add_agent(request: HttpRequest, name: str) -> HttpResponse:
    joined, form = team_on(name), AddAgentForm(submitted(request))
    if form.is_valid():
        with refusals_shown_in(form):
            actions.add_agent(joined.pk, form.spec)
            return redirect(reverse("team", name))
    return page(request, "launch_member", form=form, presets=_presets(), board=joined.board)
