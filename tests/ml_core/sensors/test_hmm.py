from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hmmlearn import hmm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import norm

from ml_core.packing import pack, unpack
from ml_core.sensors.hmm import DiscreteHmm, GaussianHmm

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

KINDS = (DiscreteHmm, GaussianHmm)
TOPOLOGIES = ("ergodic", "left-right")
each_kind = pytest.mark.parametrize("kind", KINDS)
each_topology = pytest.mark.parametrize("topology", TOPOLOGIES)


def random_model(kind, topology, random, states=3):
    start, transitions = random.dirichlet(np.ones(states)), random.uniform(0.1, 1, (states, states))
    if topology == "left-right":
        start, transitions = np.eye(states)[0], np.triu(transitions)
    transitions /= transitions.sum(axis=1, keepdims=True)
    if kind is DiscreteHmm:
        return kind(start, transitions, random.dirichlet(np.ones(4), states), min_probability=0)
    means, variances = random.normal(size=(states, 2)), random.uniform(0.5, 2, (states, 2))
    return kind(start, transitions, means, variances, min_variance=np.zeros(2))


def noise(kind, lengths, random, missing=0.0):
    drawn = [
        random.integers(4, size=n) if kind is DiscreteHmm else random.normal(size=(n, 2))
        for n in lengths
    ]
    return [blanked(each, missing, random) for each in drawn] if missing else drawn


def blanked(values, share, random):
    return np.where(random.random(values.shape) < share, np.nan, values)


def in_hmmlearn(model, iterations=1):
    common = {"n_iter": iterations, "tol": -np.inf, "init_params": ""}
    if isinstance(model, DiscreteHmm):
        theirs = hmm.CategoricalHMM(len(model.start), **common)
        theirs.emissionprob_ = model.emissions
    else:
        theirs = hmm.GaussianHMM(len(model.start), covars_prior=0, **common)
        theirs.means_, theirs.covars_, theirs.n_features = model.means, model.variances, 2
    theirs.startprob_, theirs.transmat_ = model.start, model.transitions
    return theirs


