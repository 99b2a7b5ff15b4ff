import subprocess
import sys
import time
from types import SimpleNamespace

import pytest
from django.conf import settings
from django.db import connection
from django.utils import timezone
from django_celery_beat.models import PeriodicTask

from boards.errands import LEASE, unclaimed
from boards.models import Webhook
from boards.webhooks.queries import due_deliveries
from coral_site.celery import app
from core import heartbeat, sweeps
from core.locks import try_lock
from core.queues import SCHEDULE
from core.scheduler import Scheduler
from tests.support.services import SERVICES, database_url
from tests.support.waiting import until

SWEEP = "core.heartbeat.mark_sweeps"
HOLD_LOCK = f"""
from coral_site import setup
setup.load_django()
from core.locks import try_lock
with try_lock("sweep.{SWEEP}") as is_acquired:
    print(is_acquired, flush=True)
    input()
"""


@pytest.fixture
def monotonic_clock(monkeypatch):
    clock = SimpleNamespace(seconds=time.monotonic())
    for module in ("core.sweeps", "core.scheduler"):
        monkeypatch.setattr(f"{module}.time", SimpleNamespace(monotonic=lambda: clock.seconds))
    monkeypatch.setattr(sweeps, "_attempted_at", {})
    return clock


def test_running_sweep_is_skipped_and_reported_when_stalled(db, monotonic_clock):
    with try_lock(f"sweep.{SWEEP}"):
        for _ in range(sweeps.STALL_SECONDS // 5):
            assert not heartbeat.get_stalled_sweep()
            sweeps.run_sweeps(SWEEP, interval_seconds=5)
            monotonic_clock.seconds += 5
    assert not heartbeat.sweeps_are_running()
    assert heartbeat.get_stalled_sweep() == SWEEP
    sweeps.run_sweeps(SWEEP, interval_seconds=5)
    assert heartbeat.sweeps_are_running()


def test_sweep_is_skipped_until_other_process_that_runs_it_is_killed(db):
    environ = {"CORAL_DATA_DIR": str(settings.CORAL_DATA_DIR)}
    if SERVICES:
        environ["CORAL_DATABASE_URL"] = database_url(connection.settings_dict["NAME"])
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD_LOCK], env=environ, **pipes) as process:
        assert process.stdout.readline() == b"True\n"
        sweeps.run_sweeps(SWEEP)
        assert not heartbeat.sweeps_are_running()
        process.kill()
    until(lambda: sweeps.run_sweeps(SWEEP) or heartbeat.sweeps_are_running())


def test_backlog_of_jobs_runs_sweep_once(db, monotonic_clock):
    sweeps.run_sweeps(SWEEP, interval_seconds=5)
    heartbeat.forget()
    sweeps.run_sweeps(SWEEP, interval_seconds=5)
    assert not heartbeat.sweeps_are_running()


def test_beat_sends_each_job_within_its_interval_after_clock_is_set_back(
    transactional_db, monotonic_clock, time_machine, monkeypatch
):
    sent_names = []
    monkeypatch.setattr(Scheduler, "producer", None)
    monkeypatch.setattr(Scheduler, "apply_entry", lambda self, entry, producer: sent_names.append(entry.name))
    Scheduler(app)
    PeriodicTask.objects.update(last_run_at=timezone.now())
    time_machine.move_to(time.time() - 86400)
    scheduler = Scheduler(app)
    assert scheduler.tick() == pytest.approx(2)

    for _ in range(2):
        time_machine.move_to(time.time() - 86400)
        monotonic_clock.seconds += 3601
        scheduler.tick()
        scheduler.tick()
    scheduler.sync()
    assert sorted(sent_names) == sorted([*SCHEDULE] * 2)


def test_heartbeat_from_before_clock_was_set_back_is_expired(time_machine):
    heartbeat.mark_sweeps()
    time_machine.move_to(time.time() - 3600)
    assert not heartbeat.sweeps_are_running()
    heartbeat.mark_sweeps()
    assert heartbeat.sweeps_are_running()


def test_lease_and_webhook_delivery_from_before_clock_was_set_back_are_available(join, time_machine):
    time_machine.move_to(time.time())
    member = join("Dev", webhook_url="https://hooks.example/coral").subscription
    Webhook.objects.update(lease_until=timezone.now() + LEASE)
    join("QA").post("@Dev hello")
    assert not Webhook.objects.filter(unclaimed()).exists()
    time_machine.move_to(time.time() - 3600)
    assert Webhook.objects.filter(unclaimed()).exists()
    assert due_deliveries().get().subscription == member
