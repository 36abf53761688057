"""What one machine's labels teach: a head for each fold, and the output stage after them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml_core import holdout
from ml_core.detector import Evidence, Job
from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL
from ml_core.language import gettext as _
from ml_core.photos.head import Head, Preset
from ml_core.photos.training_set import Album
from ml_core.stage import Stage, Variant, class_weights, unweighted

FOLDS = 4
GOOD_SHARE, NEW_NORMAL_SHARE = 2 / 3, 0.1  # of the photos that training draws
# Log odds of a class = these weights times (the head's logit, the baseline's strangeness, 1).
PRIOR_WEIGHTS = np.array([0.6, 1.0, 0.0])
PRIOR_DOUBT = np.array([0.3, 1.0, 2.0])


@dataclass(frozen=True)
class Taught:
    heads: list[Head]  # each calibrates on the fold that it never saw, and they judge together
    stage: Stage
    calibrated: bool
    flags: bool  # false where only disturbances were taught, which are no reason to flag more

    @classmethod
    def fit(cls, album: Album, strangeness: np.ndarray, preset: Preset, job: Job) -> Self:
        labels = [shot.example.labels for shot in album.shots]
        outputs = (
            NORMAL,
            *sorted({name for each in labels for name in each} - {NORMAL, BACKGROUND}),
        )
        targets = np.array([[name in each for name in outputs] for each in labels])
        background = ~targets.any(axis=1)
        disturbed = np.array([DISTURBANCE in each for each in labels])
        lessons = targets.copy()
        lessons[disturbed, 0] = True  # the first output learns what is amiss with the part
        strata = np.unique(targets, axis=0, return_inverse=True)[1].ravel()
        variant = Variant(job.variant)
        usable = ~background | variant.has_background
        flags = bool((~lessons[:, 0]).any())

        def trained(kept: np.ndarray, job: Job) -> Head:
            shares = _shares(album, strata, kept & usable)
            boost = class_weights(outputs, lessons, job.costs, shares)
            return Head.train(album.features, lessons, shares, boost, preset, job)

        def logits(head: Head, photos: np.ndarray) -> np.ndarray:
            each = (album.features[n].float().cpu().numpy() for n in np.flatnonzero(photos))
            found = [head.logits(head.cells(features)[None])[0] for features in each]
            return unweighted(np.reshape(found, (-1, len(outputs))), head.boost)

        if variant != Variant.CALIBRATED:
            head = trained(usable, job)
            stage = Stage.cut(outputs, logits(head, usable), targets[usable], variant)
            return cls([head], stage, False, flags)

        if len(set(album.groups[~album.good])) < holdout.MIN_EPISODES:
            note = _("With fewer than %(least)d labelled episodes, fault names are provisional.")
            job.notes.append(note % {"least": holdout.MIN_EPISODES})
        heads, unseen = [], np.full(targets.shape, np.nan)
        counts = np.zeros(targets.shape)
        folds = holdout.apart(strata, album.groups, np.zeros(len(strata), int), 1, FOLDS)
        for fold, (kept, held) in enumerate(folds):
            kept, held = kept | album.exceptional, held & ~album.exceptional
            part = replace(job.part(fold / FOLDS, (fold + 1) / FOLDS), seed=job.seed + fold)
            heads.append(trained(kept, part))
            unseen[held], counts[held] = logits(heads[-1], held), targets[kept].any(axis=0)
        counts[background, 1:] = 0  # it may be any fault, so it is no wrong answer for a named one
        counts[disturbed, 0] = 0
        held = ~np.isnan(unseen[:, 0])
        inputs = _inputs(unseen[held], strangeness[held])
        stage = Stage.fit(
            outputs, inputs, targets[held], PRIOR_WEIGHTS, PRIOR_DOUBT, counts=counts[held]
        )
        return cls(heads, stage, True, flags)

    def cells(self, features: np.ndarray) -> np.ndarray:
        """(patch, channel) of one photo's (patch, feature)."""
        features = features.astype(np.float32)
        return np.hstack([head.cells(features) for head in self.heads])

    def log_odds(self, strangeness: np.ndarray, cells: np.ndarray) -> dict[str, np.ndarray]:
        return self.stage.log_odds(self._inputs(strangeness, cells))

    def evidence(
        self, deviation: np.ndarray, strangeness: np.ndarray, cells: np.ndarray
    ) -> Evidence:
        found = self.stage.evidence(deviation, self._inputs(strangeness, cells))
        return found if self.flags else Evidence(deviation, classes=found.classes)

    def _inputs(self, strangeness: np.ndarray, cells: np.ndarray) -> np.ndarray:
        parts = zip(self.heads, np.split(cells, len(self.heads), axis=2), strict=True)
        logits = np.mean([unweighted(head.logits(own), head.boost) for head, own in parts], axis=0)
        return _inputs(logits, strangeness) if self.calibrated else logits[..., None]


def _inputs(logits: np.ndarray, strangeness: np.ndarray) -> np.ndarray:
    """(case, class, input). Past the limit, stranger is no likelier to be a known fault."""
    strange = np.minimum(strangeness, 1.0)[:, None] - 0.5
    against_normal = np.where(np.arange(logits.shape[1]) == 0, -strange, strange)
    return np.stack([logits, against_normal], axis=2)


def _shares(album: Album, strata: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """How often training draws each photo: rare labels and new normals more than their number."""
    shares = kept / np.sqrt(np.maximum(np.bincount(strata, kept), 1))[strata]
    parts = (
        (album.good, GOOD_SHARE),
        (album.exceptional, NEW_NORMAL_SHARE),
        (~album.good, 1 - GOOD_SHARE),
    )
    return sum(share * shares * among / (shares[among].sum() or 1) for among, share in parts)
