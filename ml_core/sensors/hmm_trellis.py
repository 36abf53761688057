"""Forward, backward and Viterbi (Rabiner 1989), over many sequences of any lengths at once."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# No move is quite impossible, so an outlier that only an unreachable state explains divides by no
# zero. This changes a likelihood only where the model's own account is 575 nats the worse.
TINY = 1e-250

Sequences = Sequence[np.ndarray] | np.ndarray  # each (step, ...), or one (sequence, step, ...)


class Forward(NamedTuple):
    predicted: np.ndarray  # (cell, state): P(state at t | observations before t)
    filtered: np.ndarray  # (cell, state): P(state at t | observations up to t)
    log_density: np.ndarray  # (cell,): log p(observation at t | observations before t)


class Trellis:
    """All steps of all sequences as cells, ordered by step and then longest sequence first.

    The cells of one step are then a slice, and nothing is padded.
    """

    def __init__(self, sequences: Sequences) -> None:
        self.lengths = np.array([len(sequence) for sequence in sequences], int)
        self.ends = self.lengths.cumsum()
        owner = np.repeat(np.arange(len(self.lengths)), self.lengths)
        step = np.arange(len(owner)) - (self.ends - self.lengths)[owner]
        self.order = np.lexsort((-self.lengths[owner], step))
        self.owner, self.step = owner[self.order], step[self.order]
        self.observations = np.concatenate(list(sequences), dtype=float)[self.order]
        running = np.bincount(step, minlength=1)
        edges = [0, *running.cumsum().tolist()]
        self.first = slice(0, edges[1])
        # For each step after the first: the cells that lead to it, and its own.
        self.moves = [
            (slice(before, before + end - start), slice(start, end))
            for before, (start, end) in zip(edges, pairwise(edges[1:]), strict=False)
        ]

    def split(self, cells: np.ndarray) -> list[np.ndarray]:
        """(cell, ...) back to one (step, ...) for each sequence."""
        rows = np.empty_like(cells)
        rows[self.order] = cells
        return [rows[start:end] for start, end in pairwise([0, *self.ends.tolist()])]

    def total(self, cells: np.ndarray) -> np.ndarray:
        """(cell,) summed over each sequence."""
        return np.bincount(self.owner, cells, len(self.lengths))

    def forward(self, start: np.ndarray, transitions: np.ndarray, emitted: np.ndarray) -> Forward:
        """`emitted` is (cell, state): the probability of each cell's observation in each state."""
        predicted, filtered = np.empty_like(emitted), np.empty_like(emitted)
        evidence, ones = np.empty((len(emitted), 1)), np.ones((len(start), 1))
        possible = transitions + TINY

        def observe(now: slice) -> None:
            joint = np.multiply(predicted[now], emitted[now], out=filtered[now])
            joint /= np.matmul(joint, ones, out=evidence[now])

        predicted[self.first] = start + TINY
        observe(self.first)
        for before, now in self.moves:
            np.matmul(filtered[before], possible, out=predicted[now])
            observe(now)
        return Forward(predicted, filtered, np.log(evidence[:, 0]))

    def backward(self, transitions: np.ndarray, forward: Forward) -> tuple[np.ndarray, np.ndarray]:
        """P(state at t | the whole sequence), (cell, state); and expected moves, (state, state).

        gamma(t) = alpha(t) x A (gamma(t + 1) / predicted(t + 1)), which needs no scaling.
        """
        smoothed, flow = forward.filtered.copy(), np.zeros_like(transitions)
        possible = np.ascontiguousarray(transitions.T) + TINY
        for before, now in reversed(self.moves):
            hindsight = smoothed[now] / forward.predicted[now]
            flow += forward.filtered[before].T @ hindsight
            smoothed[before] *= hindsight @ possible
        return smoothed, flow * transitions

    def viterbi(
        self, start: np.ndarray, transitions: np.ndarray, log_emitted: np.ndarray
    ) -> np.ndarray:
        """(cell,): the states of each sequence's likeliest path."""
        with np.errstate(divide="ignore"):
            log_start, log_transitions = np.log(start), np.log(transitions)
        best = log_emitted.copy()
        best[self.first] += log_start
        for before, now in self.moves:
            # Kept near zero, or one far outlier would round away the evidence of all later steps.
            best[before] -= best[before].max(axis=1, keepdims=True)
            best[now] += (best[before, :, None] + log_transitions).max(axis=1)
        path = best.argmax(axis=1)
        for before, now in reversed(self.moves):
            path[before] = (best[before] + log_transitions.T[path[now]]).argmax(axis=1)
        return path
