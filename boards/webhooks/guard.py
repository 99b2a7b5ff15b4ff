"""Where a webhook may go. Anyone on a board can set one, so it must not be a way into this network."""

import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from urllib3.util import Url, parse_url

from core.errors import Invalid

type Address = IPv4Address | IPv6Address
# IPv6 addresses that a gateway turns into the IPv4 address in their last four bytes.
CARRY_IPV4 = [ip_network("::ffff:0:0/96"), ip_network("64:ff9b::/96")]


def parse(url: str) -> Url:
    with suppress(ValueError):
        target = parse_url(url)
        if target.scheme in ("http", "https") and target.host and url.isprintable() and " " not in url:
            return target
    raise Invalid("invalid", "webhook_url: Write it like https://example.com/hook.")


def host_of(target: Url) -> str:
    return (target.host or "").strip("[]")


def check_as_written(url: str, set_locally: bool) -> None:
    """Refuse at once what needs no look-up to be refused."""
    host = host_of(parse(url))
    with suppress(ValueError):
        _check(ip_address("127.0.0.1" if host == "localhost" else host), set_locally)


def addresses_for(target: Url, set_locally: bool) -> list[str]:
    """Connect to these and not to the name, which might resolve differently a moment later."""
    addresses = resolve(host_of(target))
    for address in addresses:
        _check(ip_address(address), set_locally)
    return addresses


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _check(address: Address, set_locally: bool) -> None:
    if any(address in network for network in CARRY_IPV4):
        address = IPv4Address(address.packed[-4:])
    if (
        _is_public(address)
        or (address.is_loopback and set_locally)
        or any(address in network for network in settings.CORAL_WEBHOOK_NETWORKS)
    ):
        return
    raise Invalid(
        "webhook_not_allowed",
        f"webhook_url: {address} is not public. The operator can allow it in CORAL_WEBHOOK_NETWORKS.",
    )


def _is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address) and (address.sixtofour or address.is_site_local):
        return False
    return address.is_global and not (address.is_multicast or address.is_reserved)
