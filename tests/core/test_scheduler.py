from django.db import OperationalError
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from coral_site.celery import app
from core import heartbeat
from core.database_file import monitor
from core.queues import SCHEDULE
from core.scheduler import Scheduler
from core.sweeps import run_sweeps


def test_beat_outlives_a_database_error(db, monkeypatch):
    def fail(scheduler):
        raise OperationalError("disk I/O error")

    scheduler = Scheduler(app, lazy=True)
    monkeypatch.setattr(Scheduler, "all_as_schedule", fail)
    assert scheduler.tick() == 1


def test_beat_sends_no_query_once_the_database_file_is_lost(db, monkeypatch, django_assert_num_queries):
    scheduler = Scheduler(app, lazy=True)
    monkeypatch.setattr(monitor, "is_intact", lambda: False)
    with django_assert_num_queries(0):
        assert scheduler.tick() == scheduler.max_interval


def test_beat_forgets_the_jobs_of_an_earlier_release(transactional_db):
    often = IntervalSchedule.objects.create(every=2, period="seconds")
    PeriodicTask.objects.create(name="gone", task="gone.jobs.sweep", interval=often)
    assert Scheduler(app).schedule.keys() == SCHEDULE.keys()


def test_a_failing_sweep_does_not_stop_those_that_share_its_job(db, monkeypatch, caplog):
    monkeypatch.setattr("health.actions.tending.tend_teams", lambda: 1 / 0)
    run_sweeps("health.jobs.sweep", "core.heartbeat.mark_sweeps")
    assert "ZeroDivisionError" in caplog.text
    assert heartbeat.sweeps_are_running()
