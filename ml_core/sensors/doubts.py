"""Labelled windows that neither the baseline nor a network can tell from healthy ones.

A label from a log covers days in which nothing may show, and would teach that health is a fault.
"""

import numpy as np

from ml_core.examples import BACKGROUND, NORMAL
from ml_core.sensors.lessons import Lessons

MIN_RANK = 0.8  # the mean, for a label to show at all; chance gives 0.5
MAX_HEALTHY_LOOKING = 0.25  # of an episode, below the healthy median; chance gives 0.5
HEALTHY_RANK = 0.99
MIN_DOUBTED = 0.1  # of some class, to be worth training again


def healthy_looking(
    lessons: Lessons, outputs: tuple[str, ...], logits: np.ndarray, folds: list[np.ndarray]
) -> np.ndarray:
    """(window,), from (window, class) logits by the networks that held out each of the `folds`."""
    healthy, shares = lessons.has([NORMAL])[:, 0], lessons.shares()
    quiet, labels = ~lessons.flagged, lessons.has((BACKGROUND, *outputs[1:]))
    episodes = np.unique(lessons.episodes, return_inverse=True)[1]
    shown = healthy | ~quiet
    for own, signs in zip(labels.T, [-logits[:, 0], *logits.T[1:]], strict=True):
        ranks, among_all = (_ranks(signs, quiet & each, folds) for each in (healthy, ~own))
        tried = own & quiet & ~np.isnan(ranks)
        if not tried.any():
            shown |= own
        elif (
            max(np.average(r[tried], weights=shares[tried]) for r in (ranks, among_all)) > MIN_RANK
        ):
            # A faint fault has such windows too, but does not fill an episode with them.
            low = tried & (np.maximum(ranks, among_all) < 0.5)
            filled = np.bincount(episodes, low) > MAX_HEALTHY_LOOKING * np.bincount(episodes)
            shown |= own & ~(filled[episodes] & (ranks <= HEALTHY_RANK))
    matters = (shares * ~shown) @ labels > MIN_DOUBTED * (shares @ labels)
    return ~shown & matters.any()


def _ranks(signs: np.ndarray, others: np.ndarray, folds: list[np.ndarray]) -> np.ndarray:
    """The share of the others that each is above, within its fold; NaN where there are none."""
    ranks = np.full(len(signs), np.nan)
    for held in folds:
        if len(theirs := np.sort(signs[held & others])):
            ranks[held] = np.searchsorted(theirs, signs[held]) / len(theirs)
    return ranks
