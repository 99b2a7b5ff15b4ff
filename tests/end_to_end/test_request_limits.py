"""A real server refuses an oversized request without reading it."""

import json
import socket
from contextlib import suppress
from http.client import HTTPResponse

import psutil
import requests
from django.conf import settings

MEBIBYTE = b" " * 2**20
BODY_MEBIBYTES = 500
# The limit of 16 MiB, and the kernel's socket buffers.
MAX_ACCEPTED_MEBIBYTES = 64


def send_headers(coral, request_line, *headers):
    connection = socket.create_connection(("127.0.0.1", coral.port), timeout=30)
    connection.sendall(
        "\r\n".join([request_line, f"Host: localhost:{coral.port}", *headers, "", ""]).encode()
    )
    return connection


def send_until_disconnected(connection, chunk):
    """Return how many copies of `chunk` were accepted."""
    sent_count = 0
    with suppress(ConnectionError):
        while sent_count < BODY_MEBIBYTES:
            connection.sendall(chunk)
            sent_count += 1
    return sent_count


def read_error(connection):
    with HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)["code"]


def check_declared_length_is_refused(coral):
    length = f"Content-Length: {BODY_MEBIBYTES * 2**20}"
    with send_headers(coral, "POST /api/hooks HTTP/1.1", length, "Expect: 100-continue") as connection:
        assert connection.recv(12, socket.MSG_PEEK) == b"HTTP/1.1 413"
        assert read_error(connection) == (413, "request_too_large")
        assert send_until_disconnected(connection, MEBIBYTE) < MAX_ACCEPTED_MEBIBYTES


def check_chunked_body_is_cut_off(coral):
    with send_headers(coral, "POST /api/hooks HTTP/1.1", "Transfer-Encoding: chunked") as connection:
        assert send_until_disconnected(connection, b"100000\r\n%b\r\n" % MEBIBYTE) < MAX_ACCEPTED_MEBIBYTES
        assert read_error(connection) == (413, "request_too_large")


def check_websocket_frame_is_cut_off(coral):
    with requests.Session() as browser:
        browser.trust_env = False
        browser.get(coral.login_link)
    with send_headers(
        coral,
        "GET /live HTTP/1.1",
        "Upgrade: websocket",
        "Connection: Upgrade",
        "Sec-WebSocket-Version: 13",
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==",
        f"Origin: http://localhost:{coral.port}",
        f"Cookie: {'; '.join(f'{name}={value}' for name, value in browser.cookies.items())}",
    ) as connection:
        assert connection.recv(4096).startswith(b"HTTP/1.1 101")
        connection.sendall(b"\x82\xff" + (BODY_MEBIBYTES * 2**20).to_bytes(8) + bytes(4))
        assert send_until_disconnected(connection, MEBIBYTE) < MAX_ACCEPTED_MEBIBYTES


def check_form_body_is_not_parsed(coral):
    """Parsing this body would take about 20 times its size."""
    body = b"&".join(b"%x=" % index for index in range(1_000_000))
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    process = psutil.Process(coral.process.pid)
    initial_bytes = process.memory_info().rss
    assert coral.api.send("POST", "/api/hooks", "", body, headers).status_code == 401
    assert process.memory_info().rss - initial_bytes < 8 * len(body)


def test_oversized_requests_are_refused_unread_and_one_at_the_limit_is_accepted(coral):
    check_declared_length_is_refused(coral)
    check_chunked_body_is_cut_off(coral)
    check_websocket_frame_is_cut_off(coral)
    check_form_body_is_not_parsed(coral)

    body = b'{"session_id": "one", "job_title": "One"}'.ljust(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    for padding, expected_status in ((b"", 200), (b"", 200), (b" ", 413)):
        response = coral.api.send("POST", "/api/board/team/subscribe", "", body + padding, coral.api.headers)
        assert response.status_code == expected_status
