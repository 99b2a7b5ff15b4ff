from django.http import HttpRequest, HttpResponse

from agents import alerts
from agents.models import Alert
from boards.models import Board
from boards.queries import history
from core.previews import load_previews
from dashboard.views.base import action, page, screen

LATEST = 8


@screen
def home(request: HttpRequest) -> HttpResponse:
    busiest = Board.objects.order_by("-last_posted_at")[:LATEST]
    latest = [(board, message) for board in busiest for message in load_previews(history(board))[:LATEST]]
    latest.sort(key=lambda pair: -pair[1].pk)
    return page(request, "home", latest=latest[:LATEST])


@screen
def sidebar(request: HttpRequest) -> HttpResponse:
    """All that a hidden tab, or a page with nothing live of its own, has to fetch."""
    return page(request, "base")


@action
def dismiss(request: HttpRequest, alert_id: int) -> None:
    alerts.dismiss(Alert.objects.filter(pk=alert_id))


@screen
def browser_settings(request: HttpRequest) -> HttpResponse:
    return page(request, "settings_browser")
