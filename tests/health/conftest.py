import pytest

from tests.health.team import Watched
from tests.tasks.team import Clock


@pytest.fixture
def team(operator, join, time_machine):
    """A team with its health check on, and no regular check due for a day."""
    team = Watched(operator, join, Clock(time_machine))
    team.configure(on=True, interval_min=1440)
    return team
