from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from detection import folds
from detection.alarms import EXPLAIN
from detection.models import Prediction
from feedback.imports import table_imports
from feedback.labelling import labels
from feedback.retention import folding
from feedback.reviewing import hindsight, misses
from plant import jobs, machines, readings
from plant.models import Capture, Import
from tests import sounds
from tests.readings import ago, pump


@pytest.fixture
def fold(work):
    def fold():
        folding.find_work()
        work(skip=[EXPLAIN])

    return fold


def listed(api, query=""):
    pages = [api.get(f"predictions/?page_size=170{query}").json()]
    while pages[-1]["next"]:
        pages.append(api.get(pages[-1]["next"].partition("/api/v1/")[2]).json())
    found = [each for page in pages for each in page["results"]]
    assert len(found) == pages[0]["count"]
    return found


def test_folding_leaves_few_rows_and_changes_nothing_that_people_see(
    sensed, feed, fold, api, client, people
):
    first = feed(1500)
    feed(120, fault="imbalance")
    feed(300, speed=0.0)
    last = feed(900)
    client.force_login(people["admin"])
    start = datetime.fromtimestamp(first.span[0] + 640, UTC)
    miss = misses.report(sensed, start=start, end=start + timedelta(minutes=2), by=people["admin"])
    misses.take_back(miss, by=people["admin"])
    miss.labels.all().delete()

    def seen():
        pages = ["trend.json?kind=sensors", f"timeline.json?last={last.span[1] - first.span[0]}"]
        drawn = [client.get(f"/machines/{sensed.id}/{page}").json() for page in pages]
        return listed(api("operator")), drawn, hindsight.why(miss)

    before, rows = seen(), Prediction.objects.filter(verdict="normal").count()
    fold()
    assert Prediction.objects.filter(verdict="normal").count() < rows / 3
    assert seen() == before


def test_a_short_label_that_comes_after_the_folding_has_its_verdicts(sensed, feed, fold, people):
    feed(1800)
    fold()
    start = folds.period_of(Prediction.objects.filter(folded__gt=50).first().end)
    span = {"start": start + timedelta(minutes=2), "end": start + timedelta(minutes=4)}
    label = misses.report(sensed, **span, by=people["admin"]).labels.get()
    assert labels.unfold_verdicts(label).count() >= 23  # one every 5 s


def test_readings_sent_again_get_no_second_verdict(sensed, feed, fold, api, work):
    table = feed(1800)
    before = listed(api("operator"))
    fold()
    readings.receive(sensed, table.take(slice(620, 700)))
    work()
    assert listed(api("operator")) == before


def test_a_feed_that_is_behind_is_still_weighed_with_its_latest_verdicts(sensed, feed, fold):
    feed(1800)
    latest = list(sensed.predictions.all()[: folding.LATEST["sensors"]])
    fold()
    assert list(sensed.predictions.all()[: len(latest)]) == latest


def test_a_verdict_that_awaits_its_heatmap_keeps_its_row(sensed, feed, fold):
    feed(1800)
    wanted, beside = sensed.predictions.filter(history=False).reverse()[50:52]
    jobs.enqueue(EXPLAIN, wanted.id)
    later = sensed.predictions.filter(end__gt=beside.end).reverse()[3]
    fold()
    assert [*Prediction.objects.filter(id__in=[wanted.id, later.id])] == [wanted]


def test_undoing_an_import_spares_its_neighbours_verdicts(sensed, bring, work, fold, api, people):
    start_s = ago(7200) // 600 * 600
    bring(pump(start_s, 900))
    work()
    before = listed(api("operator"))
    bring(pump(start_s + 900, 900))
    work()
    fold()
    table_imports.undo(Import.objects.first(), by=people["admin"])
    work()
    assert listed(api("operator")) == before


def test_old_clips_with_no_file_keep_their_scores(watched, send, fold, api, monkeypatch):
    monkeypatch.setitem(folding.LATEST, "sound", 1)
    monkeypatch.setattr(folding, "WORTH_A_JOB", 0)
    long_ago = folds.period_of(timezone.now() - timedelta(days=20))
    old = [send(sounds.healthy, recorded_at=long_ago + timedelta(minutes=n)) for n in range(8)]
    send(sounds.healthy)
    Capture.objects.filter(id__in=[c.id for c in old[:-1]]).update(
        cleared=True, received_at=long_ago
    )
    before = listed(api("operator"))
    fold()
    kept = Capture.objects.filter(id__in=[c.id for c in old])
    assert set(kept) == {old[0], old[-2], old[-1]}
    gone = {c.id for c in old[1:-2]}
    expected = [each | {"capture": None} if each["capture"] in gone else each for each in before]
    assert listed(api("operator")) == expected
    assert len(listed(api("operator"), f"&capture={old[-2].id}")) == 1


@settings(
    max_examples=15,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(seed=st.integers(0, 999), size=st.integers(1, 90))
def test_any_page_of_several_machines_is_in_order(machine, monkeypatch, seed, size):
    monkeypatch.setitem(folding.LATEST, "sensors", 2)
    random, start = np.random.default_rng(seed), timezone.now() - timedelta(hours=2)

    def told(verdicts):
        return [(p.id, p.machine_id, p.start, p.end, p.end_s, p.score, p.verdict) for p in verdicts]

    with transaction.atomic():
        both = [machine, machines.add(machines.described("fan-2"), by=None)]
        Prediction.objects.bulk_create(
            Prediction(
                machine=each,
                kind="sensors",
                start=end - timedelta(seconds=30),
                end=end,
                start_s=end.timestamp() - 30,
                end_s=end.timestamp(),
                verdict=random.choice(["normal", "unknown"], p=[0.9, 0.1]),
                score=random.normal(),
            )
            for each in both
            for end in (start + timedelta(minutes=int(m)) for m in random.choice(60, 40, False))
        )
        whole = told(Prediction.objects.all())
        for each in both:
            folding.fold(each.id)
        assert Prediction.objects.count() < len(whole)
        for first in range(0, len(whole) + size, size):
            page = slice(first, first + size)
            assert told(folds.Unfolded(Prediction.objects.all())[page]) == whole[page]
        transaction.set_rollback(True)
