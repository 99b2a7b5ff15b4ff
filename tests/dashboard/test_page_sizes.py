import re
import tracemalloc

import pytest
from django.urls import reverse as reverse_admin

from boards import actions, log
from boards.models import Board, Message, ReadMark
from core.limits import BODY_BYTES
from core.routing import reverse
from dashboard import feed
from tasks.models import Task, TaskEvent
from threads.models import Repository, Thread

ROW_COUNT = 45
BODY = "<" * (BODY_BYTES - 100) + " end"
MAX_PAGE_BYTES = 1_200_000


def get_page(client, url):
    """Assert that the response is bounded, and that the view did not load every body."""
    client.get(url)
    tracemalloc.start()
    try:
        response = client.get(url)
        peak_bytes = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert response.status_code == 200, url
    assert len(response.content) < MAX_PAGE_BYTES, url
    assert peak_bytes < 8 * len(response.content) + 2 * 2**20, url
    return response.text


def collect_message_urls(client, feed_url):
    """Follow `data-previous` as the page's script does. Return the link to each whole message."""
    urls, query = [], {}
    while True:
        page = client.get(feed_url, query).text
        urls += re.findall(r'href="([^"]+)">Show the whole message', page)
        if not (previous_id := int(re.search(r'data-previous="(\d+)"', page)[1])):
            return urls
        query = {"upto": previous_id}


def test_board_pages_with_large_messages_are_bounded(console, join):
    dev, qa = join("Dev").subscription, join("QA")
    for _ in range(ROW_COUNT):
        message = actions.post(dev.board, dev, "@Operator @QA hello").message
        ReadMark.objects.create(agent=qa.agent, message=message)
    Message.objects.update(content=BODY)
    admin_urls = [
        reverse_admin(f"admin:boards_{name}_changelist") for name in ("message", "mention", "readmark")
    ]
    for url in (reverse("board", "team"), reverse("home"), reverse("sidebar"), *admin_urls):
        get_page(console, url)
    urls = collect_message_urls(console, reverse("board", "team"))
    assert len(set(urls)) == ROW_COUNT
    assert "&lt; end" in console.get(urls[0]).text
    assert "&lt; end" in console.get(reverse_admin("admin:boards_message_change", args=[message.pk])).text


def test_thread_pages_with_large_messages_are_bounded(console):
    thread = Thread.objects.create(repository=Repository.objects.create(path="/work"), subject="Large")
    for _ in range(ROW_COUNT):
        log.append(thread, job_title="Dev", subject="Headline", content=BODY)
    get_page(console, reverse("thread", thread.pk))
    get_page(console, reverse_admin("admin:threads_thread_change", args=[thread.pk]))
    urls = collect_message_urls(console, reverse("thread", thread.pk))
    assert len(set(urls)) == ROW_COUNT
    assert "&lt; end" in console.get(urls[0]).text
    assert console.get(reverse("thread-message", thread.pk, 10**9)).status_code == 404


@pytest.mark.parametrize("remote_limit", [feed.PAGE + 1, 4])
def test_every_remote_message_is_reachable_when_pages_are_shortened(console, monkeypatch, remote_limit):
    def get_messages(server, project, limit, before_id=ROW_COUNT + 1):
        limit = min(limit, remote_limit)
        fields = {"content": BODY, "job_title": "Dev", "reply_to": None, "created_at": Message().created_at}
        return {"messages": [{"id": pk, **fields} for pk in range(1, before_id)[-limit:]], "limit": limit}

    monkeypatch.setattr("boards.remotes.proxy.messages", get_messages)
    monkeypatch.setattr("boards.remotes.proxy.subscribers", lambda server, project: [])
    get_page(console, reverse("remote-board", "server", "project"))
    urls = collect_message_urls(console, reverse("remote-board", "server", "project"))
    assert len(set(urls)) == ROW_COUNT
    assert "&lt; end" in console.get(urls[0]).text


def test_task_pages_with_large_bodies_and_notes_are_bounded(console, join):
    join("Dev")
    board = Board.objects.get()
    task = Task.objects.create(board=board, title="Small")
    blockers = Task.objects.bulk_create(Task(board=board, title="Large", body=BODY) for _ in range(ROW_COUNT))
    task.blocked_by.set(blockers)
    TaskEvent.objects.bulk_create(TaskEvent(task=task, kind="gave_back", note=BODY) for _ in range(ROW_COUNT))
    for url in (
        reverse("tasks", "team"),
        reverse("edit-task", "team", task.pk),
        reverse_admin("admin:tasks_task_changelist"),
        reverse_admin("admin:tasks_task_change", args=[task.pk]),
        reverse_admin("admin:tasks_taskevent_changelist"),
    ):
        get_page(console, url)
    page = get_page(console, reverse("task", "team", task.pk))
    assert "&lt; end" in console.get(re.search(r'href="([^"]+)">Show the whole note', page)[1]).text
