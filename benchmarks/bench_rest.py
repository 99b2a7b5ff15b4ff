"""Requests a second from 16 clients, each a member of one board."""

from collections.abc import Iterator

from benchmarks.load import request, requests_a_second
from benchmarks.ratio import Ratio
from benchmarks.servers import PEER, SAMPLE, Ours, Peer, running

CLIENTS = 16
SIZES = {"an empty board": 0, "100,000 messages": 100_000}


def rates(server: Ours | Peer) -> dict[str, float]:
    found = {}
    for label, size in SIZES.items():
        board = f"board/size{size}/messages"
        members = {
            name: server.join(name, f"size{size}") for name in (f"m{size}-{n}" for n in range(CLIENTS))
        }
        server.fill(f"size{size}", size)
        # Posting comes last, as it changes the size. On the large board every read gives a full page.
        works = {
            "check": ("GET", board + "/check?session_id={}"),
            "read": ("GET", board + "?session_id={}"),
            "list": ("GET", board + "/all"),
            "post": ("POST", board),
        }
        for work, (method, path) in works.items():
            clients = [
                request(
                    method,
                    path.format(name),
                    headers,
                    {"session_id": name, "content": SAMPLE} if work == "post" else None,
                )
                for name, headers in members.items()
            ]
            requests_a_second(server.port, clients, seconds=0.3)
            found[f"{work}, {label}"] = requests_a_second(server.port, clients)
    return found


def measure() -> Iterator[Ratio]:
    with running(Peer()) as peer:
        theirs = rates(peer)
    with running(Ours()) as coral:
        ours = rates(coral)
    for work, rate in ours.items():
        yield Ratio(work, rate, PEER, theirs[work], "requests/s")
