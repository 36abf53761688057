from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from detection.alarms import EXPLAIN
from explain.figures import contrasts
from feedback.baselines import learning, rebaselining
from feedback.imports import importing
from feedback.labelling import contradictions, healthy
from feedback.models import Label
from feedback.reviewing import closing, misses, reviews
from feedback.versions import datasets, promotion, runs
from ml_core.errors import Refusal
from ml_core.examples import Example
from plant import captures, readings, repairs
from plant.errors import Conflict
from plant.models import Machine
from plant.stored import Stored
from tests import photos, sounds
from tests.readings import PRESSURE, ago, pump


def at(time_s):
    return datetime.fromtimestamp(time_s, UTC)


def hours_ago(hours):
    return timezone.now() - timedelta(hours=hours)


def healthy_examples(kind):
    """What a retraining by an admin would read as healthy."""
    run = runs.queue(kind, Machine.objects.all(), by=None)
    dataset = datasets.freeze(run)
    runs.fail(run.id, "Only its data was wanted.")
    return [
        e for e in datasets.examples(dataset.learned + dataset.held_out) if e.labels == ("normal",)
    ]


def live(machine):
    return machine.deployments.get().version


@pytest.fixture
def boss(people):
    return people["supervisor"]


@pytest.fixture
def mend(machine, boss, work):
    """Proposes a new baseline after a repair of some hours ago."""

    def mend(kind, hours):
        repair = repairs.log(machine, by=boss, note="New impeller", at=hours_ago(hours))
        proposal = rebaselining.propose(machine, kind, "repair", by=boss, repair=repair)
        work(skip=[EXPLAIN])
        proposal.refresh_from_db()
        return proposal

    return mend


@pytest.fixture
def repaired(machine, bring, work):
    """Learned three days ago. Since a repair it runs a bar higher, and it ran in at five more."""
    bring(pump(ago(3 * 86_400), 1500), "normal")
    work()
    for start_s, rows, more in ((ago(30 * 3600), 300, 5), (ago(3 * 3600), 2100, 1)):
        table = pump(start_s, rows)
        higher = table.values + more * (np.array(table.channels) == PRESSURE)
        readings.receive(machine, replace(table, values=higher))
    work(skip=[EXPLAIN])
    return machine


def test_a_repair_replaces_the_healthy_data_once_accepted_and_can_be_rolled_back(
    repaired, mend, boss, people, bring
):
    old, before = live(repaired), [e.span for e in healthy_examples("sensors")]
    proposal = mend("sensors", hours=40)
    moved = proposal.contrast["channels"][0]
    assert (proposal.stage, moved["name"]) == ("ready", PRESSURE)
    assert moved["new"][1] - moved["old"][1] == pytest.approx(1, abs=0.1)
    assert (
        proposal.contrast["flagged_percent"]["old"]
        > 90
        > 5
        > proposal.contrast["flagged_percent"]["new"]
    )
    assert (live(repaired), [e.span for e in healthy_examples("sensors")]) == (old, before)
    with pytest.raises(Conflict, match="only by being accepted"):
        promotion.promote(proposal.run.version, by=people["admin"], reason="Why not")
    with pytest.raises(PermissionDenied):
        rebaselining.accept(proposal, by=people["operator"])

    rebaselining.accept(proposal, by=boss)
    assert live(repaired) == proposal.run.version
    bring(pump(ago(5 * 86_400), 300), "normal")  # more from before the repair
    [span] = [e.span for e in healthy_examples("sensors")]
    assert span[0] > ago(16 * 3600)
    with pytest.raises(Conflict, match="would undo"):
        promotion.promote(old, by=people["admin"])

    rebaselining.roll_back(proposal, by=boss)
    assert live(repaired) == old
    assert [e.span for e in healthy_examples("sensors")][:-1] == before


def test_it_waits_for_the_run_in_and_then_for_data(sensed, mend, boss, feed, work):
    early = mend("sensors", hours=1)
    assert (early.stage, early.have, early.need) == ("waiting", 0, 2000)
    with pytest.raises(Conflict, match="already proposed"):
        mend("sensors", hours=2)
    with pytest.raises(Conflict):
        rebaselining.accept(early, by=boss)
    rebaselining.discard(early, by=boss)

    proposal = mend("sensors", hours=28)
    feed(1000)
    rebaselining.resume()
    proposal.refresh_from_db()
    assert (proposal.stage, proposal.have, Label.objects.count()) == ("waiting", 1000, 1)
    feed(1000)
    rebaselining.resume()
    work()
    proposal.refresh_from_db()
    assert proposal.stage == "ready"


