"""Which labels a type's classifier can learn, and plain notes on those that it cannot."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ml_core import holdout
from ml_core.detector import Job
from ml_core.examples import BACKGROUND, NORMAL, RESERVED
from ml_core.language import gettext as _
from ml_core.sensors.doubts import healthy_looking
from ml_core.sensors.gates import Gates
from ml_core.sensors.lessons import Lessons, together
from ml_core.sensors.namer import FOLDS, Namer
from ml_core.stage import Variant

MIN_WINDOWS = 5

Note = Callable[[str], None]


def learn(
    own: Lessons, foreign: list[Lessons], channels: tuple[str, ...], note: Note, job: Job
) -> Namer | None:
    """From a type's own lessons, healthy ones among them, and the faults of other types."""
    names = _names(own)
    for name in (few := [name for name in names if own.has([name]).sum() < MIN_WINDOWS]):
        text = _('"%(label)s" needs at least %(least)d rows of running before it can be named')
        note(text % {"label": name, "least": MIN_WINDOWS})
    labels = [each.difference(few) or frozenset([BACKGROUND]) for each in own.labels]
    lessons = replace(own, labels=np.array(labels))
    if not Variant(job.variant).has_background:
        lessons = lessons.take(~lessons.has([BACKGROUND])[:, 0])
    elif _names(lessons):
        lessons = together([lessons, *(_as_background(each, lessons) for each in foreign)])
    if not _can_teach(lessons):
        return None

    outputs = (NORMAL, *_names(lessons))
    namer, logits = Namer.teach(lessons, channels, outputs, job.part(0, 0.7))
    folds = [held for _kept, held in lessons.splits(FOLDS)]
    if namer.gates and (doubtful := healthy_looking(lessons, outputs, logits, folds)).any():
        lessons = lessons.take(~doubtful)
        for name in outputs[1:]:
            if (left := lessons.has([name])[:, 0]).sum() < MIN_WINDOWS:
                text = _('the examples of "%(label)s" look healthy, so it cannot be named')
                note(text % {"label": name})
                lessons = lessons.take(~left)
        if not _can_teach(lessons):
            return None
        outputs = (NORMAL, *_names(lessons))
        namer = Namer.teach(lessons, channels, outputs, job.part(0.7, 1))[0]
    _note_gaps(lessons, note)
    return namer


def _names(lessons: Lessons) -> list[str]:
    return sorted(set().union(*lessons.labels) - {NORMAL, BACKGROUND})


def _can_teach(lessons: Lessons) -> bool:
    return bool((~lessons.has([NORMAL])).sum() >= MIN_WINDOWS)


def _as_background(foreign: Lessons, own: Lessons) -> Lessons:
    """Those that are plainly faults, and none of this type's under its own or another name."""
    outputs = (NORMAL, *_names(own))
    gates = Gates.fit(own.seen.summary(), own.seen.shares(), own.typical(outputs), [])
    unlikely = np.zeros((len(foreign), len(outputs)), bool)
    familiar = gates.familiar(
        foreign.seen.summary(), foreign.seen.shares(), unlikely, foreign.deviations > 1
    )
    named = foreign.has(sorted({*outputs, *RESERVED} - {BACKGROUND})).any(axis=1)
    foreign = foreign.take(foreign.flagged & ~familiar.any(axis=1) & ~named)
    return replace(foreign, labels=np.full(len(foreign), frozenset([BACKGROUND])))


def _note_gaps(lessons: Lessons, note: Note) -> None:
    worth = lessons.worth()
    for name in _names(lessons):
        own = lessons.has([name])[:, 0]
        episodes = len(set(lessons.episodes[own]))
        if episodes < holdout.MIN_EPISODES and worth[own].sum() < 3 * holdout.MIN_EPISODES:
            text = _(
                '"%(label)s" has %(count)d of the %(least)d episodes that make a name reliable'
            )
            note(text % {"label": name, "count": episodes, "least": holdout.MIN_EPISODES})
    if not _names(lessons):
        note(_("no fault has a name yet, so all that is flagged will be unknown"))
    elif not lessons.has([BACKGROUND]).any():
        note(_("with no examples of other faults, a new one is likelier to be given a known name"))
