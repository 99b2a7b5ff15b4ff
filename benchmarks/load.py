"""A load generator that leaves the cores to the server: keep-alive HTTP on bare asyncio streams."""

import asyncio
import json
import re
import time
from collections.abc import Mapping, Sequence


def request(method: str, path: str, headers: Mapping[str, str], body: object = None) -> bytes:
    content = b"" if body is None else json.dumps(body).encode()
    fields = {
        "Host": "localhost",
        "Content-Type": "application/json",
        "Content-Length": len(content),
        **headers,
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    return f"{method} /api/{path} HTTP/1.1\r\n{lines}\r\n".encode() + content


def requests_a_second(port: int, clients: Sequence[bytes], seconds: float = 2) -> float:
    """Each client sends its request again and again. Any reply but 200 is an error."""

    async def client(message: bytes, deadline: float) -> int:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        count = 0
        while time.monotonic() < deadline:
            writer.write(message)
            head = await reader.readuntil(b"\r\n\r\n")
            length = re.findall(rb"(?i)content-length: (\d+)", head)[0]
            body = await reader.readexactly(int(length))
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(head + body)
            count += 1
        writer.close()
        return count

    async def run() -> float:
        began = time.monotonic()
        counts = await asyncio.gather(*(client(message, began + seconds) for message in clients))
        return sum(counts) / (time.monotonic() - began)

    return asyncio.run(run())
