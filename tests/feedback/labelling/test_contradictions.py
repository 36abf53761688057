import itertools
import random

import pytest
from django.utils import timezone

from feedback.imports import table_imports
from feedback.labelling import contradictions, labels, overlaps
from feedback.models import Excerpt, Label, TrainingRun
from feedback.reviewing import reviews
from feedback.versions import datasets, runs
from plant.errors import Conflict
from plant.models import Import
from plant.stored import Stored
from tests import readings, sounds


@pytest.fixture
def say(sensed, people):
    """`say(100, 200, "leak")` labels those of the 1,500 imported seconds, as a log would."""

    def say(start_s, end_s, *classes):
        span = tuple(readings.ago(86_400) + s for s in (start_s, end_s))
        return labels.on_readings(Stored(sensed.id), [span], classes, "log", people["admin"])

    return say


@pytest.fixture
def taught(people):
    """What a run on readings would learn, in seconds from the start of the import."""

    def taught():
        dataset = datasets.freeze(runs.start("sensors", by=people["admin"]))
        return sorted(
            (*(round(s - readings.ago(86_400)) for s in e.span), "+".join(e.labels))
            for e in datasets.examples(dataset.learned + dataset.held_out)
        )

    return taught


def healthy():
    return Label.objects.accepted().get(statement="normal")


def test_a_disputed_span_is_left_out_of_both_sides_and_the_version_says_so(say, taught, work):
    say(100, 200, "leak")
    say(1400, 1499, "background")
    say(200, 200.5, "disturbance")  # leaves a piece with no row in it
    say(200.7, 300, "disturbance")
    assert taught()[0] == (0, 100, "normal")
    assert taught()[-1] == (300, 1400, "normal")
    assert {classes for *_span, classes in taught()} == {"normal"}
    TrainingRun.objects.filter(status="queued").update(status="failed")
    run = runs.start("sensors", by=None)
    work()
    run.refresh_from_db()
    assert "contradict each other in 4 places" in run.version.notes[-1]


def test_settling_for_the_fault_keeps_the_rest_of_the_healthy_label(say, taught, people):
    fault, old = say(100, 200, "leak"), healthy()
    contradictions.settle(old, [fault.id], by=people["supervisor"])
    assert taught() == [(0, 100, "normal"), (100, 200, "leak"), (200, 1499, "normal")]
    assert [excerpt.rows for excerpt in healthy().excerpts.all()] == [100, 1299]
    assert (healthy().episode, healthy().created_at) == (old.episode, old.created_at)
    assert old.excerpts.get().rows == 1500
    assert not contradictions.unsettled()
    with pytest.raises(Conflict, match="changed meanwhile"):
        contradictions.settle(fault, [old.id], by=people["second"])


def test_settling_for_health_keeps_what_else_the_fault_covers(say, bring, taught, people):
    bring(readings.pump(readings.ago(86_400 - 1500), 100))
    contradictions.settle(say(1400, 1599, "leak"), [healthy().id], by=people["supervisor"])
    assert taught() == [(0, 1499, "normal"), (1499, 1599, "leak")]


def test_undoing_an_import_ends_its_first_baseline_after_a_settling_too(say, sensed, people):
    contradictions.settle(healthy(), [say(100, 200, "leak").id], by=people["supervisor"])
    Label.objects.filter(statement="fault").update(withdrawn_at=timezone.now())
    table_imports.undo(Import.objects.get(), by=people["admin"])
    assert not sensed.deployments.exists()


def test_tables_with_the_same_times_are_different_data(say, bring):
    say(100, 200, "leak")
    later = readings.pump(readings.ago(86_400), 300, seed=1)
    bring(later, "normal")  # the log's label says nothing of what was imported after it
    bring(readings.pump(readings.ago(86_400), 300, fault="imbalance"), "imbalance")
    [only] = contradictions.unsettled()
    assert only.overlaps[0].first.origin_id == Import.objects.last().id


def test_two_faults_on_one_span_train_once_as_both(say, taught):
    Label.objects.update(withdrawn_at=timezone.now())
    say(0, 600, "leak")
    say(500, 700, "rub")
    say(650, 900, "background")
    assert not contradictions.unsettled()
    assert taught() == [
        (0, 500, "leak"),
        (500, 600, "leak+rub"),
        (600, 700, "rub"),
        (700, 900, "background"),
    ]


def test_a_clip_is_settled_on_the_page(alarm, people, teach, client):
    review = reviews.submit(alarm, by=people["operator"], decision="confirm", faults=["whine"])
    teach(sounds.faulty, [1000, 1001], "normal")  # the alarm's two clips
    run = runs.start("sound", by=people["admin"])
    dataset = datasets.freeze(run)
    assert (dataset.left_out, len(datasets.examples(dataset.learned))) == (2, 30)

    client.force_login(people["supervisor"], "django.contrib.auth.backends.ModelBackend")
    url = "/faults/contradictions/"
    page = client.get(url).text
    assert all(part in page for part in ("Whine", "operator", f"/clips/{alarm.shown.capture_id}/"))
    for left, standing in ((1, "accepted"), (0, "withdrawn")):
        first = contradictions.unsettled()[0]
        client.post(url, {"right": first.healthy_id, "wrong": first.other_id})
        review.refresh_from_db()
        assert (datasets.freeze(run).left_out, review.state) == (left, standing)
    assert len(datasets.examples(datasets.freeze(run).learned)) == 32


def test_all_that_the_page_showed_against_a_healthy_label_are_settled_at_once(say, people, client):
    first, second, later = (say(start, start + 50, "leak") for start in (100, 300, 500))
    client.force_login(people["supervisor"], "django.contrib.auth.backends.ModelBackend")
    typed = {"right": first.id, "wrong": healthy().id, "through": second.id}
    client.post("/faults/contradictions/", typed)
    assert [each.other_id for each in contradictions.unsettled()] == [later.id]


def test_the_sweep_finds_what_comparing_all_pairs_does(machine):
    chance, now = random.Random(0), timezone.now()
    origins = [None, *(Import.objects.create().id for _ in range(2))]
    excerpts = []
    for _ in range(150):
        statement = chance.choice(["normal", "fault", "background"])
        label = Label.objects.create(machine=machine, statement=statement, start=now, end=now)
        start_s = chance.randrange(200)
        span = {"start_s": start_s, "end_s": start_s + chance.randrange(1, 20)}
        excerpts.append(
            Excerpt.objects.create(label=label, origin_id=chance.choice(origins), **span)
        )

    expected = {0: set(), 1: set(), 2: set()}  # by how many of the pair say healthy
    for a, b in itertools.combinations(excerpts, 2):
        span = max(a.start_s, b.start_s), min(a.end_s, b.end_s)
        if span[0] < span[1] and len({a.origin_id, b.origin_id} - {None}) < 2:
            expected[sum(e.label.statement == "normal" for e in (a, b))].add((span, a.id, b.id))
    for find, healthy_count in ((overlaps.coincidences, 0), (overlaps.disputes, 1)):
        found = [(s, *sorted(c.excerpt_id for c in pair)) for s, *pair in find(Label.objects.all())]
        assert sorted(found) == sorted(expected[healthy_count]) != []
