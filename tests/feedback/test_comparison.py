import pytest

from feedback.comparison import Case, Outcome, judge


def cases(statement, count, live, candidate, held_out=True):
    return [
        Case("m", 1, None, 1, statement, (), held_out, Outcome(live), Outcome(candidate))
    ] * count


CAUGHT = cases("fault", 5, True, True)
QUIET = cases("normal", 5, False, False)


@pytest.mark.parametrize(
    ("episodes", "gate"),
    [
        (CAUGHT + QUIET, "passed"),
        (CAUGHT + QUIET[1:], "unproven"),
        (cases("fault", 50, False, True, held_out=False), "unproven"),
        (CAUGHT + QUIET + cases("normal", 1, False, True), "failed"),
        (
            CAUGHT + QUIET + cases("normal", 9, False, True) + cases("fault", 1, False, True),
            "passed",
        ),
        (CAUGHT + QUIET + cases("background", 1, True, False, held_out=False), "failed"),
    ],
)
def test_the_gate(episodes, gate):
    assert judge(episodes, miss_cost=10)["gate"] == gate


def test_a_fault_that_passes_for_a_disturbance_is_lost():
    case = Case("m", 1, None, 1, "fault", (), False, Outcome(True), Outcome(True, disturbance=True))
    assert judge([case], miss_cost=10)["gate"] == "failed"
