"""Launches as a person fills them in. Each form validates through its spec, and keeps the result."""

import shlex
import shutil
from pathlib import Path
from typing import Any

from django import forms
from django.conf import settings
from rest_framework.serializers import Serializer

from agents.queries import vendors
from core import limits
from teams.models import RolePreset, Seat
from teams.specs import AgentSpec, SoloSpec, TeamSpec

FIRST_TEAM = ("Orchestrator", "Lead Developer", "QA Engineer")


def agent_types() -> list[tuple[str, str]]:
    """Those that are installed come first, so the default is one that can start."""
    path = settings.CORAL_AGENT_ENVIRON.get("PATH")
    missing = {name for name, vendor in vendors().items() if not shutil.which(vendor.program, path=path)}
    labels = {
        name: vendor.label + " (not installed)" * (name in missing) for name, vendor in vendors().items()
    }
    return sorted(labels.items(), key=lambda choice: choice[0] in missing)


def latest_folder() -> str:
    """Where agents last worked, or else where the server was started. Never a folder of Coral's own."""
    used = (
        seat.repository or seat.agent.working_dir for seat in Seat.objects.select_related("agent").reverse()
    )
    folders = (Path(folder) for folder in (*used, str(Path.cwd())))
    return next((str(it) for it in folders if it.name and not it.is_relative_to(settings.CORAL_DATA_DIR)), "")


class FlagsField(forms.CharField):
    def __init__(self, help_text: str) -> None:
        widget = forms.TextInput({"class": "code", "placeholder": "--model sonnet", "spellcheck": "false"})
        super().__init__(label="Flags", required=False, help_text=help_text, widget=widget)

    def clean(self, value: Any) -> list[str]:
        try:
            return shlex.split(super().clean(value))
        except ValueError as error:
            raise forms.ValidationError(f"{error}. Write flags as you would in a shell.") from None


class SpecForm(forms.Form):
    spec_class: type[Serializer[Any]]
    spec: dict[str, Any]

    def given(self) -> dict[str, Any]:
        """What is left blank takes the spec's default."""
        return {name: value for name, value in self.cleaned_data.items() if value and name != "DELETE"}

    def clean(self) -> None:
        spec = self.spec_class(data=self.given())
        spec.is_valid()
        self.spec = dict(spec.validated_data)
        for name, problems in spec.errors.items():
            if name not in self.errors and isinstance(problems, list):
                self.add_error(name if name in self.fields else None, problems)
            elif name not in self.errors:
                self.add_error(name if name in self.fields else None, next(iter(problems.values())))


class RoleForm(SpecForm):
    spec_class: type[Serializer[Any]] = AgentSpec

    name = forms.CharField(label="Role", widget=forms.TextInput({"autocomplete": "off"}))
    prompt = forms.CharField(
        label="Prompt",
        required=False,
        widget=forms.Textarea({"rows": 4, "placeholder": "What it does, and how it works with the others"}),
    )

    def clean_prompt(self) -> str:
        return self.cleaned_data["prompt"].replace("\r\n", "\n")


class AddAgentForm(RoleForm):
    agent_type = forms.ChoiceField(
        label="Agent Type", required=False, choices=lambda: [("", "The team's"), *agent_types()]
    )
    flags = FlagsField("Optional. Left blank, an agent of the team's type takes the team's.")


class PlaceForm(SpecForm):
    working_dir = forms.CharField(
        label="Working Directory",
        initial=latest_folder,
        help_text="A folder on the server's machine, usually a git repository.",
        widget=forms.TextInput({"class": "code", "spellcheck": "false"}),
    )
    agent_type = forms.ChoiceField(label="Agent Type", choices=agent_types)
    flags = FlagsField("Optional, for the agent's command line.")
    worktree = forms.BooleanField(label="Give each agent its own git worktree", required=False)


class SoloForm(RoleForm, PlaceForm):
    spec_class = SoloSpec


Roles = forms.formset_factory(RoleForm, extra=0, can_delete=True, max_num=4 * limits.TEAM_SIZE)


class TeamForm(PlaceForm):
    spec_class = TeamSpec

    board_name = forms.CharField(
        label="Board Name",
        help_text="The team's shared channel. Any name will do.",
        widget=forms.TextInput({"autocomplete": "off", "placeholder": "auth-feature"}),
    )

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        first_team = RolePreset.objects.filter(name__in=FIRST_TEAM).values("name", "prompt")
        self.roles = Roles(data, prefix="agents", initial=None if data else list(first_team))

    def is_valid(self) -> bool:
        return super().is_valid() and self.roles.is_valid()

    def given(self) -> dict[str, Any]:
        # A row's own errors are shown in that row, so the spec sees only a stand-in for it.
        rows = [row for row in self.roles if row.has_changed() and not row["DELETE"].value()]
        return {**super().given(), "agents": [row.spec if row.is_valid() else {"name": "-"} for row in rows]}
