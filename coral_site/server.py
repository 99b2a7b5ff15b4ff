"""`coral serve`: Daphne and, unless scaled out, the workers and beat. Import it once Django is loaded."""

import gc
import os
import signal
import threading
from collections.abc import Callable
from typing import Any, Self

import click
from daphne.server import twisted_loop
from django.conf import settings
from filelock import FileLock, Timeout

from agents import credentials
from boards.remotes.actions.guests import excuse_silence
from coral_board import home
from coral_site import setup
from coral_site.asgi import application, http_handler
from coral_site.http_server import HTTPServer
from coral_site.listening import Listening
from coral_site.workers import Background
from core import live
from core.database_file import monitor
from teams.restoring import adopt_agents


class CoralServer(HTTPServer):
    """Owns the data folder from `with` on. `run` serves until SIGINT or SIGTERM.

    Scaled out, any number may share a data folder. Hooks and commands use the one that came first.
    """

    def __init__(self, host: str, port: int, when_ready: Callable[[dict[str, str]], None]) -> None:
        self.listening = Listening(host.strip("[]"), port)
        super().__init__(application, self.listening.endpoints(), ready_callable=self._start_the_rest)
        settings.ALLOWED_HOSTS.extend(self.listening.host_names())
        self.when_ready = when_ready
        self.background = Background()
        self.lock = FileLock(settings.CORAL_DATA_DIR / "serve.lock")
        self.server_file = settings.CORAL_DATA_DIR / home.SERVER_FILE
        self.problem = ""

    def __enter__(self) -> Self:
        try:
            self.lock.acquire(blocking=False)
        except Timeout:
            if not settings.CORAL_REDIS_URL:
                url = home.read_json(self.server_file).get("url", "a port that it has yet to open")
                raise click.ClickException(
                    f"Coral is already serving {settings.CORAL_DATA_DIR}, at {url}."
                ) from None
        setup.migrate()
        setup.monitor_database_file()
        for kind in credentials.KEY_FILES:
            credentials.local_key(kind)
        return self

    def __exit__(self, *exception: object) -> None:
        http_handler.pool.shutdown()
        self.background.stop()
        self.lock.release()

    def run(self) -> None:
        # A script's background jobs start with SIGINT ignored, and Twisted would leave it so.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        super().run()
        if self.problem:
            raise click.ClickException(f"{self.problem} Choose another address with --port or --host.")

    def listen_error(self, failure: Any) -> None:
        self.problem = failure.getErrorMessage()
        self.stop()

    def _start_the_rest(self) -> None:
        """The port is open, and requests queue on it until this returns."""
        urls = self.listening.urls(self.listening_addresses)
        if self.lock.is_locked:
            process = {"port": self.listening_addresses[0][1], "pid": os.getpid()}
            home.write_json(self.server_file, {**urls, **process, "database_identity": monitor.identity})
            adopt_agents()
        live.publish_on(twisted_loop)
        excuse_silence()
        if not settings.CORAL_REDIS_URL:
            self.background.start_alone()
        # What has been imported never becomes garbage, and need not be walked at each collection.
        gc.freeze()
        threading.Thread(target=self.when_ready, args=[urls], daemon=True).start()
