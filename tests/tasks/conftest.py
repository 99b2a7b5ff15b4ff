import pytest

from tests.tasks.team import Clock, Queue


@pytest.fixture
def queue(operator, join):
    return Queue(operator, join)


@pytest.fixture
def clock(time_machine):
    return Clock(time_machine)
