from datetime import UTC, datetime, time, timedelta
from itertools import pairwise

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from feedback.reports.scope import DAY, HOUR, Period
from ml_core.errors import Refusal
from tests.histories import ago

ZONES = ["Europe/Berlin", "Asia/Kathmandu", "America/Santiago", "Australia/Lord_Howe", "UTC"]


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.sampled_from(ZONES), st.integers(0, 365 * 86_400), st.integers(1, 150 * 86_400))
def test_edges_part_a_period_with_no_gap_or_empty_step(zone, after_s, length_s):
    start = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(seconds=after_s)
    period = Period.between(start, start + timedelta(seconds=length_s))
    with timezone.override(zone):
        edges = period.edges()
    longest = {"hour": HOUR, "day": DAY + HOUR, "week": 7 * DAY + HOUR}[period.step]
    assert (edges[0], edges[-1]) == (period.start, period.end)
    assert all(timedelta() < b - a <= longest for a, b in pairwise(edges))


@pytest.mark.parametrize(("month", "day", "hours"), [(3, 31, 23), (10, 27, 25)])
def test_a_day_with_a_clock_change_has_its_true_hours(month, day, hours):
    with timezone.override("Europe/Berlin"):
        start = datetime(2024, month, day, tzinfo=timezone.get_current_timezone())
        assert len(Period.between(start, start + DAY).edges()) == hours + 1
        days = Period.between(start, start + 5 * DAY).edges()
        assert [(b - a) / HOUR for a, b in pairwise(days)] == [hours, 24, 24, 24, 24]


def test_the_last_seven_days_begin_at_the_plants_midnight():
    with timezone.override("Asia/Seoul"):
        period = Period.last(7 * DAY)
        assert timezone.localtime(period.start).time() == time()
        assert len(period.edges()) == 8


def test_a_period_stops_at_the_present():
    assert Period.between(ago(hours=1), ago(days=-9)).end <= timezone.now()


@pytest.mark.parametrize(("start", "end"), [(1, 2), (-1, -2), (3000, 0)])
def test_a_backward_future_or_endless_period_is_refused(start, end):
    with pytest.raises(Refusal):
        Period.between(ago(days=start), ago(days=end))
