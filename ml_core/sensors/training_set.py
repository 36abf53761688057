"""Examples as the profiles and healthy windows that the methods learn from."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.examples import NORMAL, Example
from ml_core.language import gettext as _
from ml_core.model import Recipe
from ml_core.sensors import learning, verdicts
from ml_core.sensors.contradictions import Sides
from ml_core.sensors.detector import History, TrainingSet
from ml_core.sensors.profile import Profile, Windows
from ml_core.sensors.sample import Sample, draw
from ml_core.tables.table import Readings

MAX_WINDOWS, MAX_WINDOW_CELLS = 8000, 3_000_000
MAX_EXCEPTIONS = 100  # windows of one piece of a new normal


def gather(examples: Sequence[Example[Readings]], recipe: Recipe, job: Job) -> TrainingSet:
    """A Refusal if a file cannot be read, or if no machine has enough healthy readings."""
    by_machine: dict[str, list[Example[Readings]]] = defaultdict(list)
    others: dict[str, list[Example[Readings]]] = defaultdict(list)
    for example in examples:
        (by_machine if example.labels == (NORMAL,) else others)[example.machine].append(example)
    if not by_machine:
        raise Refusal(_("There are no healthy readings; put them in a folder named `normal`."))
    for machine in sorted(others.keys() - by_machine.keys()):
        job.notes.append(_("%(machine)s: it has no healthy readings.") % {"machine": machine})
    profiles, healthy, labelled, digest, causes = {}, {}, {}, hashlib.sha256(), []
    doubts: list[str] = []
    for machine, part in job.each(sorted(by_machine)):
        everyday = [e for e in by_machine[machine] if not e.exceptional] or by_machine[machine]
        exceptions = [example for example in by_machine[machine] if example.exceptional]
        sides = Sides.of(everyday, others[machine])
        sample = draw(sides.healthy, recipe.window == 1, part.part(0, 0.7))
        contradiction = _contradiction(sample, len(sides.contradicted()))
        job.notes.extend(contradiction)
        part.progress(0.7, _("Learning healthy readings"))
        context = recipe.context.get(machine, ())
        try:
            profiles[machine] = learning.learn(sample, recipe.window, context, job)
        except Refusal as cause:
            causes.append(sample.note(str(cause)))
            doubts += contradiction
            continue
        found = _exceptions(profiles[machine], exceptions)
        healthy[machine] = replace(_history(profiles[machine], sample), exceptions=found)
        digest.update(found.values.tobytes() if found else b"")
        digest.update(repr((machine, sample.digest, sorted(context), recipe.window)).encode())
        if own := sides.labelled() + (exceptions if any(others.values()) else []):
            labelled[machine] = own
        digest.update("".join(sides.claims).encode())
    if not profiles:
        raise Refusal(" ".join(causes[:3] + doubts[:1]))
    job.notes.extend(causes)
    return TrainingSet(profiles, healthy, digest.hexdigest(), labelled)


def _contradiction(sample: Sample, rows: int) -> list[str]:
    note = _("%(rows)d rows are given both as `normal` and as a fault, and were left out of both")
    return [sample.note(note % {"rows": rows})] if rows else []


def _exceptions(profile: Profile, examples: Sequence[Example[Readings]]) -> Windows | None:
    batches = []
    for example in examples:
        first_s, last_s = example.span or (-np.inf, np.inf)
        for piece, ends in verdicts.pieces(profile, example.source, example.span):
            ends = ends[(piece.last_s[ends] >= first_s) & (piece.last_s[ends] <= last_s)]
            ends = ends[:: 1 + len(ends) // MAX_EXCEPTIONS]
            batches.append(profile.assess(piece).windows(ends, profile.window, profile.judged))
    return _joined(batches) if batches else None


def _joined(batches: Sequence[Windows]) -> Windows:
    values, residuals = zip(*((batch.values, batch.residuals) for batch in batches), strict=True)
    return Windows(np.concatenate(values), np.concatenate(residuals))


def _history(profile: Profile, sample: Sample) -> History:
    most = min(MAX_WINDOWS, 1 + MAX_WINDOW_CELLS // (profile.window * len(profile.judged)))
    stride = 1 + sum(map(len, sample.grids)) // most
    stretches, batches = [], []
    for grid in sample.grids:
        assessed = profile.assess(grid)
        stretches.append(assessed.windows(np.array([len(grid) - 1]), len(grid), profile.judged))
        judged = np.flatnonzero(~np.isnan(stretches[-1].residuals[0]).all(axis=1))
        batches.append(assessed.windows(judged[::-stride][::-1], profile.window, profile.judged))
    return History(stretches, _joined(batches))
