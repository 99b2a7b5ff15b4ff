from boards.api import boards, messages, waits
from boards.remotes.api import urls as remotes
from boards.webhooks.api import OwnWebhook
from core.routing import path

urlpatterns = [
    *remotes.urlpatterns,
    path("board/projects", boards.Projects.as_view()),
    path("board/<name:project>", boards.Project.as_view()),
    path("board/<name:project>/messages", messages.Messages.as_view()),
    path("board/<name:project>/messages/check", messages.Check.as_view()),
    path("board/<name:project>/cursor", messages.Cursor.as_view()),
    path("board/<name:project>/messages/all", messages.History.as_view()),
    path("board/<name:project>/messages/<id:message_id>", messages.OneMessage.as_view()),
    path("board/<name:project>/messages/<id:message_id>/receipts", messages.Receipts.as_view()),
    path("board/<name:project>/messages/<id:message_id>/retract", messages.Retraction.as_view()),
    path("board/<name:project>/subscribe", boards.Subscribe.as_view()),
    path("board/<name:project>/subscribers", boards.Subscribers.as_view()),
    path("board/<name:project>/orchestrator", boards.Orchestrator.as_view()),
    path("board/<name:project>/pause", boards.Pause.as_view(pauses=True)),
    path("board/<name:project>/resume", boards.Pause.as_view(pauses=False)),
    path("board/<name:project>/paused", boards.Paused.as_view()),
    path("board/<name:project>/wait", waits.Waiting.as_view()),
    path("board/<name:project>/webhook", OwnWebhook.as_view()),
]