def test_striking_a_time_leaves_the_rest_and_ends_a_contradiction(sensed, boss, work):
    first_s, last_s = Stored(sensed.id).span()
    times = {"start": at(first_s + 500), "end": at(first_s + 800)}
    misses.report(sensed, by=boss, **times)
    assert contradictions.unsettled()
    proposal = rebaselining.propose(sensed, "sensors", "strike", by=boss, **times)
    work()
    rebaselining.accept(proposal, by=boss)
    kept = np.array([e.span for e in healthy_examples("sensors")]) - first_s
    assert kept == pytest.approx(np.array([(0, 500), (800, last_s - first_s)]), abs=1)
    assert not contradictions.unsettled()
    assert {label.statement for label in live(sensed).run.learned.all()} == {
        "normal"
    }  # the report waits for an admin's retraining
    with pytest.raises(Refusal, match="None of its healthy data"):
        rebaselining.propose(sensed, "sensors", "strike", by=boss, **times)


def test_a_provisional_baseline_is_offered_a_fuller_one(sensed, boss, bring, work, monkeypatch):
    def standing():
        return healthy.standing(sensed.deployments.get(), healthy.stored_span(sensed, "sensors"))

    assert (standing().provisional, standing().fuller_is_ready) == (True, False)
    bring(pump(ago(9 * 86_400), 600))
    work()
    assert not standing().fuller_is_ready  # the week between holds no readings
    monkeypatch.setattr(healthy, "SETTLED", timedelta(minutes=30))
    assert standing().fuller_is_ready
    start, end = map(at, standing().stored)
    proposal = rebaselining.propose(sensed, "sensors", "fuller", by=boss, start=start, end=end)
    work()
    rebaselining.accept(proposal, by=boss)
    assert not standing().provisional


@pytest.mark.parametrize("meanwhile", ["withdrawn", "faulty"])
def test_a_proposal_whose_data_has_changed_cannot_be_accepted(repaired, mend, boss, meanwhile):
    proposal = mend("sensors", hours=40)
    if meanwhile == "withdrawn":
        healthy.strike(proposal.leaving.get(), by=boss)
    else:
        misses.report(repaired, by=boss, start=hours_ago(3), end=hours_ago(2))
    with pytest.raises(Conflict, match="Propose it anew"):
        rebaselining.accept(proposal, by=boss)


def test_sound_keeps_its_faults_and_leaves_other_machines_alone(
    machine, teach, send, work, people, boss, monkeypatch
):
    monkeypatch.setitem(learning.NEED_FED, "sound", 10)
    for name in ("fan-1", "fan-2"):
        teach(sounds.healthy, range(10), "normal", machine=name)
    work()
    teach(sounds.faulty, range(20, 23), "imbalance")
    run = runs.start("sound", by=None)
    work(skip=[EXPLAIN])
    run.refresh_from_db()
    promotion.promote(run.version, by=people["admin"], reason="It is a test")
    teach(sounds.faulty, range(30, 32), "unpromoted")

    later = timezone.now() + timedelta(days=2)
    repair = repairs.log(machine, by=boss, note="New motor")
    monkeypatch.setattr(timezone, "now", lambda: later + (datetime.now(UTC) - repair.at))
    clips = [send(sounds.humming) for _ in range(10)]
    proposal = rebaselining.propose(machine, "sound", "repair", by=boss, repair=repair)
    work(skip=[EXPLAIN])
    rebaselining.accept(proposal, by=boss)

    assert live(machine).faults == ["imbalance"]
    assert [d.machine.name for d in run.version.deployments.all()] == ["fan-2"]
    own = {int(e.id) for e in healthy_examples("sound") if e.machine == "fan-1"}
    assert own == {clip.id for clip in clips}
    assert max(contrasts.octaves(proposal.contrast), key=lambda row: row["change"])["hz"] == 1000
    assert send(sounds.humming).verdict == "normal"


def test_photos_show_what_would_join(machine, boss, work, tmp_path):
    photos.require_weights()
    paths = photos.write(tmp_path, photos.good, range(12))
    importing.import_examples(
        [Example(p.name, p, "fan-1", ("normal",), p.name) for p in paths[:10]], by=None
    )
    work()
    sent = [captures.receive(machine, path, name=path.name) for path in paths[10:]]
    work(skip=[EXPLAIN])
    proposal = rebaselining.propose(
        machine, "photo", "fuller", by=boss, start=hours_ago(1), end=hours_ago(0)
    )
    work(skip=[EXPLAIN])
    proposal.refresh_from_db()
    assert set(proposal.contrast["new"]) == {photo.id for photo in sent}


def flagged_in(proposal, alarm):
    spans = healthy.covered(proposal.joining.all())
    return sum(any(a <= p.end_s <= b for a, b in spans) for p in alarm.evidence.all())


