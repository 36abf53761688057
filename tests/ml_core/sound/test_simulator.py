import numpy as np
import pytest

from ml_core.sound.simulator import FAULTS, simulate


@pytest.mark.parametrize("machine", FAULTS)
def test_the_unit_and_the_seed_fix_the_clip(machine):
    clip = simulate(machine, 1, 2, seconds=1.5)
    assert (clip.shape, clip.dtype) == ((24_000,), np.float32)
    np.testing.assert_array_equal(clip, simulate(machine, 1, 2, seconds=1.5))
    assert not np.allclose(clip, simulate(machine, 1, 3, seconds=1.5))
    assert not np.allclose(clip, simulate(machine, 2, 2, seconds=1.5))


@pytest.mark.parametrize("machine", FAULTS)
def test_no_fault_overloads_the_microphone(machine):
    assert max(np.abs(simulate(machine, 0, 0, fault)).max() for fault in FAULTS[machine]) < 1


def test_a_fault_of_another_machine_is_an_error():
    with pytest.raises(ValueError, match="cavitation"):
        simulate("fan", 0, 0, "cavitation")
