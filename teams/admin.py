import shlex
from typing import Any

from django import forms
from django.contrib import admin

from agents.admin import AgentAdmin
from agents.models import Agent
from core.admin import ChangedFieldsAdmin, EditableRecordAdmin, RecordAdmin, RecordInline, row_action
from core.routing import reverse
from teams import actions
from teams.forms import FlagsField
from teams.models import RolePreset, Seat, Team
from teams.queries import seat_of

STOPPING = "Agents stop at once, even in the middle of a turn. Conversations and mail are kept."
ENDING = "Agents end for good. Messages and tasks stay, and so does any worktree with work in it."


def _agent_ids(row: Agent | Seat | Team) -> list[int]:
    if isinstance(row, Team):
        return list(row.seats.values_list("agent", flat=True))
    if isinstance(row, Agent) and row.retired_at:
        # Its session id may be another agent's by now.
        return []
    return [(seat_of(row.session_id) if isinstance(row, Agent) else row).agent_id]


@row_action("Sleep", STOPPING)
def sleep(row: Agent | Seat | Team) -> None:
    actions.sleep(_agent_ids(row))


@row_action("Wake")
def wake(row: Agent | Seat | Team) -> None:
    actions.wake(_agent_ids(row))


@row_action("Restart", STOPPING)
def restart(row: Agent | Seat | Team) -> None:
    for agent_id in _agent_ids(row):
        actions.restart(agent_id)


@row_action("End", ENDING)
def end(row: Agent | Seat | Team) -> None:
    if isinstance(row, Team):
        actions.end_team(row.pk)
    else:
        actions.end_agents(_agent_ids(row))


LIFE_CYCLE = [sleep, wake, restart, end]
AgentAdmin.actions += LIFE_CYCLE


class Seats(RecordInline):
    model = Seat
    fields = ["agent", "state", "branch"]
    readonly_fields = ["state"]

    def state(self, seat: Seat) -> str:
        return seat.agent.get_state_display()


@admin.register(Team)
class TeamAdmin(RecordAdmin):
    list_display = ["board", "agent_type", "working_dir", "worktree", "board__paused", "created_at"]
    list_filter = ["agent_type", "worktree"]
    search_fields = ["board__name", "working_dir"]
    inlines = [Seats]
    actions = LIFE_CYCLE

    def view_on_site(self, team: Team) -> str:
        return reverse("team", team.board.name)


class SeatForm(forms.ModelForm[Seat]):
    flags = FlagsField("Used from its next start.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["flags"] = shlex.join(self.instance.flags)


@admin.register(Seat)
class SeatAdmin(EditableRecordAdmin):
    form = SeatForm
    list_display = ["agent", "team", "agent__state", "agent__agent_type", "branch"]
    list_filter = ["agent__state", "team"]
    list_select_related = ["agent", "team__board"]
    search_fields = ["agent__name", "agent__session_id", "prompt"]
    readonly_fields = ["agent", "team", "repository", "worktree", "branch"]
    actions = LIFE_CYCLE


@admin.register(RolePreset)
class RolePresetAdmin(ChangedFieldsAdmin):
    list_display = ["name", "summary"]
    search_fields = ["name", "summary", "prompt"]
