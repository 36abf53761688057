import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ml_core.sound.changes import GAIN_DB
from ml_core.sound.features import FINE_HZ, PEAK_HZ, analyse
from ml_core.sound.likeness import spectra_of
from ml_core.sound.outline import DRIFT_DB, carried, outlines_of


@given(st.integers(0, 1000), st.floats(-200, 200))
def test_gain_moves_an_outline_only_as_a_drifting_microphone_does(seed, gain_db):
    spectra = np.random.default_rng(seed).normal(0, 10, (2, len(FINE_HZ) + len(PEAK_HZ)))
    expected = outlines_of(spectra) + gain_db * DRIFT_DB / GAIN_DB
    np.testing.assert_allclose(outlines_of(spectra + gain_db), expected, atol=1e-3)


def test_a_carried_hiss_changes_a_machine_as_the_hiss_itself_would(baseline, studio):
    def change(machine):
        sound = studio.sound(machine)
        hiss = np.random.default_rng(0).normal(0, sound.std(), len(sound)).astype(np.float32)
        return spectra_of(analyse(sound + hiss).batch(0), mains[machine])

    mains = {name: each.references[0] for name, each in baseline.detector.machines.items()}
    moved = carried(change("valve"), mains["valve"], mains["fan"])
    error, unmoved = (
        (each - change("fan"))[0, : len(FINE_HZ)] for each in (moved, change("valve"))
    )
    assert np.abs(error).mean() < 1.5 < np.abs(unmoved).mean()
