import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.mqtt import payloads
from connectors.samples import name_and_unit
from ml_core.errors import Refusal
from ml_core.tables.records import from_records

NOON = 1_769_860_800.0
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["time", "value", "unit", "quality", "a", ""]), inner)
    ),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("payload", "values"),
    [
        (b" 21.5\n", {"": 21.5}),
        (b'"21,5"', {"": 21.5}),
        (b"ON", {"": 1}),
        (b"nan", {"": None}),
        (b"9.9e37", {"": None}),
        (b'{"a": 1, "b": null, "c": "text", "d": [1], "e": true}', {"a": 1, "b": None, "e": 1}),
        (b'{"value": 3, "unit": "bar", "rssi": -70}', {" [bar]": 3}),
        (b'{"motor": {"t": {"value": 3, "quality": "BAD"}}}', {"motor/t": None}),
    ],
)
def test_values(payload, values):
    assert payloads.read(payload) == [(None, values)]


@pytest.mark.parametrize(
    "time", ["2026-01-31T13:00:00+01:00", "2026-01-31 12:00:00", NOON, int(NOON) * 1000]
)
def test_a_row_reads_as_it_does_when_posted(time):
    row = {"time": time, "Flow [l/s]": "12.5", "On": True, "Dead": "Bad", "Lot": "A7"}
    [(time_s, values)], table = payloads.read(json.dumps(row).encode()), from_records([row])
    assert time_s == table.span[0] == NOON
    assert tuple(name_and_unit(label)[0] for label in values) == table.channels
    np.testing.assert_equal(np.array([*values.values()], float), table.values[0])


@pytest.mark.parametrize(
    ("payload", "why"),
    [
        (b"\xff\xfe", "neither a number nor JSON"),
        (b'{"a": 1', "neither a number nor JSON"),
        (b'{"a": "b c"}', "no number"),
        (b'{"a": 1, "ts": 12}', "not a time"),
        (b'[{"a": 1}, {"a": 2}]', "its own time"),
        (b"[" * 100_000, "nested"),
        (b'{"a":' * 9 + b"1" + b"}" * 9, "nested"),
        (json.dumps(dict.fromkeys(range(2001), 1)).encode(), "2000 fields"),
    ],
    ids=range(8),
)
def test_refusals(payload, why):
    with pytest.raises(Refusal, match=why):
        payloads.read(payload)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.binary(max_size=20) | ANYTHING.map(lambda found: json.dumps(found).encode()))
def test_any_payload_gives_finite_numbers_or_a_refusal(payload):
    with suppress(Refusal):
        for _time_s, values in payloads.read(payload):
            assert all(value is None or np.isfinite(value) for value in values.values())


def test_a_long_name_is_refused_before_it_is_copied_for_each_field_under_it():
    with pytest.raises(Refusal, match="too long"):
        payloads.read(b'{"%s": {"a": 1, "b": 2}}' % (b"x" * 500_000))
