"""What a machine's labels suggest of each other, and of the data that has none.

A Gaussian process over sketches takes milliseconds to fit. It says exactly what it would have
thought of a label that it was never given, and how much one more answer would tell it of the rest
(Rasmussen and Williams 2006, section 5.4.2; Cohn, Ghahramani and Jordan 1996).
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import rankdata

from ml_core.decision import THRESHOLD
from ml_core.examples import BACKGROUND, NORMAL
from ml_core.holdout import MIN_EPISODES
from ml_core.sensors import statistics
from ml_core.watching.reasons import Why
from ml_core.watching.sketches import Sketch

NOISE = 0.1  # the variance of an answer that no sketch accounts for
SCORE_WIDTH = 0.25  # of the zone about the threshold where a verdict could go either way
LARGEST_SHARE = 0.1  # of the variance, about, that any one direction may have
FAR = 4.0  # healthy spreads
LEAST_SUSPECT, SURE = 0.3, 0.15
COPY, UNLIKE = 0.02, 0.8  # squared distances, where that of any two healthy sketches is about 1
DISPUTED = 0.75  # how far the other labels must lean against one, where 1 is all the way
MIN_OTHERS = 2  # labels that show what a class looks like


class Taught(NamedTuple):
    sketch: Sketch
    classes: tuple[str, ...]
    episode: str  # sketches of one are near copies, and do not vouch for each other


class Wish(NamedTuple):
    place: int  # in the pool
    worth: float
    why: Why


class Doubt(NamedTuple):
    episode: str
    classes: tuple[str, ...]  # what it looks like instead
    strength: float


def wishes(taught: Sequence[Taught], pool: Sequence[Sketch]) -> Iterator[Wish]:
    """The examples to ask about, each chosen as if those before it had been answered."""
    if not taught or not pool:
        return
    kernel, distances = _kernel(taught, pool)
    known, rest = slice(len(taught)), slice(len(taught), None)
    weights = np.linalg.solve(_noisy(kernel[known, known]), kernel[known, rest])
    guesses = (weights.T @ _targets(taught)[1]).clip(0, 1)
    covariance = kernel[rest, rest] - kernel[rest, known] @ weights

    suspect = np.fmax(_unusual(pool), guesses[:, 0])
    # Where much is amiss, what passes for normal is in doubt too.
    suspect = np.fmax(suspect, np.sqrt(suspect.mean()))
    torn = (4 * guesses * (1 - guesses)).max(axis=1)
    need = suspect * (1 + torn) / 2
    plenty = len({each.episode for each in taught if each.classes != (NORMAL,)}) >= MIN_EPISODES
    wanted = (suspect >= LEAST_SUSPECT) & ~(plenty & (torn < SURE))
    nearest = distances[rest, known].min(axis=1)
    faulty = [each.classes != (NORMAL,) for each in taught]
    novel = distances[rest, known][:, faulty].min(axis=1, initial=np.inf) > UNLIKE
    while (wanted := wanted & (nearest > COPY)).any():
        gains = need @ np.square(covariance) / (covariance.diagonal() + NOISE)
        place = int(np.where(wanted, gains, -1).argmax())
        yield Wish(place, float(gains[place]), _why(pool[place], guesses[place, 0], novel[place]))
        told = covariance[place] / np.sqrt(covariance[place, place] + NOISE)
        covariance = covariance - np.outer(told, told)
        nearest = np.minimum(nearest, distances[rest, rest][place])


def doubts(taught: Sequence[Taught]) -> list[Doubt]:
    """The episodes that all the others speak against, the plainest first.

    One that is found has no say on the rest, lest it cast doubt on its right neighbours.
    """
    found: list[Doubt] = []
    if not taught:
        return found
    kernel = _noisy(_kernel(taught)[0])
    names, targets = _targets(taught)
    episodes = np.array([each.episode for each in taught])
    # An unnamed fault may be any of the named ones, and says nothing for or against them.
    named = np.array([each.classes != (BACKGROUND,) for each in taught])
    heard = np.ones(len(taught), bool)
    while heard.any():
        leanings = np.zeros(targets.shape)
        for columns, rows in ((slice(1), heard), (slice(1, None), heard & named)):
            leanings[rows, columns] = _leanings(
                kernel[np.ix_(rows, rows)], targets[rows, columns], episodes[rows]
            )
        worst = int(np.abs(leanings).max(axis=1).argmax())
        if (strength := float(np.abs(leanings[worst]).max())) < DISPUTED:
            break
        unwell, *shown = targets[worst] + leanings[worst] > 0.5
        instead = tuple(np.compress(shown, names).tolist()) or (BACKGROUND,)
        instead = instead if unwell else (NORMAL,)
        if instead != taught[worst].classes:
            found.append(Doubt(str(episodes[worst]), instead, strength))
        heard &= episodes != episodes[worst]
    return found


def _leanings(kernel: np.ndarray, targets: np.ndarray, episodes: np.ndarray) -> np.ndarray:
    """(sketch, class): what the other episodes make of its own, less what its label says."""
    inverse, found = np.linalg.inv(kernel), np.zeros(targets.shape)
    pulls = inverse @ targets
    _names, firsts, numbers = np.unique(episodes, return_index=True, return_inverse=True)
    for number, first in enumerate(firsts):
        own = np.flatnonzero(numbers == number)
        guesses = targets[own] - np.linalg.solve(inverse[np.ix_(own, own)], pulls[own])
        vouched = targets[firsts].sum(axis=0) - targets[first] >= MIN_OTHERS
        # A label of a fault often begins before the fault shows, so its plainest part counts.
        guess = np.where(targets[first], guesses.max(axis=0), np.median(guesses, axis=0))
        found[own] = vouched * (guess.clip(0, 1) - targets[first])
    return found


def _why(sketch: Sketch, unwell: float, novel: bool) -> Why:
    if abs(sketch.score - THRESHOLD) < SCORE_WIDTH:
        return Why.BORDERLINE
    if not sketch.flagged:
        return Why.FAINT if unwell > 0.5 else Why.TYPICAL
    return Why.NOVEL if novel else Why.UNSURE


def _unusual(sketches: Sequence[Sketch]) -> np.ndarray:
    """(sketch,): from 0 for the usual, through a half at the threshold, to 1."""
    scores = np.array([sketch.score for sketch in sketches])
    return (1 + np.tanh((scores - THRESHOLD) / SCORE_WIDTH)) / 2


def _targets(taught: Sequence[Taught]) -> tuple[list[str], np.ndarray]:
    """The classes, and (sketch, 1 + class): whether it is not healthy, and then each class."""
    names = sorted({name for each in taught for name in each.classes} - {NORMAL, BACKGROUND})
    rows = [[t.classes != (NORMAL,), *(name in t.classes for name in names)] for t in taught]
    return names, np.array(rows, float)


def _kernel(taught: Sequence[Taught], pool: Sequence[Sketch] = ()) -> tuple[np.ndarray, np.ndarray]:
    """(sketch, sketch) twice: how alike their labels should be, and their squared distances.

    The linear part lets faults that come together add up, and the local part allows for the rest.
    """
    sketches = [*(each.sketch for each in taught), *pool]
    looks = np.array([sketch.look for sketch in sketches], float)
    looks = np.nan_to_num(looks - statistics.mean(looks))
    healthy = looks[[at for at, each in enumerate(taught) if each.classes == (NORMAL,)]]
    points = np.hstack([_broad(looks), _plain(looks, healthy if len(healthy) else looks)])
    distances = squareform(pdist(points, "sqeuclidean")) / 2
    unusual = _unusual(sketches)
    return points @ points.T + np.exp(-distances) + np.outer(unusual, unusual) + 1, distances


def _broad(looks: np.ndarray) -> np.ndarray:
    """Of unit length. Ranked and whitened, so that a loud fault does not hide a faint one."""
    ranks = rankdata(looks, axis=0) - (len(looks) + 1) / 2
    ranks /= np.fmax(ranks.std(axis=0), 1e-9)
    shares, directions = np.linalg.eigh(ranks @ ranks.T / ranks.size)
    points = directions * np.sqrt(shares.clip(0) / (shares + LARGEST_SHARE))
    return points / np.fmax(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)


def _plain(looks: np.ndarray, healthy: np.ndarray) -> np.ndarray:
    """Of at most unit length: what is far from healthy, however few features it moves."""
    spreads = healthy.std(axis=0)
    offsets = (looks - healthy.mean(axis=0)) / (spreads + np.median(spreads) / 2 + 1e-9)
    excess = np.arcsinh(offsets - offsets.clip(-FAR, FAR))
    return excess / np.fmax(np.linalg.norm(excess, axis=1, keepdims=True), 1)


def _noisy(kernel: np.ndarray) -> np.ndarray:
    return kernel + NOISE * np.eye(len(kernel))
