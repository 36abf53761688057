import json
from datetime import timedelta
from itertools import product

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from paho.mqtt.client import topic_matches_sub

from connectors.models import Broker, Mapping
from connectors.mqtt import alarms, mappings, topics
from detection import alarms as lifecycle
from ml_core.errors import Refusal
from plant.models import AuditEntry


@pytest.mark.parametrize(
    ("fields", "why"),
    [
        ({"topic": "a/#/b"}, "comes last"),
        ({"topic": "a/pump+"}, "whole level"),
        ({"topic": "a/{machine}"}, "Either choose"),
        ({"topic": "a/+", "channel": "t"}, "wildcard names"),
        ({"topic": "a", "picks": "t* = b"}, "several"),
        ({"topic": "a", "holds": True, "will_topic": "b/+"}, "cannot hold"),
        ({"topic": "spBv1.0/g/DDATA/n/d"}, "no message type"),
        ({"topic": "alarms/fan-1"}, "both readings and alarms"),
    ],
)
def test_a_mapping_that_cannot_work_is_refused(machine, fields, why):
    mappings.publish_alarms("alarms/{machine}", by=None)
    with pytest.raises(Refusal, match=why):
        mappings.save(Mapping(), by=None, machine=machine, **fields)


def test_only_an_admin_maps(machine, people):
    with pytest.raises(PermissionDenied):
        mappings.save(Mapping(), by=people["supervisor"], topic="a", machine=machine)


def test_filters_overlap_when_a_topic_matches_both(db):
    def spelled(*levels):
        return ["/".join(each) for count in (1, 2, 3) for each in product(levels, repeat=count)]

    filters = [f for f in spelled("a", "b", "+", "#") if "#" not in f[:-1]]
    matched = {f: {t for t in spelled("a", "b") if topic_matches_sub(f, t)} for f in filters}
    for one, other in product(filters, repeat=2):
        assert topics.overlap(one, other) == bool(matched[one] & matched[other]), (one, other)
    with pytest.raises(Refusal, match="twice"):
        mappings.listen_to(["a/#", "+/b"], by=None)


def test_alarms_are_owed_in_order_until_the_broker_has_them(machine, people):
    now = timezone.now()
    lifecycle.report_data_problem(machine, "sound", "from before", now)
    mappings.publish_alarms("out/{machine}", by=None)
    alarm = lifecycle.report_data_problem(machine, "sensors", "silent", now)
    lifecycle.acknowledge(alarm, by=people["operator"])
    lifecycle.return_to_normal(alarm, now)
    told = []
    while telling := alarms.next_owed():
        AuditEntry.objects.update(at=now - timedelta(hours=1))
        assert alarms.next_owed() == alarms.next_owed()
        alarms.note_told(telling)
        told.append((telling.topic, json.loads(telling.payload)["event"]))
    assert told == [("out/fan-1", e) for e in ("raised", "acknowledged", "returned_to_normal")]
    assert Broker.get().told == []
