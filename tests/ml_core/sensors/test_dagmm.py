import numpy as np
import pytest
import torch
from scipy.stats import multivariate_normal
from sklearn.metrics import roc_auc_score

from ml_core.detector import Job
from ml_core.packing import pack, unpack
from ml_core.sensors import dagmm_network
from ml_core.sensors.dagmm import Dagmm
from ml_core.sensors.dagmm_network import Mixture, Network


def healthy(count, seed, missing=0.0):
    """Eight simulated channels that all follow one load."""
    random = np.random.default_rng(seed)
    rows = random.uniform(-1.7, 1.7, (count, 1)) + 0.15 * random.normal(size=(count, 8))
    return np.where(random.random(rows.shape) < missing, np.nan, rows)


def fit(rows, seed=0, **switches):
    return Dagmm.fit(rows, Job(seed, "cpu"), **switches)


def auc(fitted, good, bad):
    return roc_auc_score([0] * len(good) + [1] * len(bad), fitted.energy(np.vstack([good, bad])))


@pytest.fixture(scope="module")
def fitted():
    return fit(healthy(600, 0))


def test_energy_is_the_negative_log_density_of_the_weighted_mixture():
    random = np.random.default_rng(0)
    z, memberships = random.normal(size=(50, 3)), random.dirichlet([1, 1], 50)
    floor = np.diag([dagmm_network.ERROR_VARIANCE, *[dagmm_network.PLACE_VARIANCE] * 2])
    density = sum(
        w.mean()
        * multivariate_normal.pdf(z, w @ z / w.sum(), np.cov(z.T, aweights=w, ddof=0) + floor)
        for w in memberships.T
    )
    mixture = Mixture.estimate(torch.tensor(z), torch.tensor(memberships))
    np.testing.assert_allclose(mixture.energy(torch.tensor(z)), -np.log(density), rtol=1e-6)


@pytest.mark.parametrize(("channels", "widths", "features"), [(6, [10, 5], 5), (274, [64, 32], 6)])
def test_the_rule_for_sizes_gives_the_published_ones(channels, widths, features):
    network = Network(channels, som=False, umap=True)
    assert [layer.out_features for layer in network.embedder[::3]] == [*widths, 2]
    assert network.estimator[0].in_features == features


@pytest.mark.parametrize(("som", "umap"), [(True, True), (False, True), (False, False)])
def test_channels_that_part_ways_stand_out_though_each_is_in_range(som, umap):
    fitted = fit(healthy(600, 0, missing=0.2), som=som, umap=umap)
    assert fitted.mixture[1].shape == (2, 3 + 2 * som + 2 * umap)
    assert (
        auc(fitted, healthy(200, 1), np.random.default_rng(2).permuted(healthy(200, 3), axis=0))
        > 0.97
    )


def test_a_missing_value_is_not_taken_for_a_measured_mean(fitted):
    loaded = np.full((3, 8), 1.5)
    loaded[1, :3], loaded[2, :3] = np.nan, 0
    _, with_gaps, at_the_mean = fitted.energy(loaded)
    assert with_gaps < np.quantile(fitted.energy(healthy(500, 1)), 0.99) < at_the_mean


def test_energy_keeps_growing_however_far_a_row_lies(fitted):
    rows = np.zeros((7, 8))
    rows[:, 0] = [3, 10, 100, 101, 1e6, 1e12, 1e100]
    energy = fitted.energy(rows)
    assert np.isfinite(energy).all()
    assert (np.diff(energy) > 0).all()


def test_to_be_rebuilt_unusually_well_is_no_fault():
    rows = np.random.default_rng(0).normal(size=(600, 40))
    fitted = fit(rows)
    assert fitted.energy(rows / 10).max() < np.quantile(fitted.energy(rows), 0.99)


def test_a_small_error_costs_nothing_under_any_component():
    covariances = 1e-4 * torch.eye(2).expand(2, 2, 2)
    mixture = Mixture(torch.tensor([0.5, 0.5]), torch.tensor([[0.2, 5], [1, 0]]), covariances)
    small, usual, large = mixture.energy(torch.tensor([[0.1, 0], [1, 0], [1.1, 0]]), one_sided=True)
    assert small == usual < large


def test_a_seed_decides_the_model_and_packing_keeps_it(fitted):
    rows, before = healthy(50, 1, missing=0.3), torch.get_rng_state()
    again = unpack(Dagmm, pack(fit(healthy(600, 0))))
    np.testing.assert_array_equal(again.energy(rows), fitted.energy(rows))
    assert torch.equal(torch.get_rng_state(), before)
    assert not np.allclose(fit(healthy(600, 0), seed=1).energy(rows), fitted.energy(rows))


def test_a_history_of_one_constant_channel_makes_a_model():
    usual, changed = fit(np.zeros((40, 1))).energy(np.array([[0.0], [3.0]]))
    assert changed > usual + 10
