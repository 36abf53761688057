"""What a baseline of readings is, and is not, learned from."""

import time

import numpy as np
import pytest

from detection import alarms, status
from feedback.baselines import learning
from feedback.imports import table_imports
from feedback.labelling import healthy
from feedback.models import TrainingRun
from feedback.reviewing import reviews
from feedback.versions import promotion, runs
from ml_core.errors import Refusal
from ml_core.examples import Example
from ml_core.tables.table import merge
from plant import channels, machines, readings
from plant.errors import Conflict
from plant.models import Block, Import, Machine
from plant.stored import Stored
from tests.readings import PRESSURE, ago, pump, write

DAY = 86_400


def state(machine):
    return status.of([machine])[0].state


def with_failure(start_s, step_s=60):
    whole = pump(start_s, 6000, step_s=step_s)
    failure = pump(start_s + 3000 * step_s, 300, step_s=step_s, fault="imbalance")
    return merge([whole, failure]), failure.span


def test_a_live_feed_is_learned_after_two_thousand_rows(machine, work):
    now_s = int(time.time())
    readings.receive(machine, pump(now_s - 2000, 1999))
    readings.receive(machine, pump(now_s - 2000, 1999))
    work()
    so_far = learning.progress([machine], "sensors")[machine.id]
    assert (state(machine), so_far.have, so_far.need) == ("learning", 1999, 2000)
    readings.receive(machine, pump(now_s - 1, 1))
    work()
    assert state(machine) == "normal"
    assert healthy.standing(machine.deployments.get(), None).provisional


def test_history_never_becomes_the_baseline_unasked(machine, bring, work):
    bring(with_failure(ago(30 * DAY))[0])
    readings.receive(machine, with_failure(ago(10 * DAY))[0])
    work()
    assert state(machine) == "learning"
    assert not machine.labels.exists()


def test_a_feed_that_begins_with_its_past_is_learned_from_its_end(machine, work):
    table, failure = with_failure(int(time.time()) - 6000 * 60)
    readings.receive(machine, table)
    work()
    assert machine.labels.get().start.timestamp() > failure[1]
    assert state(machine) == "normal"


def test_declaring_history_healthy_leaves_out_what_is_suspect(machine, bring, work, people):
    table, failure = with_failure(ago(30 * DAY))
    bring(table)
    with pytest.raises(Conflict, match="still being checked"):
        healthy.declare(machine, table.span, by=people["supervisor"])
    work()
    label = healthy.declare(machine, table.span, by=people["supervisor"])
    work()
    kept = [excerpt.span for excerpt in label.excerpts.all()]
    assert not any(start <= np.mean(failure) <= end for start, end in kept)
    assert state(machine) == "normal"
    assert machine.predictions.filter(end_s__range=failure, verdict="unknown").count() > 100


def test_readings_sent_while_the_baseline_trains_are_judged_by_it(machine, bring, feed, work):
    bring(pump(ago(DAY), 600), "normal")
    readings.receive(machine, pump(ago(120), 120, fault="imbalance"))
    work(skip=[runs.TRAIN])
    work()
    assert state(machine) == "alarm"


def test_importing_again_adds_nothing(sensed, bring):
    table = pump(ago(7200), 100)
    assert str(bring(table)) == "Imported 100 rows from 1 table."
    count = Block.objects.count()
    assert "1 was already here" in str(bring(table))
    assert "1 has a new label" in str(bring(table, "leak"))
    assert (Block.objects.count(), Import.objects.count()) == (count, 2)


def test_one_bad_table_and_none_is_imported(db, tmp_path):
    good, bad = write(tmp_path / "a.csv", pump(ago(DAY), 300)), tmp_path / "b.csv"
    bad.write_text("time,x\n01/02/2026 10:00,1\n01/02/2026 10:01,2\n")
    examples = [Example(path.name, path, "new", ("normal",), "") for path in (good, bad)]
    with pytest.raises(Refusal, match=r"b\.csv.*date order"):
        table_imports.import_files(examples)
    assert not any([Block.objects.exists(), Import.objects.exists(), Machine.objects.exists()])


def test_examples_that_share_their_times_do_not_spoil_each_other(machine, bring, work):
    good = pump(ago(DAY), 600)
    bring(good, "normal")
    bring(pump(ago(DAY), 600, fault="imbalance"), "imbalance")
    excerpt = machine.labels.get(statement="normal").excerpts.get()
    np.testing.assert_array_equal(excerpt.source.table(excerpt.span).values, good.values)


def test_undo_brings_back_what_an_import_had_covered(sensed, feed, bring, work, people):
    sent = feed(100)
    wrong = pump(sent.span[0] - 100, 200, speed=0.5)
    table = bring(wrong, "normal").added[0]
    work()
    table_imports.undo(table, by=people["admin"])
    work()
    np.testing.assert_array_equal(Stored(sensed.id).table(wrong.span).values, sent.values)
    assert not sensed.predictions.filter(history=True, end_s__range=wrong.span).exists()
    assert (sensed.labels.accepted().count(), state(sensed)) == (1, "normal")


