"""The rules of an episode, on verdicts that are given rather than scored."""

import itertools
from datetime import timedelta

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from detection import alarms, scoring, silences, status
from detection.models import Alarm, Feed
from feedback.reviewing import reviews
from ml_core.results import Prediction
from plant.errors import Conflict
from plant.models import Capture
from tests.shifts import WINDOWS


@pytest.fixture
def hear(machine):
    """`hear("..xx")` records a clip a letter, `apart` minutes after the one before."""
    numbers = itertools.count()
    clock = [timezone.now() - timedelta(days=30)]

    def hear(letters, apart=1, late_by=0, as_one=False, source=Capture.Source.FEED):
        for clip in [letters] if as_one else letters:
            clock[0] += timedelta(minutes=apart)
            capture = machine.captures.create(
                source=source,
                sha256=str(next(numbers)),
                duration_s=10 * len(clip),
                recorded_at=clock[0],
                received_at=clock[0] + timedelta(minutes=late_by),
                timed=True,
            )
            windows = [
                Prediction(10 * i, 10 * i + 10, threshold=1, **WINDOWS[letter])
                for i, letter in enumerate(clip)
            ]
            scoring.record(capture, None, windows)
        return list(machine.alarms.filter(data_problem=False).order_by("id"))

    return hear


@pytest.mark.parametrize(
    ("letters", "count"),
    [("x", 0), ("X", 0), ("x..x..x", 0), ("xx", 1), ("x.x", 1), ("x__x", 1), ("xx..xx..x.x", 1)],
)
def test_an_alarm_opens_on_two_of_the_last_three(hear, letters, count):
    assert len(hear(letters)) == count


@pytest.mark.parametrize(("letters", "count"), [(".X", 1), (".x", 0), (".d", 0)])
def test_one_clear_deviation_is_enough_where_clips_are_hours_apart(hear, letters, count):
    assert len(hear(letters, apart=61)) == count


def test_it_returns_to_normal_after_thirty_minutes_of_normal_running(hear):
    assert hear("xx" + "." * 30)[0].state == "active"
    [alarm] = hear(".")
    assert alarm.state == "returned"
    assert alarm in Alarm.objects.listed()  # until it is seen
    assert len(hear("xx")) == 2


def test_a_lone_flagged_clip_does_not_restart_the_thirty_minutes(hear):
    assert hear("xx" + "." * 20 + "x" + "." * 15)[0].state == "returned"


def test_no_data_never_clears_an_alarm(hear):
    assert hear("xx." + "_" * 60 + ".")[0].state == "active"


@pytest.mark.parametrize("lasting", ["ddddddddd", "dd.d.dd.d"])
def test_a_disturbance_alarms_only_if_it_lasts(hear, lasting):
    assert hear("dddddddd..ddddd..") == []
    assert hear(lasting)[0].priority == Alarm.Priority.LOW


@pytest.mark.parametrize(
    ("letters", "again"), [("xxx", False), ("xXx", False), ("XXX", True), ("ff", True)]
)
def test_only_a_clear_worsening_or_another_fault_alerts_again(hear, people, letters, again):
    alarms.acknowledge(hear("xx")[0], by=people["operator"])
    [alarm] = hear(letters)
    assert (alarm.seen_at is None) == again


def test_a_closed_alarm_is_not_reopened_by_its_own_evidence(hear, people):
    alarms.close(hear("xx")[0], by=people["operator"], note="Tightened the guard.")
    assert len(hear("x")) == 1
    assert len(hear("x")) == 2


def test_imported_history_pages_no_one(hear):
    assert hear("XXXX", source=Capture.Source.HISTORY) == []


def test_late_data_pages_only_if_it_is_the_newest_evidence(hear):
    hear(".")
    hear("x", apart=-50, late_by=60)
    assert hear("x", late_by=60) == []
    hear("x", apart=55, late_by=60)
    assert len(hear("x", late_by=60)) == 1


def test_live_clips_that_overtake_each_other_still_open_an_alarm(hear):
    hear("x")
    assert len(hear("x", apart=-1)) == 1


