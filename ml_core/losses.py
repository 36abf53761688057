"""A network's loss as it trains, for whoever watches. Watching never changes what is learned."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ml_core import stage_loss
from ml_core.detector import Job, Point
from ml_core.stage import Variant

POINTS = 30  # of one curve
VALIDATED = 3  # one point in so many


class Curve:
    """Losses add up on their device, which is waited for only when a point is drawn."""

    def __init__(self, job: Job, steps: int, device: torch.device) -> None:
        self.draw = job.curves and job.curves(" · ".join(job.subject))
        self.steps, self.every = steps, math.ceil(steps / POINTS)
        self.total, self.count = (torch.zeros((), device=device) for _each in range(2))

    def add(self, loss: Tensor) -> None:
        """One batch's. It is safe in a CUDA graph."""
        if self.draw:
            self.total += loss.detach()
            self.count += 1

    def after(self, step: int, validate: Callable[[], float | None] = lambda: None) -> None:
        """Draw a point if one is due. Steps count from 0, and the last always has one."""
        left = self.steps - 1 - step
        if self.draw and left % self.every == 0:
            self.mark(step, None if left % (VALIDATED * self.every) else validate())

    def mark(self, step: int, validation: float | None) -> None:
        """Draw the mean of the batches since the last point."""
        if self.draw:
            self.draw(Point(step + 1, (self.total / self.count).item(), validation))
            self.total.zero_()
            self.count.zero_()


def sample(targets: np.ndarray, held: np.ndarray, most: int) -> np.ndarray:
    """The places of a few held-out cases to validate on. Sets of labels take turns."""
    places = np.flatnonzero(held)
    strata = np.unique(targets[places], axis=0, return_inverse=True)[1].ravel()
    turns = np.zeros(len(places))
    for stratum in np.unique(strata):
        own = strata == stratum
        turns[own] = np.random.default_rng(0).permutation(own.sum())
    return np.sort(places[turns.argsort(kind="stable")[:most]])


def of(logits: np.ndarray, targets: np.ndarray, boost: np.ndarray, variant: str) -> float:
    found, wanted, weights = (torch.tensor(each).float() for each in (logits, targets, boost))
    return stage_loss.loss(found, wanted, weights, Variant(variant)).item()
