"""Hidden Markov models that train and score with missing observations.

After "Discrete HMM Training Algorithm for Incomplete Time Series Data": what is missing has
probability 1 in every state, so time is kept. Transitions are learned from all steps, and
emissions from observed ones only. Time goes with the longest sequence: cut long ones up to fit.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, Self

import numpy as np

from ml_core.sensors import hmm_start
from ml_core.sensors.gaps import weighted_mean
from ml_core.sensors.hmm_trellis import TINY, Forward, Sequences, Trellis

Topology = Literal["ergodic", "left-right"]

ITERATIONS = 30
TOLERANCE = 1e-4  # the least gain in log likelihood per step that is worth another iteration
MIN_PROBABILITY = 1e-5  # of a symbol, so that one never seen in training rules out no model
MIN_VARIANCE_SHARE = 1e-4  # of a channel's whole variance, so that no state shrinks to a point
MAX_Z = 1e100  # its square is still finite


class Filtered(NamedTuple):
    """For each sequence. A step's values depend on no later step."""

    posteriors: list[np.ndarray]  # (step, state): P(state | observations so far)
    log_density: list[np.ndarray]  # (step,): log p(observation | earlier ones); 0 where missing


@dataclass(frozen=True)
class Hmm(ABC):
    start: np.ndarray  # (state,)
    transitions: np.ndarray  # (from state, to state)

    @abstractmethod
    def log_emissions(self, observations: np.ndarray) -> np.ndarray:
        """(step, state): log p(what was observed | state)."""

    @abstractmethod
    def _emitting(self, observations: np.ndarray, weights: np.ndarray) -> Self:
        """With the emissions that best explain observations shared out by (step, state) weights."""

    def log_likelihood(self, sequences: Sequences) -> np.ndarray:
        """(sequence,)"""
        trellis = Trellis(sequences)
        return trellis.total(self._forward(trellis).log_density)

    def filter(self, sequences: Sequences) -> Filtered:
        trellis = Trellis(sequences)
        forward = self._forward(trellis)
        return Filtered(trellis.split(forward.filtered), trellis.split(forward.log_density))

    def posteriors(self, sequences: Sequences) -> list[np.ndarray]:
        """(step, state) for each sequence: P(state | all of its observations)."""
        trellis = Trellis(sequences)
        return trellis.split(trellis.backward(self.transitions, self._forward(trellis))[0])

    def viterbi(self, sequences: Sequences) -> list[np.ndarray]:
        """(step,) for each sequence: its likeliest states."""
        trellis = Trellis(sequences)
        log_emitted = self.log_emissions(trellis.observations)
        log_emitted -= log_emitted.max(axis=1, keepdims=True)
        return trellis.split(trellis.viterbi(self.start, self.transitions, log_emitted))

    def refined(
        self, sequences: Sequences, iterations: int = ITERATIONS, tolerance: float = TOLERANCE
    ) -> Self:
        """Baum-Welch from this model. A state that no step falls in stays as it is."""
        trellis, model, reached = Trellis(sequences), self, -np.inf
        for _ in range(iterations):
            forward = model._forward(trellis)
            previous, reached = reached, forward.log_density.mean()
            if abs(reached - previous) < tolerance:
                break
            weights, moves = trellis.backward(model.transitions, forward)
            model = replace(
                model._emitting(trellis.observations, weights),
                start=_shares(weights[trellis.first].sum(axis=0) * (self.start > 0), model.start),
                transitions=_shares(moves, model.transitions),
            )
        return model

    def _forward(self, trellis: Trellis) -> Forward:
        emitted, log_scale = self._scaled_emissions(trellis.observations)
        forward = trellis.forward(self.start, self.transitions, emitted)
        return forward._replace(log_density=forward.log_density + log_scale)

    def _scaled_emissions(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each step's emission probabilities over their largest, and the log of that."""
        log_emitted = self.log_emissions(observations)
        peak = log_emitted.max(axis=1)
        return np.exp(log_emitted - peak[:, None]), peak


@dataclass(frozen=True)
class DiscreteHmm(Hmm):
    """A sequence is (step,) of symbols from 0. NaN or a negative number is missing."""

    emissions: np.ndarray  # (state, symbol)
    min_probability: float = MIN_PROBABILITY

    @classmethod
    def fit(
        cls,
        sequences: Sequences,
        states: int,
        *,
        symbols: int | None = None,
        topology: Topology = "ergodic",
        seed: int = 0,
        iterations: int = ITERATIONS,
        tolerance: float = TOLERANCE,
    ) -> Self:
        trellis = Trellis(sequences)
        symbols = symbols or int(np.nanmax(trellis.observations, initial=0)) + 1
        emissions = np.random.default_rng(seed).dirichlet(np.ones(symbols), states)
        model = cls(*hmm_start.chain(topology, states, trellis), emissions)
        if topology == "left-right":
            model = model._emitting(trellis.observations, hmm_start.in_turn(trellis, states))
        return model.refined(sequences, iterations, tolerance)

    def log_emissions(self, observations: np.ndarray) -> np.ndarray:
        return np.log(self._by_code())[self._codes(observations)]

    def _scaled_emissions(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same values, worked out once for each symbol and not for each step."""
        table, codes = self._by_code(), self._codes(observations)
        peak = table.max(axis=1)
        return (table / peak[:, None]).take(codes, axis=0), np.log(peak).take(codes)

    def _emitting(self, observations: np.ndarray, weights: np.ndarray) -> Self:
        codes, symbols = self._codes(observations), self.emissions.shape[1]
        counts = np.array([np.bincount(codes, each, symbols + 1)[1:] for each in weights.T])
        floored = np.maximum(_shares(counts, self.emissions), self.min_probability)
        return replace(self, emissions=_shares(floored, self.emissions))

    def _codes(self, observations: np.ndarray) -> np.ndarray:
        """0 for missing, and else the symbol plus 1."""
        return np.fmax(observations + 1.0, 0).astype(np.intp)

    def _by_code(self) -> np.ndarray:
        return np.vstack([np.ones_like(self.start), self.emissions.T + TINY])


@dataclass(frozen=True)
class GaussianHmm(Hmm):
    """A sequence is (step, channel). Covariances are diagonal, and a NaN is marginalised out."""

    means: np.ndarray  # (state, channel)
    variances: np.ndarray  # (state, channel)
    min_variance: np.ndarray  # (channel,)

    @classmethod
    def fit(
        cls,
        sequences: Sequences,
        states: int,
        *,
        min_variance: np.ndarray | float | None = None,
        topology: Topology = "ergodic",
        seed: int = 0,
        iterations: int = ITERATIONS,
        tolerance: float = TOLERANCE,
    ) -> Self:
        """A channel that is constant or never observed is taken to have a whole variance of 1."""
        trellis = Trellis(sequences)
        rows, everywhere = trellis.observations, np.ones((len(trellis.observations), states))
        means = weighted_mean(rows, everywhere, 0.0)
        variance = weighted_mean((rows - means[0]) ** 2, everywhere, 1.0)[0]
        variance[~(np.fmax.reduce(rows) > np.fmin.reduce(rows))] = 1
        floor = MIN_VARIANCE_SHARE * variance if min_variance is None else min_variance
        model = cls(
            *hmm_start.chain(topology, states, trellis),
            means=means,
            variances=np.tile(variance, (states, 1)),
            min_variance=np.full_like(variance, floor),
        )
        if topology == "left-right":
            weights = hmm_start.in_turn(trellis, states)
        else:
            weights = hmm_start.clustered((rows - means[0]) / np.sqrt(variance), states, seed)
        return model._emitting(rows, weights).refined(sequences, iterations, tolerance)

    def log_emissions(self, observations: np.ndarray) -> np.ndarray:
        observed = ~np.isnan(observations)
        terms = observed @ np.log(2 * np.pi * self.variances).T
        for state, spread in enumerate(np.sqrt(self.variances)):
            change = np.where(observed, observations - self.means[state], 0)
            z = change.clip(-MAX_Z * spread, MAX_Z * spread) / spread
            terms[:, state] += np.einsum("ij,ij->i", z, z)
        return -terms / 2

    def _emitting(self, observations: np.ndarray, weights: np.ndarray) -> Self:
        means = weighted_mean(observations, weights, self.means)
        variances = [
            weighted_mean((observations - mean) ** 2, weights[:, [state]], self.variances[state])
            for state, mean in enumerate(means)
        ]
        return replace(
            self, means=means, variances=np.fmax(np.vstack(variances), self.min_variance)
        )


def _shares(counts: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.divide(counts, totals, out=otherwise.astype(float), where=totals > TINY)
