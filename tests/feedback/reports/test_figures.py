from datetime import UTC, datetime, timedelta
from math import inf

import pytest
from django.utils import timezone

from detection import alarms
from feedback.reports import figures
from feedback.reports.scope import DAY, Period, Scope
from feedback.reviewing import reviews
from plant.models import AuditEntry
from tests import histories
from tests.histories import ago

pytestmark = pytest.mark.django_db
START = datetime(2024, 10, 24, 22, tzinfo=UTC)  # midnight in Berlin; its third day has 25 hours


def last_day(area=""):
    return figures.of(Scope(Period.last(DAY), area))


def test_a_real_alarm_is_counted_with_its_answer(alarm, people):
    assert last_day().faults.tally.never_seen == 1
    alarms.acknowledge(alarm, by=people["operator"])
    reviews.submit(alarm, by=people["operator"], decision="confirm")
    tally, waited = last_day().faults.tally, alarm.first_seen_at - alarm.raised_at
    assert (tally.count, tally.share_confirmed) == (1, 1)
    assert tally.median_s == pytest.approx(waited.total_seconds(), abs=0.002)


def test_alarms_that_were_never_acknowledged_rank_as_the_slowest():
    for wait_s in (10, 20, 300, None, None):
        histories.alarm(wait_s=wait_s, priority=3)
    histories.alarm(wait_s=5, priority=1, seen_at=None)  # it has alerted again since
    found = [(t.count, t.never_seen, t.median_s, t.slow_s) for _, t in last_day().by_priority]
    assert found[0] == pytest.approx((5, 2, 300, inf), abs=0.002)
    assert found[1] == (0, 0, None, None)
    assert found[2] == pytest.approx((1, 0, 5, 5), abs=0.002)


def test_the_share_confirmed_is_of_alarms_that_were_decided(people):
    histories.alarm(confirmed=True)
    histories.alarm(cause="fault")
    histories.alarm(cause="nothing")
    histories.alarm(cause="unknown")
    for state in ("accepted", "pending", "returned", "withdrawn"):
        histories.override(histories.alarm(), people["operator"], state)
    histories.override(histories.alarm(confirmed=True), people["operator"], "accepted")
    tally = last_day().faults.tally
    assert (tally.confirmed, tally.false, tally.undecided, tally.share_confirmed) == (3, 2, 4, 0.6)


def test_offenders_are_of_one_sort_and_one_area():
    for name, area, count in (("a", "North", 1), ("b", "North", 3), ("c", "South", 5)):
        for _ in range(count):
            histories.alarm(name, area=area)
    histories.alarm("a", data_problem=True)
    found = last_day("North")
    assert [(o.machine.name, o.share) for o in found.faults.offenders] == [("b", 0.75), ("a", 0.25)]
    assert [(o.machine.name, o.share) for o in found.data_problems.offenders] == [("a", 1)]


def test_alarms_fall_on_the_plants_days_across_a_clock_change():
    for hours in (-0.01, 0, 23.99, 24, 72.5, 73, 121):
        histories.alarm(at=START + timedelta(hours=hours))
    with timezone.override("Europe/Berlin"):
        faults = figures.of(Scope(Period(START, START + timedelta(hours=121)))).faults
    assert faults.counts == [2, 1, 1, 1, 0]
    assert faults.per_hour == pytest.approx(5 / 121)


def test_a_flood_is_over_ten_alarms_of_either_sort_in_ten_minutes():
    for number in range(21):  # ten in the first period, and eleven in the second
        at = START + timedelta(seconds=600 * (number >= 10) + number - 10 * (number >= 10))
        histories.alarm(at=at, data_problem=number % 2)
    floods = figures.of(Scope(Period(START, START + timedelta(hours=1)))).floods
    assert floods == figures.Floods(1, 6, 11, START + timedelta(minutes=10))


def test_the_time_before_harken_was_set_up_does_not_thin_the_rate(people):
    AuditEntry.objects.update(at=ago(days=2))
    for _ in range(6):
        histories.alarm()
    assert figures.of(Scope(Period.last(30 * DAY))).faults.per_day == pytest.approx(3, abs=0.01)
