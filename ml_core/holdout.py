"""Folds that keep near copies together."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from math import ceil

import numpy as np

MIN_EPISODES = 5


def assign(episodes: Sequence[Hashable], count: int) -> np.ndarray:
    """The fold of each window, given its episode. Windows of an episode must come in order.

    Episodes stay whole, unless one holds over a fifth of the windows: then there are too few to
    hold out, and it is cut into contiguous blocks.
    """
    members: dict[Hashable, list[int]] = {}
    for index, episode in enumerate(episodes):
        members.setdefault(episode, []).append(index)
    most = ceil(len(episodes) / MIN_EPISODES)
    blocks = [run[i : i + most] for run in members.values() for i in range(0, len(run), most)]
    folds, sizes = np.zeros(len(episodes), int), np.zeros(count, int)
    for block in sorted(blocks, key=len, reverse=True):
        folds[block] = emptiest = sizes.argmin()
        sizes[emptiest] += len(block)
    return folds


def splits(folds: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Masks of the windows kept and held out, for each fold that has any."""
    for fold in sorted(set(folds.tolist())):
        yield folds != fold, folds == fold


def held_out(
    folds: np.ndarray, measure: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """Each window's `measure(kept, held)`, from the fold that held it out."""
    values = np.concatenate([measure(kept, held) for kept, held in splits(folds)])
    return values[np.argsort(np.argsort(folds, kind="stable"))]
