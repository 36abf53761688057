import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ml_core.sensors import rolling


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 2**16), st.integers(1, 30), st.integers(1, 40), st.sampled_from([0, 0.5, 1]))
def test_looking_back_agrees_with_pandas(seed, length, rows, blank):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random((3, length)) < blank, np.nan, rng.normal(size=(3, length))).T
    frame = pd.DataFrame(values)
    np.testing.assert_array_equal(rolling.held(values, rows), frame.ffill(limit=rows))
    np.testing.assert_array_equal(rolling.earlier(values, rows), frame.shift(rows))
    means = frame.rolling(rows, min_periods=1).mean()
    np.testing.assert_allclose(rolling.mean(values, rows), means, atol=1e-12)
    np.testing.assert_array_equal(rolling.highest(values, rows), frame.rolling(rows, 1).max())
    np.testing.assert_array_equal(rolling.steps(values), (frame - frame.ffill().shift())[1:])
