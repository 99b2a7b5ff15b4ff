"""A receiver of the test's own, on loopback."""

import json
import signal
import socket
import threading
from contextlib import suppress
from http.client import HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from standardwebhooks import Webhook

from boards.webhooks import guard, transport
from tests.support.api import board_path
from tests.support.waiting import until


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append((self.path, dict(self.headers), body))
        with suppress(OSError):
            if self.path == "/slow":
                self.server.closing.wait()
            while self.path == "/drip" and not self.server.closing.wait(0.02):
                self.wfile.write(b"x")
            self.send_response(self.server.status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    request_queue_size = socket.SOMAXCONN

    def got(self, wanted):
        return [json.loads(body)["message"]["content"] for path, _, body in self.requests if path == wanted]


@pytest.fixture
def receiver():
    with Receiver(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.closing = [], 200, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()


def test_the_transport_goes_to_the_checked_address_and_follows_no_redirect(receiver):
    receiver.status = 307
    target = guard.parse(f"http://me:p%40ss@hooks.example:{receiver.server_port}/in?a=1")
    assert transport.post(target, "127.0.0.1", {}, b"{}") == 307
    [(path, headers, _)] = receiver.requests
    assert (path, headers["Host"]) == ("/in?a=1", f"hooks.example:{receiver.server_port}")
    assert headers["authorization"] == "Basic bWU6cEBzcw=="


def test_a_receiver_that_answers_a_byte_at_a_time_is_cut_off(receiver, monkeypatch):
    monkeypatch.setattr(transport, "SECONDS", 0.3)
    with pytest.raises((HTTPException, OSError)):
        transport.post(guard.parse(f"{receiver.url}/drip"), "127.0.0.1", {}, b"{}")


def test_slow_receivers_delay_nobody_and_do_not_hold_up_a_stop(coral, receiver):
    for number in range(13):
        url = f"{receiver.url}/{'slow' if number < 12 else 'fast'}"
        coral.api.post(
            board_path("team", "subscribe"), session_id=f"a{number}", job_title="Dev", webhook_url=url
        )
    coral.post("one")
    until(lambda: len(receiver.got("/slow")) == 12)
    coral.post("two")
    until(lambda: receiver.got("/fast") == ["one", "two"])
    assert coral.stop() == 0
    assert receiver.got("/slow") == ["one"] * 12


@pytest.mark.also_scaled
def test_a_delivery_is_retried_across_a_crash(coral, receiver):
    joined = coral.cli("dev", "join", "team", "--as", "Dev", "--webhook", f"{receiver.url}/in")
    receiver.status = 500
    coral.post("hello")
    until(lambda: receiver.requests)
    coral.stop(signal.SIGKILL)
    receiver.status = 200
    receiver.requests.clear()
    coral.start()
    _, headers, body = until(lambda: receiver.requests, 60)[0]
    assert Webhook(joined.stderr.split()[-1]).verify(body, headers)["message"]["content"] == "hello"
