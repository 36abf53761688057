from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sparkplub_b_packets.core.sparkplug_b_pb2 import Payload

from connectors.mqtt import sparkplug as host
from connectors.mqtt.decoding import Decoder
from ml_core.errors import Refusal
from tests.brokers import sparkplug

TOPIC = "spBv1.0/hall/gate/fan-1"
IN_BAR = {"keys": ["engUnit"], "values": [{"string_value": "bar"}]}


@pytest.fixture
def say(wire):
    def say(at_s, kind, seq, *metrics):
        topic = f"spBv1.0/hall/{kind}/gate" + "/fan-1" * (kind[0] == "D")
        wire.hear(at_s, topic, sparkplug(seq, wire.start_s + at_s, *metrics))

    wire.map("spBv1.0/hall/gate/{machine}")
    say(0, "NBIRTH", 0, session(7))
    pressure = {"name": "p", "alias": 1, "value": 4, "properties": IN_BAR, "timestamp": 10**12}
    say(0, "DBIRTH", 1, pressure, {"name": "t", "alias": 2, "datatype": 2, "int_value": 2**32 - 5})
    return say


def session(number):
    return {"name": "bdSeq", "datatype": 4, "long_value": number}


def asked(wire, at_s):
    return [topic for topic, _request in wire.decoder.rebirths(wire.start_s + at_s)]


def test_values_hold_from_birth_to_death_and_go_by_their_aliases(wire, say):
    say(2, "DDATA", 2, {"alias": 1, "double_value": 5}, {"alias": 2, "int_value": 65_530})
    say(4, "DDEATH", 3)
    wire.wait(30)
    assert wire.stored("p") == {0: 4, 1: 4, 2: 5, 3: 5}
    assert wire.stored("t") == {0: -5, 1: -5, 2: -6, 3: -6}
    assert dict(wire.machine.channels.values_list("name", "unit")) == {"p": "bar", "t": ""}
    assert not asked(wire, 30)


def test_the_will_of_an_earlier_session_ends_nothing(wire, say):
    say(2, "NDEATH", 0, session(6))
    say(5, "NDEATH", 0, session(7))
    wire.wait(30)
    assert max(wire.stored("p")) == 4


def test_null_and_bad_quality_are_missing_and_history_does_not_hold(wire, say):
    past_ms = round((wire.start_s - 60) * 1000)
    bad = {"keys": ["Quality"], "values": [{"int_value": 0}]}
    say(1, "DDATA", 2, {"alias": 1, "value": 9, "is_historical": True, "timestamp": past_ms})
    say(2, "DDATA", 3, {"alias": 2, "is_null": True})
    say(3, "DDATA", 4, {"alias": 1, "value": 8, "properties": bad})
    wire.wait(30)
    assert wire.stored("p") == {-60: 9, 0: 4, 1: 4, 2: 4}
    assert wire.stored("t") == {0: -5, 1: -5}


def test_after_a_gap_nothing_holds_and_the_node_is_asked_until_it_is_reborn(wire, say):
    say(2, "DDATA", 3, {"alias": 1, "value": 5})
    wire.wait(6)
    assert (wire.stored("p")[4], max(wire.stored("t")), wire.seen(TOPIC).bad) == (5, 1, 1)
    [(topic, request)] = wire.decoder.rebirths(wire.start_s + 6)
    [metric] = Payload.FromString(request).metrics
    assert topic == "spBv1.0/hall/NCMD/gate"
    assert (metric.name, metric.boolean_value) == ("Node Control/Rebirth", True)
    assert [s for s in range(7, 50) if asked(wire, s)] == [11, 21, 41]
    say(50, "NBIRTH", 0, session(7))
    assert not asked(wire, 900)


def test_a_device_that_is_no_machine_causes_no_rebirth(wire, say):
    wire.hear(1, "spBv1.0/hall/DBIRTH/gate/door", sparkplug(2, wire.start_s + 1))
    say(2, "DDATA", 3, {"alias": 1, "value": 5})
    assert "No machine" in wire.seen("spBv1.0/hall/gate/door").trouble
    assert not asked(wire, 60)


def test_an_integer_is_not_read_while_its_sign_is_unknown(wire, say):
    wire.decoder.reconnected(resumed=False)
    say(2, "DDATA", 2, {"name": "t", "int_value": 2**32 - 6}, {"name": "p", "double_value": 5})
    wire.wait(6)
    assert (max(wire.stored("t").values()), wire.stored("p")[2]) == (-5, 5)


def test_the_sequence_wraps(wire, say):
    for seq in range(2, 260):
        say(1, "NDATA", seq % 256)
    assert not asked(wire, 2)


def test_aliases_outlive_a_restart_but_not_a_lost_session(wire, say):
    wire.decoder = Decoder(wire.decoder.routes)
    say(2, "DDATA", 9, {"alias": 1, "value": 5})
    assert asked(wire, 2)
    wire.decoder.reconnected(resumed=False)
    say(3, "DDATA", 10, {"alias": 1, "value": 6})
    wire.wait(6)
    assert set(wire.stored("p").values()) == {4, 5}
    assert "aliases" in wire.seen(TOPIC).trouble


def test_a_node_is_asked_for_nothing_until_it_is_mapped(wire):
    wire.hear(0, "spBv1.0/hall/NDATA/gate", sparkplug(5, wire.start_s, {"alias": 1, "value": 1}))
    wire.hear(0, "spBv1.0/STATE/scada", '{"online": true}')
    assert not asked(wire, 1)
    wire.map("spBv1.0/hall/gate")
    assert asked(wire, 2) == ["spBv1.0/hall/NCMD/gate"]


def test_a_templates_members_are_channels(wire, say):
    def motor(value):
        return {"metrics": [{"name": "rpm", "datatype": 10, "double_value": value}]}

    say(0, "DBIRTH", 2, {"name": "Motor", "alias": 3, "datatype": 19, "template_value": motor(1)})
    say(1, "DDATA", 3, {"alias": 3, "template_value": motor(2)})
    wire.wait(3)
    assert wire.stored("Motor/rpm") == {0: 1, 1: 2}


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(host.KINDS), st.integers(0, 80), st.binary(min_size=1, max_size=3))
def test_a_damaged_payload_is_read_or_refused(kind, place, noise):
    whole = sparkplug(0, 1.8e9, session(1), {"name": "p", "value": 4, "properties": IN_BAR})
    with suppress(Refusal):
        report = host.read(
            host.EdgeNode("g/n"), "", kind, whole[:place] + noise + whole[place + 1 :]
        )
        assert all(isinstance(name, str) for values in report.changes.values() for name in values)
