from django.urls import URLPattern, URLResolver, include

from core.routing import path
from dashboard import login
from dashboard.views import agents, boards, health, home, launch, remotes, tasks, teams, threads

on_a_task = [
    path("", tasks.detail, name="task"),
    path("edit/", tasks.edit, name="edit-task"),
    path("remind/", tasks.remind, name="remind-task"),
    path("reassign", tasks.reassign, name="reassign"),
    path("cancel", tasks.cancel, name="cancel-task"),
    path("complete", tasks.complete, name="complete-task"),
    path("nudge", tasks.nudge, name="nudge"),
    path("stop-reminders", tasks.stop_reminders, name="stop-reminders"),
]

on_a_board: list[URLPattern | URLResolver] = [
    path("", boards.messages, name="board"),
    path("post", boards.post, name="post"),
    path("pause", boards.set_paused, {"paused": True}, name="pause"),
    path("resume", boards.set_paused, {"paused": False}, name="resume"),
    path("delete", boards.delete, name="delete-board"),
    path("messages/<id:message_id>/", boards.message, name="message"),
    path("messages/<id:message_id>/delete", boards.delete_message, name="delete-message"),
    path("team/", teams.team, name="team"),
    path("team/add/", launch.add_agent, name="add-agent"),
    path("team/sleep", teams.sleep, name="sleep-team"),
    path("team/wake", teams.wake, name="wake-team"),
    path("team/end", teams.end, name="end-team"),
    path("settings/", teams.settings, name="team-settings"),
    path("settings/health/", health.check, name="health"),
    path("health/send", health.send, name="send-check"),
    path("health/ack", health.ack, name="ack"),
    path("tasks/", tasks.by_status, name="tasks"),
    path("tasks/new/", tasks.edit, name="new-task"),
    path("tasks/<id:task_id>/", include(on_a_task)),
]

on_an_agent = [
    path("", agents.terminal, name="agent"),
    path("pane/", agents.pane, name="pane"),
    path("info/", agents.info, name="agent-info"),
    path("wake-ups/", agents.wake_ups, name="wake-ups"),
    path("keys", agents.send_keys, name="send-keys"),
    path("sleep", agents.sleep, name="sleep"),
    path("wake", agents.wake, name="wake"),
    path("restart", agents.restart, name="restart"),
    path("end", agents.end, name="end"),
    path("release", agents.release, name="release"),
    path("promote", agents.promote, name="promote"),
    path("reminder/", health.reminder, name="reminder"),
    path("reminder/remove", health.remove_reminder, name="remove-reminder"),
]

urlpatterns = [
    path("", home.home, name="home"),
    path("sidebar/", home.sidebar, name="sidebar"),
    path("alerts/<id:alert_id>/dismiss", home.dismiss, name="dismiss"),
    path("new/", launch.solo, name="new"),
    path("new/team/", launch.team, name="new-team"),
    path("boards/<name:name>/", include(on_a_board)),
    path("agents/<id:agent_id>/", include(on_an_agent)),
    path("remotes/<name:server>/<name:project>/", remotes.board, name="remote-board"),
    path(
        "remotes/<name:server>/<name:project>/messages/<id:message_id>/",
        remotes.show_message,
        name="remote-message",
    ),
    path("threads/", threads.listing, name="threads"),
    path("threads/archived/", threads.listing, {"archived": True}, name="archived-threads"),
    path("threads/<id:thread_id>/", threads.messages, name="thread"),
    path("threads/<id:thread_id>/messages/<id:message_id>/", threads.show_message, name="thread-message"),
    path("threads/<id:thread_id>/archive", threads.archive, name="archive"),
    path("threads/<id:thread_id>/unarchive", threads.unarchive, name="unarchive"),
    path("settings/", health.master_switch, name="settings"),
    path("settings/browser/", home.browser_settings, name="browser-settings"),
    path("login/", login.how_to_log_in, name="login"),
    path("login/<str:token>", login.use_link, name="login-link"),
    path("logout", login.log_out, name="logout"),
    # Ahead of the admin's own, which asks for a password that nobody has.
    path("admin/login/", login.how_to_log_in),
]
