"""What a classifier learns from: the windows of every machine that has labels."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ml_core import holdout
from ml_core.detector import Job
from ml_core.examples import BACKGROUND, NORMAL
from ml_core.language import gettext as _
from ml_core.sound.baseline import Baseline
from ml_core.sound.features import hear
from ml_core.sound.likeness import spectra_of
from ml_core.sound.training_set import Excerpt, TrainingSet, thinned

MIN_TO_NAME = 2  # windows of a class, on one machine or on those of one type
MAX_HEALTHY = 400  # windows of one machine


@dataclass(frozen=True)
class Lessons:
    machine_names: tuple[str, ...]
    outputs: tuple[str, ...]  # the classes: `normal` first, and never `background`
    # The rest have one entry for each window.
    machines: np.ndarray  # places in `machine_names`
    episodes: np.ndarray
    targets: np.ndarray  # (window, class); all false for background
    spectra: np.ndarray  # (window, feature)
    mels: list[np.ndarray]  # (mel, frame) in dB

    def take(self, mask: np.ndarray) -> "Lessons":
        return replace(
            self,
            machines=self.machines[mask],
            episodes=self.episodes[mask],
            targets=self.targets[mask],
            spectra=self.spectra[mask],
            mels=[self.mels[index] for index in np.flatnonzero(mask)],
        )

    def has(self, labels: tuple[str, ...]) -> np.ndarray:
        """(window, label)"""
        columns = dict(zip(self.outputs, self.targets.T, strict=True))
        columns[BACKGROUND] = ~self.targets.any(axis=1)
        return np.column_stack([columns[label] for label in labels])

    def labelled_episodes(self) -> int:
        labelled = ~self.targets[:, 0]
        return len(set(zip(self.machines[labelled], self.episodes[labelled], strict=True)))

    def strata(self) -> np.ndarray:
        """A number for each machine and set of labels."""
        return _numbered(np.column_stack([self.machines, self.targets]))

    def shares(self) -> np.ndarray:
        """How often training draws each window: every machine's every class equally often."""
        strata = self.strata()
        return 1 / np.bincount(strata)[strata]

    def folds(self, count: int) -> np.ndarray:
        return fair_folds(self.strata()[:, None], self.episodes, count)


def fair_folds(kinds: np.ndarray, episodes: np.ndarray, count: int) -> np.ndarray:
    """Folds that each hold their share of every different row of `kinds`."""
    strata, folds = _numbered(kinds), np.zeros(len(kinds), int)
    for stratum in range(strata.max() + 1):
        members = strata == stratum
        folds[members] = holdout.assign(episodes[members].tolist(), count) + stratum
    return folds % count


def _numbered(rows: np.ndarray) -> np.ndarray:
    return np.unique(rows, axis=0, return_inverse=True)[1].ravel()


class _Row(NamedTuple):
    episode: str
    labels: set[str]
    spectrum: np.ndarray
    mels: np.ndarray


def prepare(data: TrainingSet, baseline: Baseline, mel_rows: int, job: Job) -> Lessons:
    machines: list[int] = []
    rows: list[_Row] = []
    for number, (machine, labelled) in enumerate(data.labelled.items()):
        job.progress(number / len(data.labelled), _("Reading clips"))
        main = baseline.machines[machine].references[0]
        known = {NORMAL, *nameable(labelled)}
        for excerpt in thinned(data.healthy[machine], MAX_HEALTHY) + labelled:
            batch = hear(excerpt.read()).batch(mel_rows)
            labels = known.intersection(excerpt.example.labels)
            spectrum, mels = spectra_of(batch, main)[0], batch.mels[0]
            rows.append(_Row(excerpt.example.episode, labels, spectrum, mels.astype(np.float16)))
            machines.append(number)
    outputs = (NORMAL, *sorted(set().union(*(row.labels for row in rows)) - {NORMAL}))
    return Lessons(
        machine_names=tuple(data.labelled),
        outputs=outputs,
        machines=np.array(machines),
        episodes=np.array([row.episode for row in rows]),
        targets=np.array([[label in row.labels for label in outputs] for row in rows]),
        spectra=np.array([row.spectrum for row in rows]),
        mels=[row.mels for row in rows],
    )


def nameable(excerpts: list[Excerpt]) -> set[str]:
    """The labels with enough examples. The others train as background."""
    counts = Counter(label for excerpt in excerpts for label in excerpt.example.labels)
    return {label for label in counts if counts[label] >= MIN_TO_NAME} - {BACKGROUND}
