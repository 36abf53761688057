"""What a classifier learns from: labelled windows, as many as bounded memory allows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ml_core import holdout
from ml_core.examples import NORMAL, RESERVED, Example
from ml_core.sensors import rolling, verdicts
from ml_core.sensors.detector import History
from ml_core.sensors.features import Lens, Seen, joined
from ml_core.sensors.profile import Profile, Windows
from ml_core.tables.table import Readings

PLAIN_SHARE = 0.9
SURVEYED = 4  # windows of each piece that the baseline judges, for each that may be kept

Deviation = Callable[[np.ndarray], np.ndarray]  # the baseline's, from residuals


@dataclass(frozen=True)
class Lessons:
    """Each has one entry for each window."""

    seen: Seen
    labels: np.ndarray  # of frozensets
    episodes: np.ndarray  # of (machine, episode), as text
    places: np.ndarray  # of the last row, on the machine's grid
    deviations: np.ndarray  # by the baseline

    def __len__(self) -> int:
        return len(self.places)

    @property
    def flagged(self) -> np.ndarray:
        return self.deviations > 1

    def take(self, windows: np.ndarray) -> "Lessons":
        rest = (getattr(self, field.name)[windows] for field in fields(self)[1:])
        return Lessons(self.seen.take(windows), *rest)

    def has(self, labels: Sequence[str]) -> np.ndarray:
        """(window, label)"""
        found = [[label in own for label in labels] for own in self.labels]
        return np.array(found, bool).reshape(len(self), len(labels))

    def typical(self, outputs: Sequence[str]) -> np.ndarray:
        """As `has`, less the exceptions to `normal`, which would widen its range for all else."""
        return self.has(outputs) & ~(self.flagged[:, None] & (np.array(outputs) == NORMAL))

    def plain(self, outputs: Sequence[str]) -> np.ndarray:
        """Those that the baseline flags, with no label but faults that it nearly always flags."""
        own = self.has(outputs)
        seen = own[self.flagged].sum(axis=0) >= PLAIN_SHARE * own.sum(axis=0)
        faint = ~seen | np.isin(outputs, list(RESERVED))
        return self.flagged & own.any(axis=1) & ~(own & faint).any(axis=1)

    def arranged(self, lens: Lens, channels: tuple[str, ...]) -> "Lessons":
        return replace(self, seen=lens.arrange(self.seen, channels))

    def splits(self, count: int) -> list[tuple[np.ndarray, np.ndarray]]:
        strata = np.array(["+".join(sorted(labels)) for labels in self.labels])
        return holdout.apart(strata, self.episodes, self.places, self.seen.levels.shape[1], count)

    def shares(self) -> np.ndarray:
        """How often each is drawn. A long episode teaches more, but not in proportion."""
        _names, episodes, sizes = np.unique(self.episodes, return_inverse=True, return_counts=True)
        return 1 / np.sqrt(sizes[episodes])

    def worth(self) -> np.ndarray:
        """Windows that overlap share the worth of one."""
        episodes = np.unique(self.episodes, return_inverse=True)[1]
        cells = np.column_stack([episodes, self.places // self.seen.residuals.shape[1]])
        _cells, places, sizes = np.unique(cells, axis=0, return_inverse=True, return_counts=True)
        return 1 / sizes[places.ravel()]


def together(parts: Sequence[Lessons]) -> Lessons:
    rest = (np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(Lessons)[1:])
    return Lessons(joined([part.seen for part in parts]), *rest)


def healthy(
    machine: str, history: History, profile: Profile, lens: Lens, deviation: Deviation, most: int
) -> Lessons:
    random, parts = np.random.default_rng(0), []
    judged = [~np.isnan(each.residuals[0]).all(axis=1) for each in history.stretches]
    share = most / sum(each.sum() for each in judged)
    for number, (stretch, rows) in enumerate(zip(history.stretches, judged, strict=True)):
        ends = np.flatnonzero(rows & (random.random(len(rows)) < share))
        both = (stretch.values[0], stretch.residuals[0])
        windows = Windows(*(rolling.windows(each, ends, profile.window) for each in both))
        episode, deviations = repr((machine, NORMAL, number)), deviation(windows.residuals)
        parts.append(_alike(lens.see(windows), (NORMAL,), episode, ends, deviations))
    return together(parts)


def labelled(
    example: Example[Readings], profile: Profile, lens: Lens, deviation: Deviation, most: int
) -> Lessons | None:
    """Some of an example's windows, at random, from where its fault shows; None if it has none."""
    random, kept, draws = np.random.default_rng(0), None, np.empty(0)
    episode, surveyed = repr((example.machine, example.episode)), []
    for windows, places, drawn in _drawn(example, profile, SURVEYED * most, random):
        deviations = deviation(windows.residuals)
        found = _alike(lens.see(windows), example.labels, episode, places, deviations)
        surveyed.append((places, found.flagged))
        kept, draws = together([kept, found]) if kept else found, np.append(draws, drawn)
        # Flagged windows are kept apart, as a fault may show in only the last hour of three days.
        wanted = _lowest(draws, kept.flagged, most) | _lowest(draws, ~kept.flagged, most)
        kept, draws = kept.take(wanted), draws[wanted]
    if kept is None:
        return None
    places, flagged = map(np.concatenate, zip(*surveyed, strict=True))
    return kept.take(_lowest(draws, kept.places >= places[onset(flagged)], most))


def onset(flagged: np.ndarray) -> int:
    """Where the windows turn to flagged and mostly stay so; 0 if they never do.

    A label begins before its fault, and what comes first would teach that health is a fault.
    """
    lead = np.cumsum(np.where(flagged, 1, -1)[::-1])[::-1]
    return int(lead.argmax()) if lead.max() > 0 else 0


def _drawn(
    example: Example[Readings], profile: Profile, most: int, random: np.random.Generator
) -> Iterator[tuple[Windows, np.ndarray, np.ndarray]]:
    """Batches of the windows that could get a score, with their places and a random number each."""
    first_s, last_s = example.span or (-np.inf, np.inf)
    for piece, beats in verdicts.pieces(profile, example.source, example.span):
        assessed = profile.assess(piece)
        beat_rows = profile.pace.beat_s // profile.step_s
        ends = np.arange(max(beats[0] - beat_rows + 1, 0), beats[-1] + 1)
        ends = ends[(piece.last_s[ends] >= first_s) & (piece.last_s[ends] <= last_s)]
        ends = ends[verdicts.scorable(profile, piece, assessed, ends)]
        draws = random.random(len(ends))
        chosen = np.sort(np.argsort(draws)[:most])
        size = 16 * verdicts.batch_size(profile)
        for batch in (chosen[first : first + size] for first in range(0, len(chosen), size)):
            windows = assessed.windows(ends[batch], profile.window, profile.judged)
            yield windows, piece.steps[ends[batch]], draws[batch]


def _lowest(draws: np.ndarray, among: np.ndarray, most: int) -> np.ndarray:
    return among & (draws <= np.sort(draws[among])[:most].max(initial=0))


def _alike(
    seen: Seen, labels: tuple[str, ...], episode: str, places: np.ndarray, deviations: np.ndarray
) -> Lessons:
    same_labels, episodes = np.full(len(places), frozenset(labels)), np.full(len(places), episode)
    return Lessons(seen, same_labels, episodes, places, deviations)
