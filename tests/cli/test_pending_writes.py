"""Which Idempotency-Key a write gets after an identical one was not confirmed."""

import socket
import time
from contextlib import suppress

import pytest

from coral_board import pending_writes
from coral_board.connection import Connection
from coral_board.errors import OutcomeUnknownError, Refused, Unreachable
from coral_board.pending_writes import call_once

POST = ("POST", "board/team/messages", {"content": "done"})
OTHER_POST = ("POST", "board/team/messages", {"content": "other"})
JOIN = ("POST", "board/team/subscribe", {"job_title": "Dev"})
LEAVE = ("DELETE", "board/team/subscribe", {})
LAUNCH = ("POST", "sessions/launch-team", {"board_name": "team"})
END_TEAM = ("DELETE", "sessions/live/team/team", {})
TIMEOUT = OutcomeUnknownError("Timed out.")


@pytest.fixture(autouse=True)
def _data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("CORAL_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setenv("CORAL_RETRY_SECONDS", "0")


def send_write(write, error=None, token="dev", while_in_flight=lambda: None, **options):
    """Return the key that `write` is sent with. The request ends with `error`, if there is one."""
    connection, keys = Connection("http://localhost:1", token), []

    def record_key(method, path, idempotency_key="unstored", **arguments):
        keys.append(idempotency_key)
        while_in_flight()
        if error:
            raise error

    connection.call = record_key
    with suppress(Refused, KeyboardInterrupt):
        call_once(connection, *write, print, **options)
    return keys[0]


@pytest.mark.parametrize(
    "options", [{"error": TIMEOUT}, {"error": KeyboardInterrupt()}, {"is_cancelled": lambda: True}]
)
def test_key_is_reused_until_write_is_confirmed(options):
    key = send_write(POST, **options)
    assert send_write(POST, token="qa") != key
    assert send_write(OTHER_POST) != key
    assert send_write(POST, Unreachable("unreachable", "Nothing listens.")) == key
    assert send_write(POST, Refused("too_many_writes", "Wait.")) == key
    assert send_write(POST) == key
    assert send_write(POST) != key


@pytest.mark.parametrize(("write", "later_write"), [(JOIN, LEAVE), (LAUNCH, END_TEAM)])
def test_key_of_update_is_discarded_by_later_write(write, later_write):
    key = send_write(write, TIMEOUT)
    assert send_write(write, TIMEOUT) == key
    send_write(later_write)
    assert send_write(write) != key


def test_only_confirmed_retry_is_reported(capsys):
    send_write(POST)
    send_write(POST, KeyboardInterrupt())
    assert not capsys.readouterr().out
    send_write(POST)
    assert "took effect once" in capsys.readouterr().out


def test_key_is_discarded_after_refusal():
    key = send_write(POST, TIMEOUT)
    send_write(POST, Refused("job_interrupted", "Check what it did."))
    assert send_write(POST) != key


def test_key_expires(tmp_path, time_machine):
    key = send_write(POST, TIMEOUT)
    send_write(OTHER_POST, TIMEOUT)
    time_machine.move_to(time.time() + 2 * pending_writes.KEY_LIFETIME_SECONDS)
    assert send_write(POST) != key
    assert not list((tmp_path / "data" / pending_writes.DIRECTORY_NAME).iterdir())


@pytest.mark.parametrize(("stall_seconds", "expected_key_count"), [(600, 2), (0, 1)])
def test_concurrent_identical_write_shares_key_only_with_stalled_one(
    monkeypatch, stall_seconds, expected_key_count
):
    monkeypatch.setattr(pending_writes, "STALL_SECONDS", stall_seconds)
    keys = set()
    keys.add(send_write(POST, while_in_flight=lambda: keys.add(send_write(POST))))
    assert len(keys) == expected_key_count


def test_write_is_sent_if_key_cannot_be_stored(tmp_path):
    (tmp_path / "data").touch()
    assert send_write(POST) == "unstored"


def test_outcome_is_unknown_only_for_write_that_was_sent():
    def get_error_code(method):
        with pytest.raises(Unreachable) as raised:
            connection.call(method, "board/team/messages", timeout=0.01)
        return raised.value.code

    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        connection = Connection(f"http://127.0.0.1:{listener.getsockname()[1]}")
        assert get_error_code("POST") == "unreachable"
        listener.listen()
        assert get_error_code("GET") == "unreachable"
        assert get_error_code("POST") == "outcome_unknown"


def test_key_of_invite_is_not_stored():
    assert send_write(("POST", "board/team/invites", {}), TIMEOUT) == "unstored"
