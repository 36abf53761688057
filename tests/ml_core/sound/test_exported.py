from dataclasses import replace

import numpy as np
import pytest

from ml_core.packing import pack
from ml_core.sound import exported, graph


@pytest.fixture(scope="module")
def shared(classifier):
    return graph.export(classifier.detector)


@pytest.fixture(scope="module")
def second(classifier):
    """With another machine's rows before the pump's, as in a plant with several."""
    detector = classifier.detector
    rows = {
        name: np.vstack([detector.arrays[name] + 1, detector.arrays[name]])
        for name in exported.OWN_ROWS.values()
    }
    likenesses = {"valve": detector.likenesses["pump"], **detector.likenesses}
    detector = replace(detector, arrays=detector.arrays | rows, likenesses=likenesses)
    return replace(classifier, detector=detector)


@pytest.mark.parametrize("seconds", [1.5, 4, 29])
@pytest.mark.parametrize(
    ("machine", "fault"), [("pump", None), ("pump", "cavitation"), ("fan", None)]
)
def test_it_scores_as_the_server_does(second, shared, studio, machine, fault, seconds):
    ours = exported.loads(exported.dumps(second.detector, machine, shared))
    sound = studio.sound(machine, fault, seconds=seconds)
    found, expected = studio.judge(ours, "", sound), studio.judge(second, machine, sound)
    assert (found.verdict, found.faults) == (expected.verdict, expected.faults)
    assert found.score == pytest.approx(expected.score, abs=1e-5)
    odds, expected_odds = found.evidence[0].classes, expected.evidence[0].classes
    assert {name: pytest.approx(each, abs=1e-4) for name, each in odds.items()} == expected_odds


def test_it_holds_nothing_of_another_machine_and_no_sound(second, shared):
    ours = exported.loads(exported.dumps(second.detector, "pump", shared)).detector
    assert set(ours.machines) == set(ours.likenesses) == {exported.MACHINE}
    held = b"".join(array.tobytes() for array in pack(ours).arrays.values())
    secrets = [second.detector.arrays[name][0] for name in exported.OWN_ROWS.values()]
    secrets.append(second.detector.machines["pump"].typical.samples)
    assert not any(secret.tobytes() in held for secret in secrets)
    assert b"network.py" not in shared
