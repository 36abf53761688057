import json

import numpy as np
import pytest

from ml_core import decision
from ml_core.costs import Costs
from ml_core.detector import Evidence
from ml_core.evaluation import gate, wording
from ml_core.evaluation.cases import Case, Outcome

DEVIATIONS = {".": 0.2, "?": 1.5, "l": 1.5, "w": 1.5, "d": 1.5}
CLASSES = {"l": "leak", "w": "wear", "d": "disturbance"}


def said(verdicts, kind="sound"):
    """`.` is normal, `?` unknown, `l` leak, `w` wear and `d` a disturbance."""
    odds = {
        name: np.array([5.0 if each == letter else -9.0 for each in verdicts])
        for letter, name in CLASSES.items()
    }
    evidence = Evidence(np.array([DEVIATIONS[each] for each in verdicts]), {}, odds)
    return Outcome.of(decision.decide(evidence, Costs(), [(0, 1)] * len(verdicts)), kind)


def cases(count, label, live, candidate, miss_cost=10, **more):
    return [Case((label,), said(live), said(candidate), miss_cost, **more)] * count


CAUGHT, QUIET = cases(5, "leak", "l", "l"), cases(5, "normal", ".", ".")
ENOUGH = CAUGHT + QUIET


@pytest.mark.parametrize(
    ("episodes", "finding"),
    [
        (ENOUGH, "no_worse"),
        (ENOUGH[1:], "unproven"),
        (CAUGHT + cases(8, "disturbance", "?", "d"), "unproven"),
        (cases(50, "leak", ".", "l") + QUIET[1:], "unproven"),
        (cases(50, "leak", ".", "l", held_out=False) + ENOUGH, "no_worse"),
        (ENOUGH + cases(4, "leak", ".", "?"), "no_worse"),
        (ENOUGH + cases(8, "leak", ".", "?"), "better"),
        (ENOUGH + cases(8, "normal", "?", "."), "better"),
        (ENOUGH + cases(8, "disturbance", "?", "d"), "better"),
        (ENOUGH + cases(8, "leak", "?", "l"), "better"),
        (ENOUGH + cases(1, "normal", ".", "?"), "worse"),
        (ENOUGH + cases(1, "normal", ".", "d"), "worse"),
        (ENOUGH + cases(9, "normal", ".", "?") + cases(1, "leak", ".", "?"), "no_worse"),
        (ENOUGH + cases(9, "normal", ".", "?") + cases(1, "leak", ".", "?", 8), "worse"),
        (ENOUGH + cases(1, "background", "?", ".", held_out=False), "worse"),
        (cases(1, "leak", "?", "d", held_out=False), "worse"),
        (cases(1, "leak", "?", "", held_out=False), "worse"),
        (cases(8, "leak", "l", "w", held_out=False), "worse"),
        (cases(9, "leak", "", "") + QUIET, "unproven"),
    ],
)
def test_the_gate(episodes, finding):
    assert gate.judge(episodes)["finding"] == finding


def test_with_too_few_episodes_no_figure_is_called_better():
    report = gate.judge(cases(50, "leak", ".", "l"))
    assert {row.change.value for row in wording.rows(report["measures"], report["finding"])} == {""}


def test_two_equally_good_models_are_seldom_told_apart():
    rng, wrongs = np.random.default_rng(0), {}
    for pair in ("..", ".?", "?.", "??"):
        [wrongs[pair]] = cases(1, "normal", *pair)
    drawn = (rng.choice(list(wrongs), 60, p=[0.6, 0.15, 0.15, 0.1]) for _ in range(100))
    findings = [gate.find(CAUGHT + [wrongs[pair] for pair in pairs])[0] for pairs in drawn]
    assert findings.count("better") <= 5


@pytest.mark.parametrize(
    ("verdicts", "kind", "flagged"),
    [
        ("?.", "sound", True),
        ("?..", "sound", False),
        ("......?.?", "sensors", True),
        ("?..?..?..", "sensors", False),
        ("?", "sensors", True),
    ],
)
def test_an_episode_is_flagged_by_half_its_clips_or_as_its_readings_would_alarm(
    verdicts, kind, flagged
):
    assert said(verdicts, kind).flagged == flagged


def test_the_report_counts_each_fault_and_lists_the_lost_first():
    episodes = ENOUGH + cases(2, "wear", "?", "w") + cases(1, "wear", "w", ".")
    episodes += cases(3, "background", "?", "l", novel=True)
    report = json.loads(json.dumps(gate.judge(episodes), allow_nan=False))
    rows = {row.title: [c.value for c in row.cells] for row in wording.rows(report["measures"])}
    assert rows["Cost of mistakes in 100 episodes, in false alarms"] == ["0", "62"]
    assert rows["Faults caught, of 11"] == ["11", "10"]
    assert rows["Untaught faults called unknown, of 3"] == ["3", "0"]
    assert (rows["wear: caught, of 3"], rows["wear: named, of 3"]) == (["3", "2"], ["1", "2"])
    assert [case["lost"] for case in report["changed"]] == [True] + [False] * 5
    assert [["wear"], ["normal"], 1] in report["curves"]["candidate"]["confusion"]
    assert report["curves"]["live"]["roc"]["area"] == 1
    assert report["curves"]["candidate"]["roc"]["at"] == [0, 10 / 11]
