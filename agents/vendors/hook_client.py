"""A CLI's hook command: posts the payload on stdin to Coral, and prints Coral's reply.

It runs around every tool call, as `python -IS hook_client.py ENDPOINT_FILE`. It speaks HTTP over the built-in
socket module because importing `http.client`, or even `socket`, would take longer than all the rest.

Each agent runs a copy in its own directory. Agents launched by Coral 0.1.0 run this file, so its path, its
argument and the format of ENDPOINT_FILE must not change.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import sys
import time

# How much of the end of the receipt file is sent, which is about ten receipts.
RECEIPT_BYTES = 200


def run_hook(endpoint_file: str) -> None:
    """Post the payload and print the reply. The receipt of a printed reply is sent with later hook calls.

    Only this process can know whether a reply arrived before the timeout.
    """
    try:
        receipt_file = posix.open(
            f"{endpoint_file}.receipts", posix.O_RDWR | posix.O_APPEND | posix.O_CREAT, 0o600
        )
    except OSError:
        sys.stdout.buffer.write(post(endpoint_file, b"")[0])
        return
    receipts = posix.pread(
        receipt_file, RECEIPT_BYTES, max(0, posix.fstat(receipt_file).st_size - RECEIPT_BYTES)
    )
    body, receipt = post(endpoint_file, b"Coral-Receipts: %b\r\n" % b" ".join(receipts.split()))
    _signal.alarm(0)
    sys.stdout.buffer.write(body)
    sys.stdout.buffer.flush()
    if receipt:
        posix.write(receipt_file, receipt + b"\n")


def post(endpoint_file: str, extra_headers: bytes) -> tuple[bytes, bytes]:
    """Return the body of the reply and its Coral-Receipt header. Both are empty if the request failed."""
    with open(endpoint_file, "rb") as file:  # noqa: PTH123
        address, head = file.read().split(b"\n", 1)
    host, port, timeout = address.split()
    # One deadline for everything: a timeout on the socket would start again with each byte.
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
    _signal.alarm(int(timeout))
    # A request can wait unseen for a server that is starting, which must know how long we still listen.
    head += b"%bCoral-Began: %d\r\n" % (extra_headers, time.time() * 1000)
    payload = sys.stdin.buffer.read()

    connection = _socket.socket(_socket.AF_INET6 if b":" in host else _socket.AF_INET)
    connection.connect((host, int(port)))
    connection.sendall(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(payload), payload))
    # In HTTP/1.0 a reply is never chunked, and it ends when the server hangs up.
    response = b"".join(iter(lambda: connection.recv(65536), b""))
    headers, body = response.split(b"\r\n\r\n", 1)
    whole = body.startswith(b"{") and body.rstrip().endswith(b"}")
    receipt = headers.lower().partition(b"\r\ncoral-receipt: ")[2].partition(b"\r\n")[0]
    return (body, receipt) if whole and headers.split()[1:2] == [b"200"] else (b"", b"")


if __name__ == "__main__":
    try:
        run_hook(sys.argv[1])
    except OSError, ValueError:
        sys.exit(0)  # An agent works on, undisturbed, while the server is away.
