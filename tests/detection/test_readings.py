"""The loop on simulated readings, from their arrival to an alarm."""

from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from detection import alarms, beats, deployments, silences, status
from detection.models import Feed
from feedback.reviewing import reviews
from ml_core.tables.table import Table, merge
from plant import channels, readings
from plant.models import Arrival
from plant.stored import Stored
from tests import sounds
from tests.readings import PRESSURE, VIBRATION, ago, pump


def state(machine):
    return status.of([machine])[0].state


def fed(machine):
    return machine.predictions.filter(history=False, kind="sensors")


def test_a_fault_raises_one_alarm_that_blames_its_channel(sensed, feed, work):
    feed(120)
    assert state(sensed) == "normal"
    feed(120, fault="imbalance")
    work()
    alarm = sensed.alarms.get()
    record = alarm.trigger.explanation.record
    assert (state(sensed), alarm.kind) == ("alarm", "sensors")
    assert VIBRATION in record["summary"]
    assert record["output"] == pytest.approx(alarm.trigger.score)
    assert sum(map(sum, record["values"])) == pytest.approx(record["output"] - record["base"])


def test_the_server_gives_the_verdicts_of_the_command_however_rows_are_batched(
    sensed, feed, monkeypatch
):
    monkeypatch.setattr(beats, "AT_ONCE", 3)
    tables = [feed(rows, gaps=0.1) for rows in (1, 1, 7, 13, 100, 3, 55)]
    model = deployments.load(deployments.live_version(sensed, "sensors").folder)
    span = tables[0].span[0], tables[-1].span[1]
    offline = list(model.predict("fan-1", Stored(sensed.id), span))
    assert len(offline) == 180 / model.pace("fan-1").beat_s
    assert [(p.end_s, p.verdict) for p in fed(sensed).reverse()] == [
        (p.end, p.verdict) for p in offline
    ]
    assert [p.score for p in fed(sensed).reverse()] == pytest.approx([p.score for p in offline])


def test_repeated_readings_change_nothing(sensed, feed, work):
    table = feed(60, fault="imbalance")
    before = list(fed(sensed).values())
    readings.receive(sensed, table)
    work()
    assert list(fed(sensed).values()) == before
    assert sensed.alarms.count() == 1


def test_late_readings_are_scored_but_page_no_one(sensed, feed):
    feed(60, after_s=3600)
    feed(120, after_s=-2000, fault="imbalance")
    assert fed(sensed).filter(verdict="unknown").count() > 5
    assert not sensed.alarms.exists()


def test_imported_history_is_scored_and_pages_no_one(sensed, bring, work):
    bring(pump(ago(7200), 300, fault="imbalance"))
    work()
    assert sensed.predictions.filter(history=True, verdict="unknown").count() > 20
    assert not sensed.alarms.exists()


def test_a_stopped_machine_is_off_and_no_fault(sensed, feed):
    feed(120)
    feed(300, speed=0.0)
    assert state(sensed) == "off"
    assert not sensed.alarms.filter(data_problem=False).exists()


def test_a_stop_alerts_again_and_never_clears_an_alarm(sensed, feed, people):
    feed(120, fault="imbalance")
    alarms.acknowledge(sensed.alarms.get(), by=people["operator"])
    feed(3000, speed=0.0)
    alarm = sensed.alarms.get(data_problem=False)
    assert (alarm.state, alarm.seen_at) == ("active", None)
    feed(1700)
    assert sensed.alarms.get(data_problem=False).state == "active"
    feed(900)
    assert sensed.alarms.get(data_problem=False).state == "returned"


def test_a_stuck_sensor_is_a_data_problem_and_the_rest_is_still_watched(sensed, feed):
    onset_s = feed(120).span[1]
    feed(600, fault="stuck sensor", fault_start_s=onset_s)
    problem = sensed.alarms.get()
    assert (problem.data_problem, state(sensed)) == (True, "no_data")
    assert f"{PRESSURE} is stuck" in problem.problem
    assert fed(sensed).first().score is not None
    feed(120)
    assert state(sensed) == "normal"


