"""The PostgreSQL that scripts/with-services runs, and Redis servers that a test may kill."""

import os
import subprocess
import uuid

import psycopg
import redis

from tests.support.waiting import until

# The folder of their sockets. Without it, the tests run on SQLite with no Redis.
SERVICES = os.environ.get("TEST_SERVICES", "")


def database_url(name):
    return f"postgres://coral@/{name}?host={SERVICES}"


def create_database(template="template1"):
    assert SERVICES, "This test needs PostgreSQL: run it through scripts/with-services."
    name = f"coral_{uuid.uuid4().hex}"
    _administer(f"CREATE DATABASE {name} TEMPLATE {template}")
    return name


def drop_database(name):
    _administer(f"DROP DATABASE {name} WITH (FORCE)")


def cut_connections(name):
    """As a restart of PostgreSQL does."""
    _administer(f"SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE datname = '{name}'")


def _administer(statement):
    with psycopg.connect(database_url("postgres"), autocommit=True) as connection:
        connection.execute(statement)


class RedisServer:
    """It stores nothing, so each start is empty."""

    def __init__(self, socket):
        self.socket, self.url, self.process = socket, f"unix://{socket}", None

    def start(self):
        command = ["redis-server", "--port", "0", "--unixsocket", self.socket, "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.socket.parent, stdout=subprocess.DEVNULL)
        until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            with redis.Redis.from_url(self.url) as client:
                return client.ping()
        except redis.ConnectionError:
            return False
