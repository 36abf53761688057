import numpy as np
import pytest

from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import COMPACT, FULL_SIZE


@pytest.mark.parametrize(("preset", "parameters"), [(COMPACT, 0.09e6), (FULL_SIZE, 4.5e6)])
def test_both_presets_take_any_length_and_give_a_logit_for_each_class(preset, parameters):
    network = CnnTransformer(preset, machines=2, classes=3).eval()
    assert sum(each.numel() for each in network.parameters()) == pytest.approx(parameters, rel=0.05)
    for frames in (24, 948):
        mels = np.zeros((2, preset.mel_rows, frames), np.float32)
        assert network.logits(mels, machine=1).shape == (2, 3)