@pytest.mark.parametrize(("rows", "problems"), [(40, 0), (200, 1)])
def test_rows_with_no_values_are_a_data_problem_only_if_that_lasts(sensed, feed, rows, problems):
    feed(60)
    feed(rows, gaps=1.0)
    feed(60)
    assert sensed.alarms.count() == sensed.alarms.filter(verdict="no_data").count() == problems


def test_a_silent_feed_is_a_data_problem_until_new_readings_come(sensed, feed, work):
    table = feed(60)
    Feed.objects.update(overdue_at=timezone.now() - timedelta(seconds=1))
    silences.report()
    assert sensed.alarms.active().get().problem == "readings have stopped arriving"
    readings.receive(sensed, table)
    work()
    assert state(sensed) == "no_data"
    feed(60)
    assert state(sensed) == "normal"


def test_a_live_feed_is_overdue_within_minutes_and_an_hourly_sender_is_not(sensed, work):
    def patience():
        work()
        return Feed.objects.get().overdue_at - timezone.now()

    now_s = int(timezone.now().timestamp())
    readings.receive(sensed, pump(now_s - 3610, 3600))
    assert timedelta(hours=1) < patience() < timedelta(hours=2)
    readings.receive(sensed, pump(now_s - 10, 10))
    assert patience() <= timedelta(minutes=2)


def test_a_backlog_does_not_excuse_the_silence_of_a_steady_feed(sensed, feed, work):
    feed(60)
    now_s = int(timezone.now().timestamp())
    Feed.objects.update(arrivals=[now_s - 7200 + 20 * n for n in range(10)])
    readings.receive(sensed, pump(now_s - 7000, 7000))
    work()
    assert Feed.objects.get().overdue_at - timezone.now() <= timedelta(minutes=2)


def test_one_reading_past_a_limit_is_an_alarm(sensed, work):
    channels.describe(sensed.channels.get(name=PRESSURE), by=None, high=9.0)
    table = pump(ago(120), 60)
    table.values[30, table.channels.index(PRESSURE)] = 9.5
    readings.receive(sensed, table)
    work()
    assert "reached 9.5 bar" in sensed.alarms.get().shown.explanation.summary


def test_a_fixed_limit_alarms_while_the_machine_is_learning(machine, feed, work):
    feed(30)
    channels.describe(machine.channels.get(name=VIBRATION), by=None, high=3.4)
    feed(30)
    assert state(machine) == "learning"
    feed(30, fault="imbalance")
    work()
    explanation = machine.alarms.get().trigger.explanation
    assert "above its limit of 3.4 mm/s" in explanation.summary
    assert sum(map(sum, explanation.record["values"])) == pytest.approx(
        explanation.record["output"]
    )


def test_no_model_relaxes_a_limit(sensed, feed):
    channels.describe(sensed.channels.get(name=PRESSURE), by=None, low=5.0)
    feed(40)
    assert sensed.alarms.get().alerted_limits == [PRESSURE]


def test_crossing_a_limit_alerts_again(sensed, feed, people):
    feed(120, fault="imbalance")
    alarms.acknowledge(sensed.alarms.get(), by=people["operator"])
    channels.describe(sensed.channels.get(name=VIBRATION), by=None, high=3.4)
    feed(30, fault="imbalance")
    assert sensed.alarms.get().seen_at is None


def test_sound_and_sensors_share_one_alarm_and_the_kind_shown_gets_the_label(
    sensed, watched, feed, send, people
):
    feed(60, fault="imbalance")
    send(sounds.faulty)
    send(sounds.faulty)
    review = reviews.submit(sensed.alarms.get(), by=people["operator"], decision="confirm")
    assert {p.kind for p in review.alarm.evidence.all()} == {"sensors", "sound"}
    assert review.labels.get().kind == review.alarm.kind


def test_a_machine_that_its_sensors_show_to_be_off_raises_no_alarm_by_sound(
    sensed, watched, send, work
):
    readings.receive(sensed, pump(int(timezone.now().timestamp()) - 400, 400, speed=0.0))
    work()
    send(sounds.faulty)
    send(sounds.faulty)
    assert not sensed.alarms.filter(data_problem=False).exists()


