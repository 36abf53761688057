from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core import spans

span = st.tuples(st.integers(0, 30), st.integers(0, 30)).map(lambda ends: tuple(sorted(ends)))


def covered(some):
    return {time for time in range(31) if any(start <= time <= end for start, end in some)}


@settings(derandomize=True)
@given(span, st.lists(span, max_size=5))
def test_what_is_left_is_all_but_the_holes(whole, holes):
    assert covered(list(spans.without(whole, holes))) == covered([whole]) - covered(holes)


@settings(derandomize=True)
@given(st.lists(span, max_size=6))
def test_joining_covers_the_same_with_no_overlap(some):
    joined = spans.joined(some)
    assert covered(joined) == covered(some)
    assert sum(end - start + 1 for start, end in joined) == len(covered(some))
