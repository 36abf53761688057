import numpy as np
import pytest

from explain import summaries


def shares(summary):
    return {place["name"]: round(place["share"], 3) for place in summary["places"]}


def test_blame_for_and_against_both_count_and_channels_go_by_name():
    records = [
        {"rows": ["Flow", "Heat"], "values": [[1, -1], [0, 0]]},
        {"rows": ["Heat", "Flow"], "values": [[-6], [0]]},
    ]
    summary = summaries.of("sensors", records)
    assert [(p["name"], p["mean"]) for p in summary["places"]] == [("Heat", 3), ("Flow", 1)]


def test_a_fault_that_was_named_has_its_own_values():
    plain = {"rows": ["Flow", "Heat"], "values": [[1], [0]]}
    named = plain | {"faults": {"rub": {"values": [[0], [1]]}}}
    assert summaries.of("sensors", [plain, named], "rub")["most"] == "Heat"
    assert summaries.of("sensors", [plain, named], "leak")["most"] == "Flow"


@pytest.mark.parametrize("shape", [(2, 2), (14, 19), (16, 16)])
def test_the_regions_of_a_photo_are_of_one_size(shape):
    even = summaries.of("photo", [{"rows": [], "values": np.ones(shape)}])
    assert list(shares(even).values()) == [0.111] * 9
    (values := np.zeros(shape))[0, -1] = 1
    assert summaries.of("photo", [{"rows": [], "values": values}])["most"] == "at the top right"