def test_a_damaged_model_tells_people_and_loses_no_reading(sensed, feed):
    folder = deployments.live_version(sensed, "sensors").folder
    away = folder.rename(folder.with_suffix(".away"))
    deployments.loaded.clear()
    first = feed(30)
    feed(30)
    assert sensed.alarms.active().get().problem == "its readings could not be scored"
    away.rename(folder)
    feed(30)
    assert (fed(sensed).last().start_s, state(sensed)) == (first.span[0], "normal")


def send_by_tag(machine, table, work, but=()):
    for name in set(table.channels) - set(but):
        readings.receive(machine, Table(table.times_us, (name,), table.columns([name])))
        work()


def test_channels_that_come_one_after_another_are_judged_together(sensed, work):
    for start_s in (ago(900), ago(600)):
        send_by_tag(sensed, pump(start_s, 300), work)
    assert {(p.verdict, p.problem) for p in fed(sensed)} == {("normal", "")}
    assert fed(sensed).first().end_s == start_s + 299


def test_a_channel_that_does_not_come_is_not_waited_for_long(sensed, work):
    send_by_tag(sensed, pump(ago(300), 60, fault="imbalance"), work, but=[PRESSURE])
    Arrival.objects.update(awaits_others_until=timezone.now())
    readings.stop_waiting()
    work()
    assert sensed.alarms.filter(data_problem=False).exists()


def test_a_late_reading_past_a_limit_still_alarms(sensed, work):
    channels.describe(sensed.channels.get(name=PRESSURE), by=None, high=9.0)
    table = pump(ago(120), 60)
    readings.receive(sensed, table)
    work()
    readings.receive(sensed, Table(table.times_us[:30], (PRESSURE,), table.values[:30, :1]))
    work()
    assert sensed.alarms.get().alerted_limits == [PRESSURE]


def test_a_feed_faster_than_the_grid_fills_a_step_before_it_is_judged(machine, bring, work):
    bring(pump(ago(30 * 86_400), 400, step_s=600), "normal")
    work()
    start_s = ago(7200) // 600 * 600
    for minute in range(25):
        readings.receive(machine, pump(start_s + 60 * minute, 60))
        work()
    assert [p.end_s - start_s for p in fed(machine)] == [1199, 599]


def test_a_value_that_last_changed_long_ago_owes_no_time_between(sensed):
    readings.receive(sensed, merge([pump(ago(30 * 86_400), 1), pump(ago(60), 5)]))
    assert [a.end_s - a.start_s for a in sensed.arrivals.filter(imported=False)] == [0, 4]


def test_a_gap_in_the_readings_is_not_normal_running(sensed, feed):
    feed(120, fault="imbalance")
    feed(200)
    feed(60, after_s=3600)
    assert sensed.alarms.get().state == "active"


def test_a_reading_from_a_fast_clock_does_not_make_a_feed_overdue(sensed, work):
    now_s = int(timezone.now().timestamp())
    readings.receive(sensed, pump(now_s + 480, 1))
    work()
    Feed.objects.update(overdue_at=timezone.now(), latest_at=F("latest_at") - timedelta(minutes=3))
    readings.receive(sensed, pump(now_s, 1))
    work()
    assert not Feed.objects.get().overdue


def test_the_sentence_gives_the_whole_of_a_step_that_has_just_begun(sensed, work):
    table = pump(ago(120), 65)
    table.values[57:, table.channels.index(PRESSURE)] += 2
    readings.receive(sensed, table)
    work()
    model = deployments.load(deployments.live_version(sensed, "sensors").folder)
    first = fed(sensed).filter(verdict="unknown").last()
    assert model.explain("fan-1", *first.data).summary.startswith("Pressure is 2 bar above")


def test_a_sender_of_whole_rows_that_turns_to_single_channels_is_waited_for(sensed, work):
    table = pump(ago(600), 180)
    for first in (0, 60):  # the second is too soon for the channels' own times to be moved
        readings.receive(sensed, table.take(slice(first, first + 60)))
        work()
    assert {c.fed_to_s for c in sensed.channels.all()} == {table.span[0] + 59}
    send_by_tag(sensed, table.take(slice(120, None)), work)
    assert {(p.verdict, p.problem) for p in fed(sensed)} == {("normal", "")}
    assert fed(sensed).first().end_s == table.span[1]
