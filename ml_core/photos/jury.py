"""One machine's classifier: a head for each fold, which judge together, and the output stage."""

from dataclasses import dataclass, replace

import numpy as np

from ml_core.detector import Evidence
from ml_core.photos.head import TOP, Head
from ml_core.photos.specimens import Specimens
from ml_core.stage import Stage, unweighted

CLOSE_CALL = 1.0  # in logits
COMMONER = 2  # we take faulty parts to be this many times as common as faulty machines


@dataclass(frozen=True)
class Jury:
    heads: list[Head]
    specimens: list[Specimens]  # for each class after `normal`; the published methods have none
    stage: Stage
    flags: bool  # false where only disturbances were taught, which are no reason to flag more

    def cells(self, features: np.ndarray, hints: np.ndarray) -> np.ndarray:
        """(patch, channel) of one photo: each head's channels, then each class's gaps."""
        features = features.astype(np.float32)
        gaps = (each.gaps(features) for each in self.specimens)
        return np.column_stack([*(head.cells(features, hints) for head in self.heads), *gaps])

    def log_odds(self, cells: np.ndarray) -> dict[str, np.ndarray]:
        """(case,) by class, of (case, patch, channel). Finite, however unfamiliar a case is."""
        return self.stage.log_odds(self._inputs(cells))

    def evidence(self, deviation: np.ndarray, cells: np.ndarray) -> Evidence:
        inputs, familiar = self._inputs(cells), self._familiar(cells)
        # What a class claims is weighed by that class's own cost, and not as an unknown as well.
        likely = np.column_stack(list(self.stage.log_odds(inputs).values())) > 0
        claimed = np.asarray((likely & familiar)[:, 1:].any(axis=1))
        found = self.stage.evidence(deviation, inputs, familiar, claimed)
        found = replace(found, commoner=COMMONER)
        return found if self.flags else Evidence(deviation, classes=found.classes)

    def _by_head(self, cells: np.ndarray) -> list[np.ndarray]:
        return np.split(cells[..., : cells.shape[2] - len(self.specimens)], len(self.heads), axis=2)

    def _inputs(self, cells: np.ndarray) -> np.ndarray:
        pairs = zip(self.heads, self._by_head(cells), strict=True)
        logits = [unweighted(head.logits(own), head.boost) for head, own in pairs]
        return np.mean(logits, axis=0)[..., None]

    def _familiar(self, cells: np.ndarray) -> np.ndarray:
        """(case, class): whether a patch that speaks for the class is like its specimens.

        Nor may another class have a much better claim to that patch: one mark gets one name.
        """
        familiar = np.ones((len(cells), len(self.stage.outputs)), bool)
        if self.specimens:
            pairs = zip(self.heads, self._by_head(cells), strict=True)
            logits = np.mean([unweighted(own, head.boost) for head, own in pairs], axis=0)[..., 1:]
            outbid = logits < logits.max(axis=2, keepdims=True) - CLOSE_CALL
            alike = (cells[..., -len(self.specimens) :] < 1) & ~outbid
            places = np.argpartition(logits, -TOP, axis=1)[:, -TOP:]
            familiar[:, 1:] = np.take_along_axis(alike, places, axis=1).any(axis=1)
        return familiar
