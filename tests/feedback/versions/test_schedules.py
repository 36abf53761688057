from datetime import UTC, datetime, timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from detection.models import Deployment, ModelVersion
from feedback.models import Label, Schedule, TrainingRun
from feedback.versions import runs, schedules
from tests import sounds


@pytest.fixture
def label(machine):
    """Gives a watched machine some labels."""
    version = ModelVersion.objects.create(kind="sound", folder_name="x", miss_cost=10)
    Deployment.objects.create(machine=machine, kind="sound", version=version)

    def label(count, **fields):
        usual = {"kind": "sound", "statement": "background", "source": "review"}
        now = timezone.now()
        return [machine.labels.create(start=now, end=now, **usual | fields) for _ in range(count)]

    return label


@pytest.fixture
def plan(api):
    return lambda **body: api("admin").post("training-runs/schedules/", {"kind": "sound", **body})


def started():
    before = list(TrainingRun.objects.values_list("id", flat=True))
    schedules.start_due()
    return TrainingRun.objects.exclude(id__in=before).first()


def fall_due():
    Schedule.objects.update(due_at=timezone.now() - timedelta(days=3))


def test_nothing_retrains_by_itself_until_an_admin_says_so(label, people, plan):
    label(50)
    assert not started()
    with pytest.raises(PermissionDenied):
        schedules.change("sound", by=people["supervisor"], day="daily", hour=2, after_labels=1)
    assert plan(after_labels=0).status_code == plan(hour=24).status_code == 400


def test_new_labels_start_one_run_and_a_failure_waits_for_as_many_again(label, plan):
    plan(after_labels=3)
    label(2)
    label(5, kind="photo")
    label(1, withdrawn_at=timezone.now())
    label(1, statement="sensor")
    label(1, statement="normal", source=Label.Source.SPOT_CHECK)
    assert not started()
    label(1)
    run = started()
    assert run.why == "After 3 new labels"
    runs.fail(run.id, "It broke.")
    label(2)
    assert not started()
    label(1)
    assert started()


def test_what_a_first_baseline_learned_is_not_new(label, machine):
    run = runs.queue("sound", [machine], by=None, first_baseline=True)
    run.learned.set(label(8, statement="normal"))
    label(2)
    assert schedules.new_labels("sound") == 2


def test_missed_times_make_one_run_once_the_one_under_way_has_ended(label, plan, people):
    label(1)
    plan(day="daily")
    assert not started()
    under_way = runs.start("sound", by=people["admin"])
    fall_due()
    assert not started()
    runs.cancel(under_way, by=people["admin"])
    run = started()
    assert run.why == "On schedule"
    runs.fail(run.id, "It broke.")
    assert not started()


def test_three_failures_in_a_row_pause_it_until_it_is_saved_again(label, plan, api):
    label(1)
    plan(day="daily")
    for _ in range(3):
        fall_due()
        runs.fail(started().id, "It broke.")
    fall_due()
    assert not started()
    assert api("operator").get("training-runs/schedules/").json()["results"][0]["paused"]
    plan(day="daily")
    fall_due()
    assert started()


def test_a_scheduled_run_promotes_nothing(watched, teach, plan, work):
    live = watched.deployments.get().version
    plan(after_labels=1)
    teach(sounds.healthy, [100], "normal")
    run = started()
    work()
    run.refresh_from_db()
    assert run.version
    assert watched.deployments.get().version == live


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(Schedule.WEEK),
    st.integers(0, 23),
    st.datetimes(datetime(2026, 1, 1), datetime(2027, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
)
def test_the_next_time_is_within_a_week_on_the_plants_clock(day, hour, now):
    with timezone.override("Europe/Berlin"):
        due = schedules.next_time(day, hour, now)
    assert (f"{due:%A}".lower(), due.hour, str(due.tzinfo)) == (day, hour, "Europe/Berlin")
    assert timedelta(0) < due - now <= timedelta(days=7, hours=1)
