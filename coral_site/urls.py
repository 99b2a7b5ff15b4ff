from django.contrib import admin
from django.urls import URLPattern, URLResolver, include, re_path
from django.views.decorators.csrf import csrf_exempt
from drf_spectacular.views import SpectacularAPIView
from rest_framework.negotiation import DefaultContentNegotiation

from agents.auth import OPERATOR_OR_AGENT
from core.rendering import no_such_route
from core.routing import path


class Schema(SpectacularAPIView):
    admits = OPERATOR_OR_AGENT
    content_negotiation_class = DefaultContentNegotiation


api: list[URLPattern | URLResolver] = [
    path("", include("agents.api")),
    path("", include("boards.api.urls")),
    path("", include("threads.api")),
    path("", include("tasks.api")),
    path("", include("teams.api")),
    path("", include("health.api")),
    path("schema", Schema.as_view()),
    re_path("", csrf_exempt(no_such_route)),
]

urlpatterns = [
    path("api/", include(api)),
    path("", include("dashboard.urls")),
    path("admin/", admin.site.urls),
]