def test_a_long_recording_holds_episodes_like_so_many_clips(hear):
    first, second = hear("xx" + "." * 200 + "x.x", as_one=True)
    assert (first.state, second.state) == ("returned", "active")
    assert [first.evidence.count(), second.evidence.count()] == [2, 2]


def test_a_silent_microphone_is_a_data_problem_and_no_fault(hear, machine):
    assert hear(".__") == []
    assert machine.alarms.active().get().verdict == "no_data"
    hear("..", apart=15 * 24 * 60)  # up to now
    assert not machine.alarms.active().exists()


def test_a_feed_that_stops_is_a_data_problem_until_it_resumes(hear, machine):
    hear("......")  # a month ago
    silences.report()
    silences.report()
    assert status.of([machine])[0].data_problem == machine.alarms.get()
    hear(".", source=Capture.Source.UPLOAD)
    assert machine.alarms.active().exists()
    hear(".", apart=30 * 24 * 60 - 8)
    assert not machine.alarms.active().exists()


def test_closing_the_problem_does_not_make_a_dead_feed_normal(hear, watched, people):
    hear("......", late_by=60)
    silences.report()
    alarms.close(watched.alarms.get(), by=people["operator"], note="The recorder is away.")
    silences.report()
    assert status.of([watched])[0].state == "no_data"
    assert watched.alarms.count() == 1


def test_a_fault_does_not_hide_behind_a_loud_disturbance(hear, people):
    alarms.acknowledge(hear("d" * 9)[0], by=people["operator"])
    [alarm] = hear("xx")
    assert (alarm.seen_at, alarm.priority, alarm.shown.score) == (None, Alarm.Priority.MEDIUM, 1.2)


def test_one_clear_clip_raises_the_priority(hear):
    assert hear("xxX")[0].priority == Alarm.Priority.HIGH


def test_a_lone_window_of_an_hourly_recording_is_no_alarm(hear):
    hear(".")
    assert hear("...X...", apart=90, as_one=True) == []


def test_healthy_sound_from_before_the_evidence_clears_nothing(hear):
    hear("xx")
    assert hear("." * 360, apart=-59, as_one=True)[0].state == "active"


def test_an_answer_to_an_alarm_that_has_since_worsened_is_asked_again(hear, people):
    [alarm] = hear("xx")
    seen_through = alarm.shown_id
    hear("XXX")
    with pytest.raises(Conflict, match="Look again"):
        reviews.submit(alarm, by=people["operator"], decision="confirm", seen_through=seen_through)


def test_confirming_one_fault_does_not_label_the_clips_of_another(hear, people):
    [alarm] = hear("fffgggg")
    label = reviews.submit(alarm, by=people["operator"], decision="confirm").labels.get()
    assert (label.classes, label.excerpts.count()) == (("rub",), 4)


def test_clips_uploaded_by_people_are_no_feed(hear):
    hear("......", source=Capture.Source.UPLOAD)
    assert Feed.objects.get().overdue_at is None


def test_the_database_allows_one_active_alarm(hear, machine):
    hear("xx")
    with pytest.raises(IntegrityError):
        machine.alarms.create(started_at=timezone.now())


@settings(
    derandomize=True,
    max_examples=40,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@example(letters="x" + "_" * 12 + "x", apart=1)
@given(letters=st.text(".....xXf_", max_size=20), apart=st.sampled_from([1, 20]))
def test_any_sequence_keeps_the_rules(hear, machine, letters, apart):
    with transaction.atomic():
        raised = hear(letters, apart=apart)
        judged = ["x" if c in "xXf" else c for c in letters if c != "_"]
        assert bool(raised) == any(judged[i : i + 3].count("x") >= 2 for i in range(len(judged)))
        assert all(alarm.ended_at for alarm in raised[:-1])
        for alarm in raised:
            assert alarm.evidence.count() >= 2
            assert all(prediction.flagged for prediction in alarm.evidence.all())
            if alarm.ended_at:
                assert alarm.ended_at - alarm.evidence.first().end >= timedelta(minutes=30)
        transaction.set_rollback(True)
