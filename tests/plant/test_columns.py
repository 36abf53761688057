import numpy as np
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from plant import columns

anything = st.floats(allow_infinity=False)
rounded = st.builds(round, st.floats(-1e12, 1e12), st.integers(0, 10))
single = st.floats(width=32, allow_infinity=False)


@settings(derandomize=True, deadline=None)
@given(st.one_of(st.lists(each | st.just(np.nan)) for each in (anything, rounded, single)))
def test_values_come_back_exactly(values):
    values = np.array([1.5] * columns.GLANCE + values)
    field, array, _encoding = columns.packed("a", values)
    np.testing.assert_array_equal(columns.unpacked(field, pa.chunked_array([array])), values)


def test_a_few_decimals_are_stored_as_whole_numbers():
    assert columns.packed("a", np.array([1.25, np.nan, -3.1])).array.to_pylist() == [
        125,
        None,
        -310,
    ]