def test_undoing_the_import_that_a_baseline_came_from_ends_that_baseline(sensed, people):
    table_imports.undo(sensed.imports.get(), by=people["admin"])
    assert state(sensed) == "learning"
    assert not sensed.labels.accepted().exists()
    assert [channel.name for channel in sensed.channels.all()] == ["Speed"]  # marked as context


def test_an_import_undone_before_its_baseline_is_ready_teaches_nothing(
    machine, bring, work, people
):
    table_imports.undo(bring(pump(ago(DAY), 600), "normal").added[0], by=people["admin"])
    work()
    assert state(machine) == "learning"


def test_an_approved_new_normal_stops_alarming_once_promoted(sensed, feed, work, people):
    feed(900, fault="imbalance")
    alarm = sensed.alarms.get()
    review = reviews.submit(
        alarm, by=people["operator"], decision="override", cause="new_normal", reason="New rotor."
    )
    reviews.approve(review, by=people["supervisor"])
    run = runs.start("sensors", by=people["admin"])
    work()
    run.refresh_from_db()
    [replayed] = run.comparison["replayed"]
    assert (replayed["live"], replayed["candidate"]) == ({"value": 1}, {"value": 0})
    promotion.promote(run.version, by=people["admin"], reason="It is right.")
    feed(60, fault="imbalance")
    assert sensed.predictions.first().verdict == "normal"


def test_a_change_of_context_is_a_reason_to_retrain(sensed, work, people):
    def retrain():
        run = runs.start("sensors", by=people["admin"])
        work()
        return TrainingRun.objects.get(id=run.id).status

    assert retrain() == "skipped"
    channels.describe(sensed.channels.get(name=PRESSURE), by=None, context=True)
    assert retrain() == "done"


def test_history_imported_into_a_declared_time_is_not_declared(machine, bring, work, people):
    start_s = ago(DAY)
    readings.receive(machine, merge([pump(start_s, 300), pump(start_s + 900, 300)]))
    label = healthy.declare(machine, (start_s, start_s + 1200), by=people["supervisor"])
    bring(pump(start_s + 300, 600, fault="imbalance"))
    excerpt = label.excerpts.get()
    assert len(excerpt.source.table(excerpt.span)) == 600


def test_undo_withdraws_a_declaration_that_rested_on_it(machine, bring, work, people):
    table = bring(pump(ago(DAY), 600)).added[0]
    readings.receive(machine, pump(table.end_s + 1, 5))
    work()
    healthy.declare(machine, Stored(machine.id).span(), by=people["supervisor"])
    work()
    table_imports.undo(table, by=people["admin"])
    assert state(machine) == "learning"


def test_importing_again_does_not_restore_a_withdrawn_label(machine, bring, people):
    table = pump(ago(DAY), 100)
    bring(table, "normal")
    healthy.strike(machine.labels.get(), by=people["supervisor"])
    bring(table, "normal")
    assert not machine.labels.accepted().exists()


def test_averages_that_are_sent_a_step_late_are_a_live_feed(machine, work):
    readings.receive(machine, pump(int(time.time()) - 605 - 2099 * 600, 2100, step_s=600))
    work()
    assert state(machine) == "normal"


def test_a_change_of_type_is_a_reason_to_retrain(sensed, work, people, api):
    assert api("admin").patch(f"machines/{sensed.id}/", {"type": "Pump"}).json()["type"] == "Pump"
    run = runs.start("sensors", by=people["admin"])
    work()
    assert TrainingRun.objects.get(id=run.id).status == "done"


def test_confirmed_faults_are_named_on_another_machine_of_the_type(
    sensed, feed, bring, work, people
):
    other = bring(pump(ago(DAY), 1500, seed=1), "normal", machine="fan-2").machines[0]
    for machine in (sensed, other):
        machines.place(machine, by=people["admin"], type="pump")
    for _episode in range(5):
        feed(120, fault="imbalance")
        alarm = sensed.alarms.first()
        reviews.submit(alarm, by=people["operator"], decision="confirm", faults=["imbalance"])
        feed(200)
        alarms.close(alarm, by=people["operator"], note="Balanced.")
    run = runs.start("sensors", by=people["admin"])
    work()
    promotion.promote(TrainingRun.objects.get(id=run.id).version, by=people["admin"], reason="Go.")

    readings.receive(other, pump(ago(900), 300, seed=1))
    work()
    assert not other.alarms.exists()
    readings.receive(other, pump(ago(600), 120, fault="imbalance", seed=1))
    work()
    alarm = other.alarms.get()
    assert alarm.faults == alarm.shown.explanation.fault_names == ["imbalance"]
    alarms.close(alarm, by=people["operator"], note="Balanced.")
    readings.receive(other, pump(ago(300), 120, fault="blockage", seed=1))
    work()
    assert (other.alarms.first().verdict, other.alarms.count()) == ("unknown", 2)


def test_a_mistyped_context_is_refused_with_the_channels_like_it(bring):
    with pytest.raises(Refusal, match=r"Sped: .* the nearest are Speed,"):
        bring(pump(ago(86_400), 300), "normal", context=["Sped"])
