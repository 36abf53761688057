"""What the HMM and DAGMM detectors promise beyond the contract, on simulated readings."""

import numpy as np
import pytest
import torch

from ml_core import model, registry
from ml_core.examples import NORMAL, Example
from ml_core.sensors.profile import Windows
from ml_core.tables.table import US, Table

METHODS = ("hmm", "som-umap-dagmm")


def noise(rows, channels, seed, missing=0.0):
    random = np.random.default_rng(seed)
    values = 50 + random.normal(size=(rows, channels))
    values[random.random(values.shape) < missing] = np.nan
    return Table(np.arange(rows) * US, tuple(f"c{n:02}" for n in range(channels)), values)


def fit(table, method, device="cpu", **choices):
    examples = [Example("healthy", table, "", (NORMAL,), "healthy")]
    return model.fit(examples, kind="sensors", method=method, device=device, **choices)


def scores(fitted, table):
    return np.array([each.score for each in fitted.predict("", table) if each.score is not None])


@pytest.fixture(scope="module", params=METHODS)
def wide(request):
    return fit(noise(1500, 30, 0), request.param)


@pytest.mark.parametrize("missing", [0, 0.5, 0.8])
def test_gaps_that_training_never_had_raise_no_false_alarms(wide, missing):
    assert (scores(wide, noise(2000, 30, 1, missing)) > 1).mean() < 0.01


@pytest.mark.parametrize("missing", [0, 0.5])
def test_many_healthy_channels_do_not_hide_one_that_has_moved(wide, missing):
    table = noise(500, 30, 2, missing)
    table.values[:, 7] += 4
    assert (scores(wide, table) > 1).mean() > 0.9


def test_a_deviation_keeps_rising_with_the_fault(wide):
    residuals = np.tile(np.random.default_rng(3).normal(size=(30, 30)), (5, 1, 1))
    residuals[:, :, 0] += [[5], [20], [100], [101], [5000]]
    assert (np.diff(wide.detector.score("", Windows(residuals, residuals)).deviation) > 0).all()


def test_one_old_reading_is_enough_for_a_finite_deviation(wide):
    residuals = np.full((1, 30, 30), np.nan)
    residuals[0, 0, 0] = 0.5
    assert 0 <= wide.detector.score("", Windows(residuals, residuals)).deviation[0] < 1


@pytest.mark.parametrize("method", METHODS)
def test_rows_scored_alone_never_tie(method):
    table = noise(300, 5, 1)
    table.values[:100] += np.geomspace(3, 1000, 100)[:, None]
    found = scores(fit(noise(400, 5, 0), method, window=1), table)
    assert len(set(found)) == 300
    assert found[20:100].min() > 1 > np.quantile(found[100:], 0.98)


def test_the_hmm_flags_a_level_between_two_healthy_ones():
    def switching(seed):
        table = noise(2000, 4, seed)
        table.values[:, 0] += 20 * (np.arange(2000) // 15 % 2)
        return table

    fitted, between = fit(switching(0), "hmm"), noise(300, 4, 2)
    between.values[:, 0] += 10
    assert (scores(fitted, switching(1)) > 1).mean() < 0.01
    assert (scores(fitted, between) > 1).mean() > 0.9


def test_each_dagmm_method_switches_its_own_parts_on():
    detectors = {
        m: registry.detector("sensors", m) for m in ("som-umap-dagmm", "umap-dagmm", "dagmm")
    }
    parts = {method: (each.som, each.umap) for method, each in detectors.items()}
    assert parts == {method: ("som" in method, "umap" in method) for method in detectors}


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_dagmm_trained_on_cuda_is_repeatable_and_scores_on_the_cpu(tmp_path):
    torch.cuda.reset_peak_memory_stats()
    idle = torch.cuda.max_memory_allocated()
    first, second = (fit(noise(600, 6, 0, 0.2), "som-umap-dagmm", "cuda") for _ in range(2))
    assert torch.cuda.max_memory_allocated() > idle
    first.save(tmp_path / "model")
    table = noise(600, 6, 1)
    table.values[300:, 0] += 6
    found = scores(model.load(tmp_path / "model", "cpu"), table)
    np.testing.assert_array_equal(found, scores(second, table))
    assert np.median(found[:50]) < 1 < found[-50:].min()