def test_a_fault_found_on_closing_is_not_healthy(sensed, feed, mend, people):
    feed(2100)
    feed(300, fault="imbalance")
    alarm = sensed.alarms.get(data_problem=False)
    closing.close(
        alarm, by=people["operator"], note="Rebalanced", faults=["imbalance"], repaired=True
    )
    proposal = mend("sensors", hours=28)
    assert (proposal.stage, flagged_in(proposal, alarm)) == ("ready", 0)


def test_a_waiting_override_trains_nothing(sensed, feed, mend, people):
    feed(2100)
    feed(300, fault="imbalance")
    alarm = sensed.alarms.get(data_problem=False)
    reviews.submit(
        alarm, by=people["operator"], decision="override", faults=["rub"], reason="It rubs"
    )
    proposal = mend("sensors", hours=28)
    assert (proposal.stage, flagged_in(proposal, alarm)) == ("ready", 0)


@pytest.mark.parametrize("how", ["sensor", "other kind"])
def test_doubt_after_training_outdates(sensed, feed, mend, people, boss, how):
    feed(2100)
    table = feed(300, fault="imbalance")
    alarm = sensed.alarms.get(data_problem=False)
    proposal = mend("sensors", hours=28)
    if how == "sensor":
        review = reviews.submit(
            alarm, by=people["operator"], decision="override", cause="sensor", reason="Loose"
        )
        reviews.approve(review, by=boss)
    else:
        misses.report(
            sensed, by=boss, start=at(table.span[0]), end=at(table.span[1]), kinds=["sound"]
        )
    assert flagged_in(proposal, alarm)
    with pytest.raises(Conflict):
        rebaselining.accept(proposal, by=boss)


def test_a_new_normal_clears_only_its_span(sensed, feed, people, boss, work):
    a, _ = feed(300).span
    feed(60, fault="imbalance")
    alarm = sensed.alarms.get(data_problem=False)
    review = reviews.submit(
        alarm, by=people["operator"], decision="override", cause="new_normal", reason="x"
    )
    reviews.approve(review, by=boss)
    _, b = feed(600, fault="imbalance").span
    proposal = rebaselining.propose(sensed, "sensors", "fuller", by=boss, start=at(a), end=at(b))
    assert flagged_in(proposal, alarm) == 0


def test_roll_back_leaves_other_labels(sensed, boss, work, feed):
    a, b = feed(600).span
    healthy.declare(sensed, (a, a + 300), by=boss)
    proposal = rebaselining.propose(
        sensed, "sensors", "strike", by=boss, start=at(a + 100), end=at(a + 150)
    )
    work()
    rebaselining.accept(proposal, by=boss)
    later = healthy.declare(sensed, (a, b), by=boss)
    rebaselining.roll_back(proposal, by=boss)
    later.refresh_from_db()
    assert later.withdrawn_at is None


def test_a_rolled_back_baseline_does_not_return(repaired, mend, boss, people, bring, work):
    proposal = mend("sensors", hours=40)
    rebaselining.accept(proposal, by=boss)
    run = runs.start("sensors", by=None)
    work(skip=[EXPLAIN])
    run.refresh_from_db()
    rebaselining.roll_back(proposal, by=boss)
    assert repaired in promotion.spared(run.version)


@pytest.fixture
def struck(sensed, boss, work):
    start_s, _end_s = Stored(sensed.id).span()
    span = {"start": at(start_s + 100), "end": at(start_s + 200)}
    proposal = rebaselining.propose(sensed, "sensors", "strike", by=boss, **span)
    work()
    rebaselining.accept(proposal, by=boss)
    return proposal


def test_rolling_back_never_restores_what_was_withdrawn_since(struck, boss):
    healthy.strike(struck.joining.get(), by=boss)
    with pytest.raises(Conflict, match="retrain"):
        rebaselining.roll_back(struck, by=boss)


def test_an_admin_goes_back_past_a_new_baseline_only_with_a_reason(struck, sensed, people):
    with pytest.raises(Conflict, match="undo"):
        promotion.promote(struck.replaces, by=people["admin"])
    promotion.promote(struck.replaces, by=people["admin"], reason="It was better.")
    assert live(sensed) == struck.replaces


def test_a_supervisor_adds_nothing_to_a_settled_baseline(sensed, boss, feed, monkeypatch):
    monkeypatch.setattr(healthy, "SETTLED", timedelta(minutes=20))
    start, end = map(at, feed(600).span)
    with pytest.raises(Refusal, match="settled"):
        rebaselining.propose(sensed, "sensors", "fuller", by=boss, start=start, end=end)
