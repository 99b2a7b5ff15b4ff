"""Where `coral serve` listens, and by what address others reach it."""

import socket
import ssl
from dataclasses import dataclass

import click
import psutil
from django.conf import settings
from twisted.internet.endpoints import quoteStringArgument as quoted

LOOPBACK_OF = {
    "127.0.0.1": "127.0.0.1",
    "localhost": "127.0.0.1",
    "0.0.0.0": "127.0.0.1",
    "::1": "::1",
    "::": "::1",
}
EVERY_ADDRESS = ("0.0.0.0", "::")


@dataclass(frozen=True)
class Listening:
    host: str
    port: int

    def endpoints(self) -> list[str]:
        """The last is always plain HTTP that loopback reaches, which is all that hooks can speak."""
        if settings.CORAL_TLS_CERT:
            local_port = settings.CORAL_LOCAL_PORT or (self.port and self.port % 65535 + 1)
            return [_tls_endpoint(self.host, self.port), _endpoint("127.0.0.1", local_port)]
        if self.host in LOOPBACK_OF:
            return [_endpoint(self.host, self.port)]
        return [
            _endpoint(self.host, self.port),
            _endpoint("127.0.0.1", settings.CORAL_LOCAL_PORT or self.port),
        ]

    def host_names(self) -> list[str]:
        """What this machine is called. No other site can make a browser send these as its Host."""
        if self.host not in EVERY_ADDRESS:
            return [_bracketed(self.host)]
        addresses = [
            _bracketed(address.address.partition("%")[0])
            for interface in psutil.net_if_addrs().values()
            for address in interface
            if address.family in (socket.AF_INET, socket.AF_INET6)
        ]
        return [name := socket.gethostname(), f"{name}.local", *addresses]

    def urls(self, bound: list[tuple[str, int]]) -> dict[str, str]:
        """`url` is for this machine. `public_url` is for others, if they can reach us."""
        host, port = bound[-1]
        urls = {"url": f"http://{_bracketed(LOOPBACK_OF[host])}:{port}"}
        if settings.CORAL_PUBLIC_URL:
            urls["public_url"] = settings.CORAL_PUBLIC_URL
        elif settings.CORAL_TLS_CERT or self.host not in ("127.0.0.1", "localhost", "::1"):
            scheme = "https" if settings.CORAL_TLS_CERT else "http"
            urls["public_url"] = f"{scheme}://{self.host_names()[0]}:{bound[0][1]}"
        return urls


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _endpoint(host: str, port: int, kind: str = "tcp") -> str:
    return f"{kind}:port={port}:interface={quoted(host)}:backlog=1024"


def _tls_endpoint(host: str, port: int) -> str:
    cert, key = settings.CORAL_TLS_CERT, settings.CORAL_TLS_KEY or settings.CORAL_TLS_CERT
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
    except OSError as error:
        raise click.ClickException(
            f"Cannot use the certificate {cert} with the key {key}: {error.strerror}. "
            "Both must be PEM files that match, and the key must have no password."
        ) from None
    # Twisted takes only the first certificate from `certKey`.
    files = f"certKey={quoted(cert)}:extraCertChain={quoted(cert)}:privateKey={quoted(key)}"
    return f"{_endpoint(host, port, 'ssl')}:{files}"
