import math
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core.errors import Refusal
from ml_core.log_plan import DAY_S, Event, Rules, count_within, plan

EVENTS = st.lists(
    st.builds(
        lambda start, length, fault: Event(start, start + length, fault),
        st.integers(0, 100),
        st.integers(0, 30) | st.just(0),
        st.sampled_from([None, "background", "leak", "wear"]),
    ),
    min_size=1,
    max_size=10,
)
RULES = st.builds(Rules, st.integers(1, 8), st.integers(9, 25), st.booleans())
seeded = settings(max_examples=150, derandomize=True, deadline=None)


def at(day, fault, until=None):
    return Event(day * DAY_S, (day if until is None else until) * DAY_S, fault)


def days(planned):
    return [
        (*(round(s / DAY_S, 3) for s in span), *classes) for span, classes, _ in planned.stretches
    ]


def said_of(time_s, events, rules):
    """The rule, moment by moment."""
    coming = {e.fault for e in events if e.fault and 0 < e.start_s - time_s < rules.before_s}
    if coming:
        return tuple(sorted(coming - {"background"} or coming))
    busy = [e for e in events if e.fault or rules.strict]
    starts = [e.start_s for e in events]
    since = max([min(starts), *(e.end_s for e in busy if e.start_s < time_s)])
    until = min([max(starts), *(e.start_s for e in busy if e.start_s > time_s)])
    quiet = since < time_s < until - rules.before_s and until - since >= rules.quiet_s
    return ("normal",) if quiet else None


@seeded
@given(EVENTS, RULES)
def test_every_moment_has_the_label_that_the_rule_gives_it(events, rules):
    stretches = plan(events, rules).stretches
    for time_s in (n + 0.5 for n in range(-10, 135)):
        found = [s.classes for s in stretches if s.span[0] <= time_s <= s.span[1]]
        assert found == list(filter(None, [said_of(time_s, events, rules)])), time_s


@seeded
@given(EVENTS, RULES)
def test_stretches_lie_apart_and_faults_that_touch_share_an_episode(events, rules):
    for earlier, later in pairwise(plan(events, rules).stretches):
        assert earlier.span[0] <= earlier.span[1] < later.span[0]
        touch = later.span[0] - earlier.span[1] < 0.5
        faulty = ("normal",) not in (earlier.classes, later.classes)
        assert (earlier.episode_s == later.episode_s) == (touch and faulty)


@seeded
@given(EVENTS, RULES)
def test_order_and_repeats_change_nothing_and_the_longest_gap_explains_no_normal(events, rules):
    planned = plan(events, rules)
    assert plan(events[::-1] + events, rules) == planned
    healthy = any(stretch.classes == ("normal",) for stretch in planned.stretches)
    assert healthy == (planned.longest_quiet_s >= rules.quiet_s)


def test_three_days_come_before_an_event_and_three_weeks_make_a_quiet_gap():
    events = [at(10, "leak"), at(11, "wear", until=12), at(33, "leak"), at(53.9, "leak")]
    assert days(plan(events, Rules())) == [
        (7, 8, "leak"),
        (8, 10, "leak", "wear"),
        (10, 11, "wear"),
        (12, 30, "normal"),
        (30, 33, "leak"),
        (50.9, 53.9, "leak"),
    ]


def test_an_end_long_after_the_last_event_does_not_lengthen_the_log():
    planned = plan([at(5, "leak"), at(7, None, until=200)], Rules())
    assert (days(planned), planned.longest_quiet_s) == ([(2, 5, "leak")], 2 * DAY_S)


def test_an_event_with_no_end_lasts_until_the_next():
    events = [at(5, "leak", until=math.nan), at(40, None), at(70, None)]
    assert days(plan(events, Rules())) == [(2, 5, "leak"), (40, 67, "normal")]


def test_too_many_faults_at_once_are_refused():
    with pytest.raises(Refusal, match="over 2 faults overlap"):
        plan([at(5, name) for name in "abc"], Rules(most_at_once=2))


def test_times_are_counted_within_spans():
    assert count_within([0, 2, 3, 5, 7, 9], [(1, 4), (6, 8)]) == 3
