import signal
import socket
import sqlite3
import time
from contextlib import closing

import pytest
import requests

from core.queues import SCHEDULE
from tests.support.waiting import until


@pytest.mark.unforked
def test_a_fresh_server_migrates_serves_and_stops_cleanly_with_a_long_poll_open(make_coral):
    # As a script's background job would be started.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        coral = make_coral(migrated=False).start()
    finally:
        signal.signal(signal.SIGINT, handler)
    assert len(coral.api.get("sessions/presets")) == 8
    coral.api.post("board/team/subscribe", session_id="one", job_title="One")
    coral.api.post("board/team/wait", session_id="one")
    with socket.create_connection(("127.0.0.1", coral.port)) as poll:
        poll.sendall(
            b"GET /api/board/team/wait?session_id=one&hold_seconds=60 HTTP/1.1\r\nHost: localhost\r\n"
            b"Authorization: Bearer %b\r\n\r\n" % coral.key.encode()
        )
        coral.api.get("board/projects")
        assert coral.stop(signal.SIGINT) == 0
    assert len(coral.log.splitlines()) == 2


def test_beat_keeps_its_schedule_in_the_database_and_nothing_in_the_working_folder(coral):
    with closing(sqlite3.connect(coral.data / "coral.sqlite3")) as database:
        jobs = {name for (name,) in database.execute("SELECT name FROM django_celery_beat_periodictask")}
    assert jobs == SCHEDULE.keys()
    assert {path.name for path in coral.folder.iterdir()} == {"data", "lab", "server.log"}


@pytest.mark.unforked
def test_no_code_is_imported_from_the_working_folder(make_coral):
    coral = make_coral()
    for library in ("daphne", "markdown_it", "drf_spectacular", "whitenoise"):
        (coral.folder / f"{library}.py").write_text("raise SystemExit('imported from the working folder')")
    assert coral.start().api.get("board/projects") == []


def test_a_second_server_on_the_folder_or_the_port_says_so(coral, make_coral):
    assert coral.url in coral.coral("serve", "--port", 0, expect=1).stderr
    assert "--port" in make_coral().coral("serve", "--port", coral.port, expect=1).stderr


def test_the_key_is_printed_alone_and_can_be_rotated(coral):
    assert coral.coral("token").stdout == f"{coral.key}\n"
    fresh = coral.coral("token", "--rotate").stdout.strip()
    coral.api.get("board/projects", expect=401)
    assert coral.api_with(fresh).get("board/projects") == []


def test_a_login_link_works_once(coral):
    link = coral.coral("open", "--print").stdout.strip()
    for status in (200, 401):
        browser = requests.Session()
        browser.trust_env = False
        browser.get(link)
        assert browser.get(f"{coral.url}/api/board/projects").status_code == status


def test_a_hook_that_gave_up_on_a_frozen_server_loses_no_mail(coral):
    (dev,) = coral.launch("Dev")
    coral.api.post("board/team/pause")
    coral.post("@Dev precious")
    dev.prompt("go [[run coral-board check]] [[sleep 2]]")
    until(lambda: coral.lab.model_calls("paused"))
    coral.api.post("board/team/resume")
    coral.process.send_signal(signal.SIGSTOP)
    dev.shows("idle ·")
    coral.process.send_signal(signal.SIGCONT)

    # A later hook, which would confirm a hand-over that was wrongly taken for sent.
    coral.api_of(dev.session_id).post("hooks", hook_event_name="PreToolUse")
    dev.prompt("anything new?")
    until(lambda: coral.lab.model_calls("@Dev precious"), explain=dev.explain)


def test_a_chunked_body_is_read_and_a_huge_one_is_refused(coral):
    def send(chunks):
        return coral.api.send("POST", "/api/board/team/subscribe", "", iter(chunks), coral.api.headers)

    assert send([b'{"session_id": "one", ', b'"job_title": "One"}']).status_code == 200
    assert send([b" " * 2**20] * 20).json()["code"] == "request_too_large"


def test_a_hand_over_counts_only_if_its_hook_had_time_left_to_take_it(coral):
    (dev,) = coral.launch("Dev")
    dev.type("a draft, which holds the wake-up")
    coral.post("@Dev precious")
    api = coral.api_of(dev.session_id)

    def take_mail_by_a_hook_that_began(seconds_ago):
        began = {"Coral-Began": str(int((time.time() - seconds_ago) * 1000))}
        reply = api.post("hooks", headers=began, hook_event_name="UserPromptSubmit", prompt="go")
        assert "precious" in str(reply)
        api.post("hooks", hook_event_name="PreToolUse")

    take_mail_by_a_hook_that_began(seconds_ago=2.9)
    take_mail_by_a_hook_that_began(seconds_ago=2.9)
    assert api.get("board/team/messages/check")["total"] == 1
