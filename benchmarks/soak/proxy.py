"""A loopback proxy that drops some replies after the server has acted."""

import random
import socket
import socketserver
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

DROPPED_SHARE = 0.02


class Relay(BaseHTTPRequestHandler):
    server: LossyProxy

    def relay(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        head = "".join(f"{name}: {value}\r\n" for name, value in self.headers.items() if name != "Connection")
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.target)) as server:
            server.sendall(f"{self.command} {self.path} HTTP/1.0\r\n{head}\r\n".encode() + body)
            reply = b"".join(iter(lambda: server.recv(65536), b""))
            if self.server.chance.random() < DROPPED_SHARE:
                self.server.dropped += 1
            else:
                self.wfile.write(reply)

    do_GET = do_POST = do_DELETE = relay


class LossyProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, target: int, seed: int) -> None:
        super().__init__(("127.0.0.1", 0), Relay)
        self.target, self.chance, self.dropped = target, random.Random(seed), 0
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()
