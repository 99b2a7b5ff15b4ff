from boards.remotes.api import guests, home
from core.routing import path

urlpatterns = [
    path("board/remotes", home.Remotes.as_view()),
    path("board/remotes/proxy/<name:server>/projects", home.ProxiedProjects.as_view()),
    path("board/remotes/proxy/<name:server>/<name:project>/messages/all", home.ProxiedHistory.as_view()),
    path("board/remotes/proxy/<name:server>/<name:project>/subscribers", home.ProxiedSubscribers.as_view()),
    path("board/<name:project>/invites", guests.Invites.as_view()),
    path("board/<name:project>/invites/<id:invite_id>", guests.OneInvite.as_view()),
    path("board/<name:project>/guests", guests.Admission.as_view()),
    path("board/<name:project>/relay", guests.Relay.as_view()),
]
