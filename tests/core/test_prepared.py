from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from core.models import StoredReply
from core.prepared import prepared, prepared_update


@prepared
def older_than(caller, moment, *, limit):
    return StoredReply.objects.filter(caller=caller, created_at__lt=moment).order_by("key")[:limit]


@prepared_update
def backdate(key, moment):
    return StoredReply.objects.filter(key=key), {"created_at": moment, "request_digest": F("key")}


def test_each_call_uses_its_own_values_and_gives_what_the_orm_would(db):
    for caller, key in (("a", "1"), ("a", "2"), ("b'; --", "3")):
        StoredReply.objects.create(caller=caller, key=key, body={"key": key})
    soon, yesterday = timezone.now() + timedelta(minutes=1), timezone.now() - timedelta(days=1)

    assert [row.key for row in older_than("a", soon, limit=5)] == ["1", "2"]
    assert [row.key for row in older_than("a", soon, limit=1)] == ["1"]
    assert [row.body for row in older_than("b'; --", soon, limit=5)] == [{"key": "3"}]
    assert (backdate("2", yesterday), backdate("none", yesterday)) == (1, 0)
    (row,) = older_than("a", yesterday + timedelta(seconds=1), limit=5)
    assert (row.created_at, row.request_digest) == (yesterday, "2")
