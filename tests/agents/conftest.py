import pytest

from agents.models import Agent
from agents.tmux import Tmux
from teams import actions
from tests.agents.terminal_team import TerminalTeam
from tests.lab.lab import Lab


@pytest.fixture
def team(transactional_db, settings, tmp_path):
    lab = Lab(tmp_path)
    settings.CORAL_AGENT_ENVIRON = lab.environ
    tmux = Tmux(settings.CORAL_TMUX_SOCKET)
    yield TerminalTeam(lab, tmux)
    actions.end_agents(list(Agent.objects.values_list("pk", flat=True)))
    lab.close()
