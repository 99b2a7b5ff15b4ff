"""Celery's worker and beat, as threads of this process."""

import asyncio
import signal
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click
from celery.beat import EmbeddedService
from celery.concurrency.thread import TaskPool
from celery.signals import task_prerun
from celery.worker import state
from django.db import DatabaseError, close_old_connections
from kombu.exceptions import OperationalError as BrokerDown

from agents.models import Agent
from boards import errands
from boards.models import RemoteSubscription, Webhook
from boards.remotes.actions.guests import excuse_silence
from boards.remotes.jobs import follow_remote_boards
from coral_site.celery import app, own_queue
from core import heartbeat, live
from core.database_file import monitor
from core.queues import GENERAL, NETWORK, TERMINAL, TERMINAL_CALLS
from teams.restoring import note_shutdown, restore

THREADS = {TERMINAL: 12, TERMINAL_CALLS: 8, GENERAL: 3, NETWORK: 8}


class Pool(TaskPool):
    def on_apply(self, *args: Any, **kwargs: Any) -> Any:
        if not monitor.is_intact():
            return None
        # A job that arrives while we stop is dropped. The database still holds its work.
        with suppress(RuntimeError):
            return super().on_apply(*args, **kwargs)


class Background:
    def __init__(self) -> None:
        self.workers: list[Any] = []
        self.threads: list[threading.Thread] = []
        self.beat: Any = None
        self.is_alone = False
        self.holds_agents = False
        self.stopping = threading.Event()

    def start_alone(self) -> None:
        """As the only process on this database, so whoever held a lease has ended."""
        self.is_alone = True
        for model in (Agent, RemoteSubscription, Webhook):
            model.objects.exclude(lease_until=None).update(lease_until=None)
        self.start_workers()
        self.start_beat()

    def start_workers(self, queues: Sequence[str] = tuple(THREADS)) -> None:
        # As before a request: a connection is kept unless it has failed.
        task_prerun.connect(close_old_connections)
        self.holds_agents = TERMINAL in queues
        if self.holds_agents:
            restore()
        for queue in queues:
            self._start_worker(queue)
        if self.holds_agents:
            heartbeat.mark_terminal_worker()
            threading.Thread(target=self._pulse, name="pulse", daemon=True).start()
        follow_remote_boards.delay()

    def _start_worker(self, queue: str) -> None:
        started = threading.Event()
        worker = app.WorkController(
            hostname=f"{queue}@coral",
            pool_cls=Pool,
            concurrency=THREADS[queue],
            ready_callback=lambda _: started.set(),
            # Kombu has one event loop a process, which workers in threads cannot share.
            use_eventloop=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )

        def work() -> None:
            own_queue.set(queue)
            worker.start()

        self.threads.append(threading.Thread(target=work, name=f"worker-{queue}", daemon=True))
        self.threads[-1].start()
        started.wait()
        self.workers.append(worker)

    def _pulse(self) -> None:
        while not self.stopping.wait(heartbeat.PULSE_SECONDS):
            with suppress(BrokerDown):
                heartbeat.mark_terminal_worker.delay()

    def start_beat(self) -> None:
        excuse_silence()
        # The service itself pays no heed to the setting, and would keep a schedule in the working folder.
        self.beat = EmbeddedService(app, thread=True, scheduler_cls=app.conf.beat_scheduler)
        # Loaded here, where a failure stops the start, and not in a thread that would end unseen.
        self.beat.service.scheduler  # noqa: B018
        self.threads.append(self.beat)
        self.beat.start()
        heartbeat.mark_sweeps()

    def run_until_signalled(self) -> None:
        """For a process with no server. Its loop publishes live events, and ends if a thread has died."""

        async def watch() -> None:
            loop = asyncio.get_running_loop()
            live.publish_on(loop)
            for number in (signal.SIGINT, signal.SIGTERM):
                loop.add_signal_handler(number, self.stopping.set)
            while not self.stopping.is_set():
                if not all(thread.is_alive() for thread in self.threads):
                    raise click.ClickException("Celery has stopped. The log above says why.")
                await asyncio.sleep(0.5)

        # Not asyncio.run, which would close the loop under the jobs that are still finishing.
        try:
            asyncio.new_event_loop().run_until_complete(watch())
        finally:
            self.stop()

    def stop(self) -> None:
        """Take no new job, and let those that run finish: one may be between a paste and its Enter."""
        self.stopping.set()
        if self.beat:
            self.beat.service.stop(wait=False)
        state.should_stop = 0  # type: ignore[assignment]
        for worker in self.workers:
            worker.pool.executor.shutdown(wait=True, cancel_futures=True)
        if monitor.is_intact():
            self._save_state()
            monitor.merge_wal()
        if self.is_alone:
            heartbeat.forget()

    def _save_state(self) -> None:
        errands.release_all()
        if self.beat:
            # Otherwise the scheduler writes at exit, after the WAL was merged.
            self.beat.service.scheduler.sync()
        if self.holds_agents:
            with suppress(DatabaseError):
                note_shutdown()
