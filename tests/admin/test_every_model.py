import uuid

import pytest
from django.apps import apps
from django.conf import settings
from django.contrib import admin
from django.db import models
from django.utils import timezone
from django_celery_beat.models import IntervalSchedule, PeriodicTask

from boards.models import Message
from health.models import MasterSwitch

OURS = [model for model in apps.get_models() if (settings.BASE_DIR / model._meta.app_config.name).is_dir()]


def a_row_of(model):
    """One with its required fields filled, and the rows that they point to."""

    def value_for(field):
        if field.is_relation:
            return a_row_of(field.related_model)
        if field.choices:
            return field.choices[0][0]
        kinds = {models.DateTimeField: timezone.now(), models.IntegerField: 60, models.BooleanField: True}
        return next(
            (value for kind, value in kinds.items() if isinstance(field, kind)), uuid.uuid4().hex[:12]
        )

    required = [
        field for field in model._meta.fields if not (field.has_default() or field.null or field.auto_created)
    ]
    return model.objects.create(**{field.name: value_for(field) for field in required})


@pytest.mark.parametrize("model", OURS, ids=lambda model: model._meta.label)
def test_its_pages_open(admin_client, url_of, model):
    assert admin.site.is_registered(model)
    assert admin.site.get_model_admin(model).search_fields or model is MasterSwitch
    row = a_row_of(model)
    listing = admin_client.get(url_of(model))
    assert listing.context["cl"].result_count >= 1
    assert admin_client.get(url_of(model), {"q": "x"}).status_code == 200
    assert admin_client.get(url_of(model, "change", row.pk)).status_code == 200
    assert admin_client.get(url_of(model, "change", 10**30)).status_code in (302, 404)
    assert admin_client.get(url_of(model, "add"), follow=True).status_code in (200, 403)
    assert admin_client.get(url_of(model, "delete", row.pk)).status_code in (200, 403)


def test_a_filter_by_a_huge_id_is_no_error(admin_client, url_of):
    assert admin_client.get(url_of(Message), {"log": 10**30}, follow=True).status_code == 200


def test_a_sweep_can_be_seen_and_not_switched_off(admin_client, url_of):
    often = IntervalSchedule.objects.create(every=2, period="seconds")
    sweep = PeriodicTask.objects.create(name="agents.jobs.sweep", interval=often)
    assert sweep.name in admin_client.get(url_of(PeriodicTask).rstrip("/"), follow=True).text
    assert admin_client.post(url_of(PeriodicTask, "change", sweep.pk)).status_code == 403
