"""Examples as the profiles and healthy windows that the methods learn from."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Example
from ml_core.language import gettext as _
from ml_core.model import Recipe
from ml_core.sensors import learning
from ml_core.sensors.detector import History, TrainingSet
from ml_core.sensors.profile import Profile, Windows
from ml_core.sensors.sample import Sample, draw
from ml_core.tables.table import Readings

MAX_WINDOWS, MAX_WINDOW_CELLS = 8000, 3_000_000


def gather(examples: Sequence[Example[Readings]], recipe: Recipe, job: Job) -> TrainingSet:
    """A Refusal if a file cannot be read, or if no machine has enough healthy readings."""
    by_machine = defaultdict(list)
    for example in examples:
        if example.labels == (NORMAL,):
            by_machine[example.machine].append(example)
    if not by_machine:
        raise Refusal(_("There are no healthy readings; put them in a folder named `normal`."))
    if others := sum(example.labels not in ((), (NORMAL,)) for example in examples):
        note = _("Readings are learned from healthy examples alone; others left out: %(count)d.")
        job.notes.append(note % {"count": others})
    for machine in sorted({e.machine for e in examples if e.labels} - by_machine.keys()):
        job.notes.append(_("%(machine)s: it has no healthy readings.") % {"machine": machine})
    profiles, healthy, digest, causes = {}, {}, hashlib.sha256(), []
    for done, machine in enumerate(sorted(by_machine)):
        part = job.part(done / len(by_machine), (done + 1) / len(by_machine))
        sample = draw(by_machine[machine], recipe.window == 1, part.part(0, 0.7))
        part.progress(0.7, _("Learning healthy readings"))
        context = recipe.context.get(machine, ())
        try:
            profiles[machine] = learning.learn(sample, recipe.window, context, job)
        except Refusal as cause:
            causes.append(sample.note(str(cause)))
            continue
        healthy[machine] = _history(profiles[machine], sample)
        digest.update(repr((machine, sample.digest, sorted(context), recipe.window)).encode())
    if not profiles:
        raise Refusal(" ".join(causes[:3]))
    job.notes.extend(causes)
    return TrainingSet(profiles, healthy, digest.hexdigest())


def _history(profile: Profile, sample: Sample) -> History:
    most = min(MAX_WINDOWS, 1 + MAX_WINDOW_CELLS // (profile.window * len(profile.judged)))
    stride = 1 + sum(map(len, sample.grids)) // most
    stretches, batches = [], []
    for grid in sample.grids:
        assessed = profile.assess(grid)
        stretches.append(assessed.windows(np.array([len(grid) - 1]), len(grid), profile.judged))
        judged = np.flatnonzero(~np.isnan(stretches[-1].residuals[0]).all(axis=1))
        batches.append(assessed.windows(judged[::-stride][::-1], profile.window, profile.judged))
    values, residuals = zip(*((batch.values, batch.residuals) for batch in batches), strict=True)
    return History(stretches, Windows(np.concatenate(values), np.concatenate(residuals)))
