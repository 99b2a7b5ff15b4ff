from core.routing import path
from threads.api import cards, messages, threads

urlpatterns = [
    path("threads", threads.Threads.as_view()),
    path("threads/agents", cards.Cards.as_view()),
    path("threads/inbox", messages.Inbox.as_view()),
    path("threads/wait", messages.Wait.as_view()),
    path("threads/ack", messages.Ack.as_view()),
    path("threads/<name:thread>/join", threads.Join.as_view()),
    path("threads/<name:thread>/leave", threads.Leave.as_view()),
    path("threads/<name:thread>/archive", threads.Archive.as_view()),
    path("threads/<name:thread>/members", threads.Members.as_view()),
    path("threads/<name:thread>/members/<name:member>", threads.Member.as_view()),
    path("threads/<name:thread>/messages", messages.Messages.as_view()),
    # Last, so that a thread may be called "message".
    path("threads/message/<name:message_id>", messages.Body.as_view()),
]
