import pytest

from boards.models import RemoteSubscription
from core.routing import reverse
from teams.models import Seat

PAGE = "/remotes/buildbox%3A8420/team/"


@pytest.fixture(autouse=True)
def _launched(link):
    Seat.objects.create(agent=link.local.agent)


def test_an_agent_is_shown_under_its_remote_board(admin_client, link):
    page = admin_client.get(reverse("agent-info", link.local.pk))
    [group] = [group for group in page.context["overview"].groups if link.local.agent in group.agents]
    assert group.remote == RemoteSubscription.objects.get()
    assert PAGE in page.text.partition("<dt>Board</dt>")[2].partition("</dd>")[0]


def test_a_question_there_is_not_said_to_be_open(admin_client, lead):
    lead.post("Which?", ask=True)
    html = admin_client.get(PAGE).text
    assert ("Which?" in html, "Open question" in html) == (True, False)


def test_in_an_outage_the_page_says_why_and_keeps_asking(admin_client, link):
    link.is_down = True
    link.sync()
    html = admin_client.get(PAGE).text
    assert [part for part in ("cannot be reached", "data-poll", "no answer") if part not in html] == []
