import json
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from django.db import InterfaceError, InternalError
from django.utils import timezone

from connectors import inbox, intake
from connectors.models import Intake, Mapping
from connectors.mqtt import arriving, mappings, payloads
from detection.alarms import EXPLAIN
from ml_core.tables.table import US
from plant import channels, machines, readings
from plant.models import Machine
from tests.readings import PRESSURE, pump


def verdicts(machine):
    fed = machine.predictions.filter(history=False).order_by("end_s")
    return [(p.end_s // 1, p.verdict, p.problem, round(p.score or 0, 6)) for p in fed]


def stream(wire, table, work, changes_only=False):
    """A message for each reading, each with a time of its own."""
    before = np.full(len(table.channels), np.nan)
    for time_us, row in zip(table.times_us.tolist(), table.values, strict=True):
        time_s, messages = time_us / US - wire.start_s, []
        for place in np.flatnonzero((row != before) | (not changes_only)):
            body = {"time": time_us / US + (place + 1) / 100, "value": row[place]}
            messages += [f"fan/{table.channels[place]}", json.dumps(body)]
        wire.hear(time_s + 0.2, *messages)
        before = row
        if time_s % 37 == 36:
            wire.wait(time_s + 0.3)
            work(skip=[EXPLAIN])
    wire.wait(time_s + 2.5)
    work(skip=[EXPLAIN])


def test_the_same_data_gives_the_same_verdicts_by_either_road(wire, sensed, work):
    table = pump(wire.start_s, 200, fault="imbalance", fault_start_s=wire.start_s + 120)
    wire.map("fan/+")
    stream(wire, table, work)
    streamed = verdicts(sensed)
    assert {verdict for _s, verdict, *_rest in streamed} == {"normal", "unknown"}
    assert not any(problem for _s, _verdict, problem, _score in streamed)

    later = replace(table, times_us=table.times_us + 7200 * US)
    readings.receive(sensed, later)
    work(skip=[EXPLAIN])
    assert [(s - 7200, *rest) for s, *rest in verdicts(sensed)[len(streamed) :]] == streamed


def test_bare_numbers_that_come_unevenly_are_judged_with_no_data_problem(wire, sensed, work):
    table, jitter = pump(wire.start_s, 150), np.random.default_rng(0)
    wire.map("fan/+")
    for second, row in enumerate(table.values):
        begun_s = second + 0.9 + jitter.random() / 5  # on either side of a second's end
        for place in jitter.permutation(len(row)).tolist():
            wire.hear(begun_s := begun_s + 0.02, f"fan/{table.channels[place]}", row[place])
            if jitter.random() < 0.02:
                wire.wait(begun_s)
                work(skip=[EXPLAIN])
    wire.wait(160)
    assert sum(block.rows for block in sensed.blocks.filter(origin=None)) == len(table)
    assert {(verdict, problem) for _s, verdict, problem, _ in verdicts(sensed)} == {("normal", "")}


def test_a_held_value_is_no_stuck_sensor_until_the_whole_machine_stands_still(wire, sensed, work):
    table = pump(wire.start_s, 150)
    table.values[20:, table.channels.index(PRESSURE)] = table.columns([PRESSURE])[20, 0]
    wire.map("fan/+", holds=True, will_topic="fan/status")
    stream(wire, table, work, changes_only=True)
    assert len(wire.stored(PRESSURE)) >= 150
    assert {(verdict, problem) for _s, verdict, problem, _ in verdicts(sensed)} == {("normal", "")}

    wire.wait(500)
    work(skip=[EXPLAIN])
    assert sensed.alarms.get(data_problem=True).problem == "Every reading is frozen"

    readings.receive(sensed, replace(table, times_us=table.times_us + 7200 * US))
    work(skip=[EXPLAIN])
    assert "stuck" in verdicts(sensed)[-1][2]  # a sensor that is read each time, and repeats itself


@pytest.mark.parametrize("said", ["Offline", '"offline"', '{"state": "OFFLINE"}'])
def test_a_last_will_ends_what_holds(wire, said):
    wire.map("plant/{machine}/+", holds=True, will_topic="plant/{machine}/status")
    wire.hear(0, "plant/fan-1/status", "online", "plant/fan-1/t", 20)
    wire.hear(4, "plant/fan-1/status", said)
    wire.wait(60)
    assert wire.stored("t") == dict.fromkeys(range(4), 20)
    assert [channel.name for channel in wire.machine.channels.all()] == ["t"]
    assert not Intake.objects.get().busy


def test_with_no_will_a_value_holds_for_a_while_only(wire):
    wire.map("t", holds=True)
    wire.hear(0, "t", 20)
    wire.wait(2000)
    assert max(wire.stored("t")) == 900
    assert Intake.objects.get().assembly["next_s"] == wire.start_s + 1999
    wire.wait(3000)  # no row comes of these seconds, but they are not gone through again
    assert Intake.objects.get().assembly["next_s"] == wire.start_s + 2999

    wire.hear(3000, "t", 20, retained=True)  # as it comes whenever an admin adds a machine
    wire.wait(3010)
    assert max(wire.stored("t")) == 900


def test_a_value_stops_holding_once_its_topic_goes_elsewhere(wire):
    wire.map("hall/{machine}/+", holds=True, will_topic="status")
    wire.hear(0, "hall/fan-1/t", 20)
    wire.wait(3)
    wire.map("hall/fan-1/t", channel="Winding")
    wire.hear(4, "hall/fan-1/p", 3)
    wire.wait(7)
    Machine.objects.update(name="fan-9")
    wire.follow()
    wire.wait(30)
    assert (max(wire.stored("t")), max(wire.stored("p"))) == (2, 6)


def test_a_value_stops_holding_once_its_topic_is_not_listened_to(wire):
    wire.map("a/+", holds=True)
    wire.map("b/+", holds=True)
    wire.hear(0, "a/t", 20, "b/p", 3)
    wire.wait(3)
    mappings.listen_to(["a/#", "b/q"], by=None)
    wire.follow()
    wire.wait(10)
    assert (max(wire.stored("t")), max(wire.stored("p"))) == (8, 2)


def test_a_bad_message_ends_the_hold_of_its_topic_alone(wire):
    wire.map("fan/+", holds=True)
    wire.hear(0, "fan/t", 20, "fan/p", 3)
    wire.map("other")  # nothing is remembered of the topic then, as after a restart
    wire.hear(2, "fan/t", "E17 open circuit")
    wire.wait(6)
    assert (max(wire.stored("t")), max(wire.stored("p"))) == (1, 4)


def test_a_channel_holds_one_value_whether_or_not_its_unit_is_repeated(wire):
    wire.map("p", holds=True)
    wire.hear(0, "p", '{"value": 4, "unit": "bar"}')
    wire.hear(2, "p", '{"value": 5}')
    wire.hear(4, "p", '{"value": 5, "quality": "bad"}')
    wire.wait(9)
    assert wire.stored("p") == {0: 4, 1: 4, 2: 5, 3: 5}


def test_a_retained_value_is_no_reading_but_holds_once_its_source_shows_life(wire):
    wire.map("polled")
    wire.map("fan/+", holds=True, will_topic="fan/status")
    wire.hear(0, "polled", 1, "fan/t", 20, retained=True)
    wire.wait(10)
    assert not wire.machine.blocks.exists()
    wire.hear(10, "fan/status", "online", retained=True)
    wire.wait(14)
    assert (wire.stored("t"), wire.stored("polled")) == ({10: 20, 11: 20, 12: 20}, {})
    wire.hear(14, "fan/t", 21)
    wire.hear(15, "fan/t", 20, retained=True)  # as it comes with each subscription
    wire.wait(19)
    assert wire.stored("t")[17] == 21


def test_mappings_name_machines_and_channels(wire):
    other = machines.add(machines.described("hall/fan 2"), by=None)
    wire.map("+/{machine}/#")
    wire.map("a/fan-1/motor/t", channel="Winding [°C]")
    wire.map("b/{machine}/{machine}", picks="x1 = Flow [l/s]\nbearing/*")
    wire.hear(0, "a/FAN-1/motor/t", 1, "a/fan-1/motor/t", 2, "a/fan-1/gear", '{"t": 3}')
    wire.hear(0, "b/hall/fan 2", '{"x1": 4, "x2": 5, "bearing": {"t": 6}}', "a/ghost/t", 7)
    wire.wait(3)
    assert [wire.stored(name) for name in ("motor/t", "Winding", "gear/t")] == [
        {0: n} for n in (1, 2, 3)
    ]
    assert list(other.channels.values_list("name", "unit")) == [("Flow", "l/s"), ("bearing/t", "")]
    assert "ghost" in wire.seen("a/ghost/t").trouble


def test_bad_messages_are_counted_and_block_nothing(wire, caplog):
    wire.map("fan/#")
    channels.enrol(wire.machine, {"p": "bar"})
    future = json.dumps({"time": timezone.now().timestamp() + 3600, "value": 1})
    bad = ["what", b"1" * (payloads.MAX_BYTES + 1), future, '{"a\\u0000": 1}', '{"\\ud800": 1}']
    bad.append('{"time": "0001-01-01T00:00+14:00", "value": 1}')
    for second, payload in enumerate([*bad, 1]):
        wire.hear(second, "fan/t", payload, "fan/p", '{"value": 1, "unit": "psi"}', "fan/v", second)
    wire.hear(7, "fan/" + "x" * 600, 1)
    wire.wait(10)
    wire.decoder.view.save(wire.start_s)
    seen = arriving.load()["fan/t"]
    assert (seen.count, seen.bad, seen.troubled) == (7, 6, False)
    assert (wire.stored("t"), len(wire.stored("v")), wire.stored("p")) == ({6: 1}, 7, {})
    noted = Intake.objects.get()
    assert (noted.refused, "psi" in noted.refusal) == (7, True)
    assert not caplog.records


def test_topics_and_channels_past_their_limits_leave_the_rest_alone(wire, monkeypatch):
    monkeypatch.setattr(arriving, "MOST_TOPICS", 10)
    monkeypatch.setattr(channels, "MAX_CHANNELS", 20)
    wire.map("fan/+")
    wire.hear(0, *(part for number in range(30) for part in (f"fan/{number}", number)))
    wire.wait(3)
    assert (len(wire.decoder.view.topics), wire.seen("#").count) == (11, 20)
    assert (wire.machine.channels.count(), Intake.objects.get().refused) == (20, 10)


def test_the_live_view_follows_a_mapping_before_the_next_message(wire):
    def shown():
        wire.decoder.view.save(wire.decoder.view.saved_s + 10)
        return {topic: seen.goes_to for topic, seen in arriving.load().items()}

    wire.hear(0, "fan-1/t", 1, "stranger/t", 2, "status", "online")
    assert set(shown().values()) == {""}
    wire.map("{machine}/t", holds=True, will_topic="status", will_text="offline")
    assert shown() == {"fan-1/t": "fan-1", "stranger/t": "", "status": "A last will's topic"}
    mappings.remove(Mapping.objects.get(), by=None)
    wire.follow()
    assert set(shown().values()) == {""}


def test_a_machine_that_is_retired_meanwhile_takes_nothing(wire):
    wire.map("t", holds=True)
    wire.hear(0, "t", 1)
    Machine.objects.update(retired_at=timezone.now())
    wire.wait(3)
    assert "retired" in Intake.objects.get(busy=False).refusal


def test_a_failure_on_one_machine_blocks_no_other(wire, monkeypatch):
    def receive(machine, table, receive=readings.receive):
        return receive(machine, table) if machine == wire.machine else 1 / 0

    other = machines.add(machines.described("fan-2"), by=None)
    monkeypatch.setattr(readings, "receive", receive)
    wire.map("{machine}")
    wire.hear(0, "fan-2", '{"t": 1}', "fan-1", '{"t": 2}')
    wire.wait(3)
    assert (wire.stored("t"), Intake.objects.get(machine=other).refused) == ({0: 2}, 1)


@pytest.mark.parametrize("failure", [InterfaceError, InternalError, MemoryError])
def test_readings_wait_while_the_computer_is_in_trouble(wire, monkeypatch, failure):
    wire.map("t")
    wire.hear(0, "t", 1)
    with monkeypatch.context() as patch:
        patch.setattr(readings, "receive", Mock(side_effect=failure))
        with pytest.raises(failure):
            wire.wait(3)
    wire.wait(4)
    assert wire.stored("t") == {0: 1}


def test_a_crash_before_the_inbox_is_cleared_repeats_nothing(wire, monkeypatch):
    wire.map("t")
    wire.hear(0, "t", 1, "t", 2)
    with monkeypatch.context() as patch:
        patch.setattr(inbox, "discard", lambda _batches: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            wire.wait(3)
    intake.sweep()
    assert [block.rows for block in wire.machine.blocks.all()] == [2]
    assert not inbox.oldest()[0]
