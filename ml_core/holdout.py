"""Folds that keep near copies together."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from math import ceil

import numpy as np

MIN_EPISODES = 5
MIN_BLOCK_WINDOWS = 3  # lengths of a window; of a shorter block, the gaps would leave too little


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


def apart(
    strata: np.ndarray, episodes: np.ndarray, places: np.ndarray, window: int, count: int
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Masks of those kept and held out, for windows of `window` rows that end at `places`.

    Each fold holds its share of every stratum. Where there are too few episodes, or one outweighs
    the rest, they are cut into contiguous blocks. No window that is kept shares a row with one that
    is held out, and a stratum's only block is always kept.
    """
    folds, dealt = np.full(len(places), -1), dict[Hashable, int]()
    for turn, stratum in enumerate(np.unique(strata)):
        members = np.flatnonzero(strata == stratum)
        blocks = _blocks(members, episodes, places, window, 2 * count)
        sizes = np.zeros(count, int)
        for key in sorted(blocks, key=lambda key: -len(blocks[key])) if len(blocks) > 1 else ():
            fold = dealt.setdefault(key, (int(np.roll(sizes, -turn).argmin()) + turn) % count)
            folds[blocks[key]] = fold
            sizes[fold] += len(blocks[key])
    # One line of time for all episodes, on which no two come near each other.
    numbers = np.unique(episodes, return_inverse=True)[1]
    line = numbers * (np.ptp(places) + 2 * window) + places
    found = []
    for held in (folds == fold for fold in range(count)):
        ends = np.sort(line[held])
        near = np.searchsorted(ends, line + window) > np.searchsorted(ends, line - window, "right")
        found.append((~held & (~near | (folds < 0)), held))
    return found


def _blocks(
    members: np.ndarray, episodes: np.ndarray, places: np.ndarray, window: int, wanted: int
) -> dict[Hashable, np.ndarray]:
    whole = {name: members[episodes[members] == name] for name in dict.fromkeys(episodes[members])}
    blocks: dict[Hashable, np.ndarray] = {}
    for name, own in whole.items():
        cuts = 1
        if len(whole) < MIN_EPISODES or 2 * len(own) > len(members):
            most = (np.ptp(places[own]) + 1) // (MIN_BLOCK_WINDOWS * window)
            cuts = max(min(round(wanted * len(own) / len(members)), most, len(own)), 1)
        parts = np.array_split(own[np.argsort(places[own], kind="stable")], cuts)
        blocks |= {(name, number): part for number, part in enumerate(parts)}
    return blocks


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
