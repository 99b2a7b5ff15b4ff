"""Whether a hook's reply arrived is decided by the hook client, and not by the server's clock."""

import json
import subprocess
import sys
from datetime import timedelta

import pytest
from django.utils import timezone

from agents.vendors import hooks


@pytest.fixture
def dev(join):
    member = join("Dev")
    join("QA").post("@all hello")
    return member


def test_reply_that_the_client_printed_is_not_repeated_when_the_server_could_not_confirm_it(
    live_server, transactional_db, dev, tmp_path, monkeypatch, time_machine
):
    def run_client(event):
        payload = json.dumps({"hook_event_name": event, "prompt": "Go on"})
        command = [sys.executable, "-IS", hooks.CLIENT, endpoint]
        return subprocess.run(command, input=payload, capture_output=True, text=True, check=True).stdout

    # This WSGI server runs no `on_sent` callback, like an overloaded server that takes its reply for late.
    monkeypatch.setattr(hooks, "HOOK_TIMEOUT_SECONDS", 60)
    token = dev.api.headers["Authorization"].removeprefix("Bearer ")
    endpoint = hooks.write_endpoint(tmp_path, f"{live_server.url}/api/hooks", token)
    assert "hello" in run_client("UserPromptSubmit")
    run_client("Stop")
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    assert (dev.due(), dev.read()) == ([], [])
