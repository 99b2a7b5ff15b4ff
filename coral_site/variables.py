"""Reading CORAL_* variables, so that a bad value names itself and the way out."""

import logging
import os
from collections.abc import Callable
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port
from environ import Env


def read[Value](name: str, parse: Callable[[str], Value], default: Any) -> Value:
    """An empty variable counts as unset. The value stays out of the error, as it may hold a password."""
    text = os.environ.get(name, "").strip()
    try:
        return parse(text) if text else default
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


def switch(text: str) -> bool:
    return Env.parse_value(text, bool)


def count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) < 65536):
        raise ValueError("Give a whole number from 1 to 65535.")
    return int(text)


def log_level(text: str) -> str:
    if text.upper() not in logging.getLevelNamesMapping():
        raise ValueError("Give DEBUG, INFO, WARNING or ERROR.")
    return text.upper()


def networks(text: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(item, strict=False) for item in _items(text)]


def hosts(text: str) -> list[str]:
    """People also write a host with its port, or as a URL."""
    return [split_domain_port(item.split("//")[-1].rstrip("/"))[0] or item for item in _items(text)]


def origin(text: str) -> str:
    parts = urlsplit(text.lower())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path.strip("/"):
        raise ValueError("Write it like https://coral.example.com, with no path.")
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def database(text: str) -> dict[str, Any]:
    if urlsplit(text).scheme not in ("postgres", "postgresql"):
        raise ValueError("Write it like postgres://USER:PASSWORD@HOST/NAME, or unset it to use SQLite.")
    _need("psycopg")
    return Env.db_url_config(text)


def redis_url(text: str) -> str:
    if urlsplit(text).scheme not in ("redis", "rediss", "unix"):
        raise ValueError("Write it like redis://HOST:6379/0, rediss://… or unix:///PATH.")
    _need("redis")
    return text


def as_celery_spells_it(url: str) -> str:
    if url.startswith("unix:"):
        return url.replace("unix:", "redis+socket:", 1).replace("?db=", "?virtual_host=")
    if url.startswith("rediss:") and "ssl_cert_reqs=" not in url:
        # Celery would otherwise accept any certificate.
        return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"
    return url


def _items(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _need(module: str) -> None:
    if not find_spec(module):
        raise ValueError(f"It needs {module}. In Coral's checkout, run: pip install -e '.[scale]'")