def enumerated(model, sequence):
    """Every path of states, and the log of its joint probability with what was observed."""
    paths = np.array(list(product(range(len(model.start)), repeat=len(sequence))))
    with np.errstate(divide="ignore"):
        joint = np.log(model.start[paths[:, 0]])
        joint += np.log(model.transitions[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    for states, seen in zip(paths.T, sequence, strict=True):
        if isinstance(model, GaussianHmm):
            terms = norm.logpdf(seen, model.means[states], model.variances[states] ** 0.5)
            joint += np.nansum(terms, axis=1)
        elif not np.isnan(seen):
            joint += np.log(model.emissions[states, int(seen)])
    return paths, joint


@each_kind
@each_topology
def test_with_nothing_missing_inference_agrees_with_hmmlearn(kind, topology):
    random = np.random.default_rng(0)
    model, sequences = random_model(kind, topology, random), noise(kind, [9, 1, 400, 30], random)
    theirs = in_hmmlearn(model)
    ours = model.log_likelihood(sequences), model.posteriors(sequences), model.viterbi(sequences)
    for sequence, likelihood, posteriors, path in zip(sequences, *ours, strict=True):
        rows = sequence.reshape(len(sequence), -1)
        assert likelihood == pytest.approx(theirs.score(rows))
        assert_allclose(posteriors, theirs.predict_proba(rows), atol=1e-9)
        assert_array_equal(path, theirs.predict(rows))


@each_kind
@each_topology
def test_with_nothing_missing_baum_welch_agrees_with_hmmlearn(kind, topology):
    random, lengths = np.random.default_rng(1), [20, 7, 1, 45, 20, 33]
    model, sequences = random_model(kind, topology, random), noise(kind, lengths, random)
    rows = np.concatenate(sequences).reshape(sum(lengths), -1)
    theirs = in_hmmlearn(model, iterations=6).fit(rows, lengths)
    ours = model.refined(sequences, iterations=6, tolerance=0)
    assert_allclose(ours.start, theirs.startprob_, atol=1e-9)
    assert_allclose(ours.transitions, theirs.transmat_, atol=1e-9)
    if kind is DiscreteHmm:
        assert_allclose(ours.emissions, theirs.emissionprob_, atol=1e-9)
    else:
        assert_allclose(ours.means, theirs.means_)
        assert_allclose(ours.variances, theirs.covars_.diagonal(axis1=1, axis2=2))


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(KINDS),
    st.sampled_from(TOPOLOGIES),
    st.lists(st.integers(1, 5), min_size=1, max_size=4),
    st.sampled_from([0.3, 0.7, 1.0]),
    st.integers(0, 10_000),
)
def test_with_gaps_inference_agrees_with_enumeration(kind, topology, lengths, missing, seed):
    random = np.random.default_rng(seed)
    model, sequences = random_model(kind, topology, random), noise(kind, lengths, random, missing)
    ours = model.log_likelihood(sequences), model.posteriors(sequences), model.viterbi(sequences)
    for sequence, likelihood, posteriors, path in zip(sequences, *ours, strict=True):
        paths, joint = enumerated(model, sequence)
        chances = np.exp(joint - logsumexp(joint))
        assert likelihood == pytest.approx(logsumexp(joint), abs=1e-9)
        assert_allclose(posteriors, np.tensordot(chances, np.eye(3)[paths], 1), atol=1e-9)
        assert joint[(paths == path).all(axis=1)] == pytest.approx(joint.max())


@each_kind
def test_transitions_are_learned_from_all_steps_and_emissions_from_observed_ones(kind):
    random = np.random.default_rng(3)
    model, (sequence,) = random_model(kind, "ergodic", random), noise(kind, [7], random, 0.4)
    assert np.isnan(sequence).any()
    paths, joint = enumerated(model, sequence)
    chances, visits = np.exp(joint - logsumexp(joint)), np.eye(3)[paths]
    moves = np.einsum("p,pti,ptj->ij", chances, visits[:, :-1], visits[:, 1:])
    weights = np.tensordot(chances, visits, 1).T
    learned = model.refined([sequence], iterations=1)
    assert_allclose(learned.transitions, moves / moves.sum(axis=1, keepdims=True))
    if kind is DiscreteHmm:
        counts = weights @ (sequence[:, None] == np.arange(4))
        assert_allclose(learned.emissions, counts / counts.sum(axis=1, keepdims=True))
    else:
        means = weights @ np.nan_to_num(sequence) / (weights @ np.isfinite(sequence))
        assert_allclose(learned.means, means)


@each_kind
def test_filtering_uses_no_later_step(kind):
    random = np.random.default_rng(2)
    model, (sequence,) = random_model(kind, "ergodic", random), noise(kind, [12], random, 0.3)
    beginnings = [sequence[: end + 1] for end in range(12)]
    (posteriors,), (log_density,) = model.filter([sequence])
    assert_allclose(posteriors, [each[-1] for each in model.posteriors(beginnings)])
    assert_allclose(log_density.cumsum(), model.log_likelihood(beginnings), atol=1e-12)


@each_kind
@each_topology
def test_no_iteration_lowers_the_likelihood(kind, topology):
    random = np.random.default_rng(4)
    model, sequences = random_model(kind, topology, random), noise(kind, [40] * 8, random, 0.5)
    reached = [model.refined(sequences, n, 0).log_likelihood(sequences).sum() for n in range(8)]
    assert (np.diff(reached) > 0).all()


def test_states_are_recovered_with_half_of_the_cells_missing():
    random = np.random.default_rng(5)
    means = np.array([[0, 1e9], [5, 1e9 + 8], [10, 1e9]])
    states = np.repeat(random.integers(3, size=(30, 4)), 25, axis=1)
    sequences = blanked(means[states] + random.normal(size=(30, 100, 2)), 0.5, random)
    model = GaussianHmm.fit(sequences, 3)
    order = model.means[:, 0].argsort()
    assert_allclose(model.means[order], means, rtol=0, atol=0.2)
    assert_allclose(model.variances, 1, atol=0.2)
    assert (np.array(model.viterbi(sequences)) == order[states]).mean() > 0.97


@each_kind
def test_a_left_right_model_never_goes_back(kind):
    sequences = noise(kind, [30] * 10, np.random.default_rng(6), 0.3)
    model = kind.fit(sequences, 5, topology="left-right")
    assert not np.tril(model.transitions, -1).any()
    assert all(path[0] == 0 and (np.diff(path) >= 0).all() for path in model.viterbi(sequences))


@each_topology
@pytest.mark.parametrize("outlier", [1e3, -1e12, 1e300])
def test_a_far_outlier_leaves_everything_finite(topology, outlier):
    model = random_model(GaussianHmm, topology, np.random.default_rng(7))
    sequence = np.zeros((6, 2))
    sequence[[0, 3], 0] = outlier
    assert -np.inf < model.log_likelihood([sequence])[0] < -1e5
    assert_allclose(model.posteriors([sequence])[0].sum(axis=1), 1)


def test_the_path_after_a_far_outlier_still_follows_the_readings():
    model = random_model(GaussianHmm, "ergodic", np.random.default_rng(7))
    model = replace(model, means=np.array([[0.0, 0], [20, 20], [40, 40]]))
    (path,) = model.viterbi([np.array([[1e30, 0], [40, 40], [0, 0], [20, 20]])])
    assert path[1:].tolist() == [2, 0, 1]


@each_kind
@each_topology
@pytest.mark.parametrize("value", [1.0, np.nan])
def test_more_states_than_the_data_can_fill_still_make_a_model(kind, topology, value):
    sequences = [
        np.full_like(each, value, float)
        for each in noise(kind, [3, 0, 1], np.random.default_rng(0))
    ]
    model = kind.fit(sequences, 8, topology=topology)
    assert_allclose(model.transitions.sum(axis=1), 1)
    assert np.isfinite(model.log_likelihood(sequences)).all()
    assert [len(path) for path in model.viterbi(sequences)] == [3, 0, 1]


def test_a_variance_stops_at_its_floor():
    model = GaussianHmm.fit([np.repeat([[0.0], [1.0]], 20, axis=0)], 2, min_variance=0.01)
    assert_allclose(model.variances, 0.01)


def test_a_symbol_never_seen_in_training_is_unlikely_but_possible():
    model = DiscreteHmm.fit([np.array([0, 1, -1, 1, 0])], 2, symbols=3)
    assert model.log_likelihood([np.array([2])]) == pytest.approx(np.log(1e-5), abs=0.01)


@each_kind
def test_the_same_seed_gives_the_same_model_and_it_survives_packing(kind):
    sequences = noise(kind, [30, 20], np.random.default_rng(8), 0.2)
    first, second = (
        kind.fit(sequences, 3, seed=5),
        unpack(kind, pack(kind.fit(sequences, 3, seed=5))),
    )
    assert_array_equal(first.log_likelihood(sequences), second.log_likelihood(sequences))
