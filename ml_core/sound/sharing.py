"""Names that a machine borrows from the others of its type.

Nobody has shown how a borrowed fault sounds on this machine, so it names what is flagged and never
flags anything itself.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ml_core.detector import Job
from ml_core.examples import BACKGROUND, RESERVED
from ml_core.language import gettext as _
from ml_core.sound.baseline import Baseline
from ml_core.sound.features import hear
from ml_core.sound.lessons import MIN_TO_NAME, fair_folds, nameable
from ml_core.sound.likeness import SLOPE, Likeness, spectra_of
from ml_core.sound.outline import DRIFT_DB, carried, outlines_of
from ml_core.sound.training_set import MAX_LABELLED, Excerpt, TrainingSet, thinned

MAX_HEALTHY = 200  # windows of one machine
LEAST_SHARE = 0.5  # what the classes account for, against what they do not
REMEMBERED = 2000  # windows, so that those lent to many machines are read once


@dataclass(frozen=True)
class Loan:
    """One machine's borrowed faults, and its own classes too, which may sound along with them."""

    likeness: Likeness  # of outlines

    def log_odds(self, spectra: np.ndarray) -> dict[str, np.ndarray]:
        """(window,) by class, and finite."""
        leanings = self.likeness.leanings(outlines_of(spectra))
        return dict(zip(self.likeness.labels, SLOPE * leanings.T, strict=True))

    def classes(self, spectra: np.ndarray) -> dict[str, np.ndarray]:
        """The same, but no class can name a change of a kind that no label has shown."""
        outlines = outlines_of(spectra)
        rest, accounted_for = self.likeness.unmixer.distances(outlines)
        # A machine whose health varies much makes any small change familiar, so that is not enough.
        familiar = self.likeness.is_familiar(outlines) & (accounted_for >= LEAST_SHARE * rest)
        by_label = self.log_odds(spectra).items()
        return {label: np.where(familiar, odds, -np.inf) for label, odds in by_label}


def lend(data: TrainingSet, baseline: Baseline, job: Job) -> dict[str, Loan]:
    """For each machine whose type has been taught a fault that the machine itself has not."""

    mains = {machine: healthy.references[0] for machine, healthy in baseline.machines.items()}

    @lru_cache(maxsize=REMEMBERED)
    def change(excerpt: Excerpt) -> np.ndarray:
        return spectra_of(hear(excerpt.read()).batch(0), mains[excerpt.example.machine])

    def outline(excerpt: Excerpt, machine: str) -> np.ndarray:
        return outlines_of(carried(change(excerpt), mains[excerpt.example.machine], mains[machine]))

    by_type: dict[str, list[Excerpt]] = defaultdict(list)
    for machine, labelled in data.labelled.items():
        if machine_type := job.types.get(machine):
            by_type[machine_type] += labelled

    loans = {}
    for done, (machine, healthy) in enumerate(data.healthy.items()):
        job.progress(done / len(data.healthy), _("Sharing faults between machines"))
        own = data.labelled.get(machine, [])
        kin = [e for e in by_type[job.types.get(machine, "")] if e.example.machine != machine]
        taught = nameable(own)
        borrowed = nameable(own + kin) - RESERVED - taught
        _note_the_rest(machine, own, taught | borrowed, job)
        if borrowed:
            labels = tuple(sorted(taught | borrowed))
            clips = thinned(healthy, MAX_HEALTHY)
            clips += [e for e in own if set(labels).intersection(e.example.labels)]
            clips += _lent(kin, borrowed)
            loans[machine] = _loan(labels, clips, np.vstack([outline(e, machine) for e in clips]))
    return loans


def _lent(kin: list[Excerpt], borrowed: set[str]) -> list[Excerpt]:
    by_label = ([e for e in kin if label in e.example.labels] for label in borrowed)
    chosen = {excerpt for same in by_label for excerpt in thinned(same, MAX_LABELLED)}
    return [excerpt for excerpt in kin if excerpt in chosen]


def _loan(labels: tuple[str, ...], excerpts: list[Excerpt], outlines: np.ndarray) -> Loan:
    examples = [excerpt.example for excerpt in excerpts]
    targets = np.array([[label in example.labels for label in labels] for example in examples])
    episodes = np.array([f"{example.machine}/{example.episode}" for example in examples])
    return Loan(Likeness.fit(labels, outlines, targets, fair_folds(targets, episodes, 5), DRIFT_DB))


def _note_the_rest(machine: str, own: list[Excerpt], named: set[str], job: Job) -> None:
    labels = {label for excerpt in own for label in excerpt.example.labels}
    for label in sorted(labels - named - {BACKGROUND}):
        if job.types.get(machine) and label not in RESERVED:
            note = _(
                '"%(label)s" needs %(least)d clips, of %(machine)s or other machines of its type, '
                "before it can be named."
            )
        elif machine:
            note = _('"%(label)s" needs %(least)d clips of %(machine)s before it can be named.')
        else:
            note = _('"%(label)s" needs %(least)d clips before it can be named.')
        job.notes.append(note % {"label": label, "least": MIN_TO_NAME, "machine": machine})
