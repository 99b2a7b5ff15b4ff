from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from boards.queries import board_named
from core.routing import reverse
from dashboard.views.agents import member_with
from dashboard.views.base import Done, action, page, refusals_shown_in, screen, submitted
from dashboard.views.boards import board_page
from health import actions
from health.forms import HealthSettingsForm, MasterSwitchForm, ReminderForm
from health.report import report_on


@screen
def check(request: HttpRequest, name: str) -> HttpResponse:
    board = board_named(name)
    form = HealthSettingsForm(submitted(request), board=board)
    if form.is_valid():
        with refusals_shown_in(form):
            saved = form.save()
            messages.success(request, f"Saved. The health check is {'on' if saved.on else 'off'}.")
            return redirect(reverse("health", name))
    return board_page(request, "health", board, form=form, report=report_on(board))


@screen
def master_switch(request: HttpRequest) -> HttpResponse:
    form = MasterSwitchForm(submitted(request))
    if form.is_valid():
        messages.success(request, f"{form.save()}.")
        return redirect("settings")
    return page(request, "settings_agents", form=form)


@screen
def reminder(request: HttpRequest, agent_id: int) -> HttpResponse:
    member = member_with(agent_id)
    form = ReminderForm(submitted(request), member=member)
    if form.is_valid():
        with refusals_shown_in(form):
            form.save()
            messages.success(request, f"Saved the reminder for {member}.")
            return redirect(reverse("team", member.board.name))
    return page(request, "reminder", member=member, form=form)


@action
def remove_reminder(request: HttpRequest, agent_id: int) -> Done:
    member = member_with(agent_id)
    actions.remove_reminder(member)
    return Done(f"Removed the reminder for {member}.", location=reverse("team", member.board.name))


@action
def send(request: HttpRequest, name: str) -> Done:
    return Done(f"The check is on its way to {actions.send_check(board_named(name))}.")


@action
def ack(request: HttpRequest, name: str) -> None:
    actions.ack(board_named(name), request.POST.get("item", ""))
