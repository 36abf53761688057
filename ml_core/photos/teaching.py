"""From one machine's labelled photos to its heads, calibrated on look-alikes held out together."""

from dataclasses import replace

import numpy as np

from ml_core import holdout
from ml_core.detector import Job
from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL
from ml_core.language import gettext as _
from ml_core.photos import training
from ml_core.photos.head import TOP, Head
from ml_core.photos.jury import Jury
from ml_core.photos.specimens import Specimens
from ml_core.photos.training import Lessons, Preset
from ml_core.photos.training_set import Album
from ml_core.stage import Stage, Variant, class_weights, unweighted

FOLDS = 4
GOOD_SHARE, NEW_NORMAL_SHARE = 2 / 3, 0.1  # of the photos that training draws
# Log odds = these times (a head's logit, 1), until held-out photos say otherwise. Training draws
# faults far more often than they occur, so `normal` starts ahead.
NORMAL_PRIOR, CLASS_PRIOR, DOUBT = (0.7, 1.0), (0.7, 0.0), np.array([0.3, 2.0])


def teach(album: Album, hints: np.ndarray, preset: Preset, job: Job) -> Jury:
    """`hints` are (photo, patch), from a memory without each photo's look-alikes."""
    labels = [shot.example.labels for shot in album.shots]
    outputs = (NORMAL, *sorted({name for each in labels for name in each} - {NORMAL, BACKGROUND}))
    targets = np.array([[name in each for name in outputs] for each in labels])
    background, disturbed = ~targets.any(axis=1), np.array([DISTURBANCE in own for own in labels])
    taught = targets.copy()
    taught[disturbed, 0] = True  # the first output learns what is amiss with the part itself
    strata = np.unique(targets, axis=0, return_inverse=True)[1].ravel()
    variant, flags = Variant(job.variant), not taught[:, 0].all()

    def trained(kept: np.ndarray, job: Job) -> Head:
        shares = _shares(album, strata, kept)
        boost = class_weights(outputs, taught, job.costs, shares)
        return training.train(Lessons(album.features, hints, taught, shares), boost, preset, job)

    def logits(head: Head, photos: np.ndarray) -> np.ndarray:
        cells = (head.cells(album.patches(n), hints[n]) for n in np.flatnonzero(photos).tolist())
        found = [head.logits(each[None]) for each in cells]
        return unweighted(np.reshape(found, (-1, len(outputs))), head.boost)

    if variant != Variant.CALIBRATED:
        kept = np.asarray(~background | variant.has_background)
        head = trained(kept, job)
        stage = Stage.cut(outputs, logits(head, kept), targets[kept], variant)
        return Jury([head], [], stage, flags)

    note = _("With fewer than %(least)d labelled episodes, fault names are provisional.")
    note %= {"least": holdout.MIN_EPISODES}
    if len(set(album.groups[~album.good])) < holdout.MIN_EPISODES and note not in job.notes:
        job.notes.append(note)
    heads, unseen, counts = [], np.full(targets.shape, np.nan), np.zeros(targets.shape)
    folds = holdout.apart(strata, album.groups, np.zeros(len(strata), int), 1, FOLDS)
    for fold, (kept, held) in enumerate(folds):
        kept, held = kept | album.exceptional, held & ~album.exceptional
        part = replace(job.fold(fold, FOLDS), seed=job.seed + fold)
        heads.append(trained(kept, part))
        unseen[held], counts[held] = logits(heads[-1], held), targets[kept].any(axis=0)
    counts[background, 1:] = 0  # it may be any fault, so it is no wrong answer for a named one
    counts[disturbed, 0] = 0
    held = ~np.isnan(unseen[:, 0])
    priors = np.array([NORMAL_PRIOR] + [CLASS_PRIOR] * (len(outputs) - 1))
    stage = Stage.fit(
        outputs,
        unseen[held, :, None],
        targets[held],
        priors,
        DOUBT,
        counts=counts[held],
    )
    specimens = [
        _specimens(album, hints, heads, output, np.flatnonzero(targets[:, output]))
        for output in range(1, len(outputs) if preset.by_patch else 0)
    ]
    return Jury(heads, specimens, stage, flags)


def _shares(album: Album, strata: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """How often training draws each photo: rare labels and new normals more than their number."""
    shares = kept / np.sqrt(np.maximum(np.bincount(strata, kept), 1))[strata]
    parts = (
        (album.good, GOOD_SHARE),
        (album.exceptional, NEW_NORMAL_SHARE),
        (~album.good, 1 - GOOD_SHARE),
    )
    return np.sum([part * shares * own / (shares[own].sum() or 1) for own, part in parts], axis=0)


def _specimens(
    album: Album, hints: np.ndarray, heads: list[Head], output: int, photos: np.ndarray
) -> Specimens:
    found = []
    for photo in photos:
        patches = album.patches(photo)
        logits = np.mean([head.cells(patches, hints[photo])[:, output] for head in heads], axis=0)
        found.append(patches[logits.argsort()[-TOP:]])
    return Specimens.of(np.array(found), album.groups[photos])
