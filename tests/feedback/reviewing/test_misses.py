from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from detection import alarms, maintenance
from detection.models import ModelVersion
from feedback.reviewing import hindsight, misses
from feedback.versions import datasets, runs
from ml_core.errors import Refusal
from plant.errors import Conflict
from tests import sounds


@pytest.fixture
def report(machine, people):
    def report(minutes=60, **said):
        now = timezone.now()
        times = {"start": now - timedelta(minutes=minutes), "end": now}
        return misses.report(machine, by=people["operator"], **times | said)

    return report


@pytest.fixture
def judged(shift):
    """As `shift.hear`, with a version to have judged them."""
    version = ModelVersion.objects.create(kind="sound", miss_cost=10)

    def judged(letters, **options):
        shift.hear(letters, **options)
        shift.machine.predictions.update(version=version)

    return judged


def test_a_report_teaches_the_clips_of_its_time_until_it_is_taken_back(
    watched, send, report, people
):
    now = timezone.now()
    _early, inside = (send(sounds.healthy, recorded_at=now - timedelta(hours=h)) for h in (2, 0.5))
    miss = report(faults=["Loose  Belt"])

    def taught():
        examples = datasets.examples(datasets.freeze(runs.start("sound", by=None)).learned)
        return [(int(e.id), e.labels) for e in examples if e.labels != ("normal",)]

    assert taught() == [(inside.id, ("loose belt",))]
    misses.take_back(miss, by=people["supervisor"])
    assert taught() == []
    with pytest.raises(Conflict):
        misses.take_back(miss, by=people["operator"])


def test_only_its_author_or_a_supervisor_takes_it_back(machine, people):
    now = timezone.now()
    miss = misses.report(machine, by=people["admin"], start=now - timedelta(hours=1), end=now)
    with pytest.raises(PermissionDenied):
        misses.take_back(miss, by=people["operator"])


def test_a_clip_is_cut_to_the_span(shift, report):
    shift.hear(".")
    [excerpt] = report(minutes=0.1).labels.get().excerpts.all()
    assert excerpt.span == pytest.approx((4, 10))


def test_readings_are_labelled_and_the_score_is_given(sensed, feed, report):
    start_s, end_s = feed(600).span
    times = [datetime.fromtimestamp(at_s, UTC) for at_s in (start_s + 300, end_s)]
    miss = report(start=times[0], end=times[1])
    label = miss.labels.get()
    assert (label.statement, label.excerpts.get().rows) == ("background", 300)
    [sentence] = hindsight.why(miss)
    assert sentence.startswith("Its readings seemed normal")
    assert not report(start=times[0], end=times[1], kinds=["sound"]).labels.exists()


def test_of_photos_only_those_picked_are_labelled(shift, machine, report):
    shift.hear("...", apart=40, kind="photo")
    last, _middle, first = machine.captures.all()
    with pytest.raises(Refusal, match="Pick the photos"):
        report()
    with pytest.raises(Refusal, match="not of this machine in that time"):
        report(photos=[first])
    assert not machine.misses.exists()
    assert report(photos=[last]).labels.get().excerpts.get().capture == last


def test_a_time_with_no_data_is_on_record_and_says_so(report):
    miss = report()
    assert not miss.labels.exists()
    assert "no data" in hindsight.why(miss)[0]


@pytest.mark.parametrize(("minutes", "cause"), [(-5, "in the past"), (32 * 1440, "31 days")])
def test_an_impossible_span_is_refused(report, minutes, cause):
    with pytest.raises(Refusal, match=cause):
        report(minutes)


@pytest.mark.parametrize(
    ("letters", "words"),
    [
        ("..~.", "only 95% of the threshold"),
        ("x..x.", "2 of 5 verdicts"),
        ("ddd", "known disturbance"),
        ("___", "could not be judged"),
        ("xx", "An alarm began only at"),
    ],
)
def test_the_reason_fits_the_verdicts(judged, report, letters, words):
    judged(letters)
    assert words in hindsight.why(report())[0]


def test_a_late_alarm_is_explained_by_what_came_before_it(judged, report):
    judged("~.xxx")
    before, late = hindsight.why(report())
    assert ("95%" in before, "began only at" in late) == (True, True)
    assert hindsight.why(report(minutes=1)) == [
        "An alarm was already open. See how it was answered."
    ]


def test_imported_examples_are_of_no_time(watched, report):
    assert "no data" in hindsight.why(report())[0]


def test_maintenance_is_given_as_the_reason(judged, shift, machine, people, report):
    maintenance.plan(machine, by=people["operator"], reason="Belts", end=shift.later(hours=1))
    judged("xxx")
    assert "maintenance window" in hindsight.why(report())[0]


def test_a_past_shelving_is_shown_for_as_long_as_it_lasted(judged, shift, people, report):
    judged("xx")
    alarms.shelve(shift.alarm, by=people["operator"], reason="Known", hours=0.5)
    shift.wait(minutes=30)
    shift.wait(minutes=10)
    miss = report()
    [shelf] = [h for h in hindsight.happenings(miss.machine, miss.span) if h.lane == "shelf"]
    assert shelf.span[1] - shelf.span[0] == pytest.approx(1800)
    assert "shelved" in hindsight.why(miss)[-1]
    assert "shelved" not in hindsight.why(report(minutes=5))[0]


def test_a_late_shelving_does_not_explain_the_hours_before(shift, people, machine):
    start = shift.now
    shift.hear("~" * 10, apart=30)
    alarms.shelve(shift.hear("xx"), by=people["operator"], reason="Known.")
    machine.predictions.update(version=ModelVersion.objects.create(kind="sound", miss_cost=10))
    shift.wait(minutes=1)
    why = hindsight.why(misses.report(machine, by=people["operator"], start=start, end=shift.now))
    assert ("95%" in why[0], "shelved" in why[-1]) == (True, True)
