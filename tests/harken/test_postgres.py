"""Both databases take and give back the same."""

import math

import pytest
from django.db import transaction
from django.utils import timezone

from plant.models import Channel, Job, Worker


def stored(**fields):
    return Job.objects.get(id=Job.objects.create(task="score.a", subject_id=1, **fields).id)


def test_json_keeps_its_order_its_numbers_and_any_character(db):
    value = {"longer": 1e22, "b": -0.0, "a": "\0 \ud800 펌프", "": [1.0, None]}
    Worker.objects.create(name="a", queues=value, seen_at=timezone.now())
    assert repr(Worker.objects.get(queues=value).queues) == repr(value)


def test_json_holds_no_nan(db):
    with pytest.raises(Exception, match="JSON"), transaction.atomic():
        Worker.objects.create(name="a", queues=[math.nan], seen_at=timezone.now())


def test_long_text_and_large_numbers_lose_no_record(db):
    job = stored(worker="w" * 5000, attempts=2**40)
    assert (len(job.worker), job.attempts) == (5000, 2**40)
    assert Job.objects.filter(attempts=2**40).exists()
    assert not Job.objects.filter(attempts=2**70).exists()


def test_a_nul_loses_no_record_and_can_be_looked_for(db):
    assert stored(error="a\0b").error[::2] == "ab"
    assert Job.objects.filter(error="a\0b").exists()
    Job.objects.bulk_create(Job(task="\0", subject_id=id) for id in (2, 3))
    assert Job.objects.filter(task="\0").count() == 2


@pytest.mark.parametrize(("given", "kept"), [(math.nan, None), (math.inf, math.inf), (-0.1, -0.1)])
def test_nan_is_no_value(machine, given, kept):
    Channel.objects.create(machine=machine, name="a", key="a", high=given)
    Channel.objects.bulk_create(Channel(machine=machine, name=n, key=n, high=given) for n in "bc")
    assert [channel.high for channel in Channel.objects.all()] == [kept] * 3
    assert not Channel.objects.filter(high__gt=math.nan).exists()
