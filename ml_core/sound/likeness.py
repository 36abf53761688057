"""The classifier's linear path: how much of each labelled change a window's spectrum holds.

A network needs hundreds of examples to learn what a matched filter finds in three.
"""

from dataclasses import dataclass

import numpy as np

from ml_core import holdout
from ml_core.covariance import Covariance
from ml_core.sound.changes import GAIN_DB, SIGMAS
from ml_core.sound.features import FINE_HZ, PEAK_HZ, Batch
from ml_core.sound.reference import Reference

RANK = 64
RIDGE = 0.02  # keeps two classes that always come together from cancelling each other
HEALTHY_AMOUNT = 0.45  # held-out healthy windows stay under this
MIN_UNIT = 0.5
UNEXPLAINED_SHARE = 0.3
SLOPE = 12.0  # log odds for each unit of amount, unless held-out windows say otherwise
EVEN_AMOUNT = 7 / 12  # where a class is as likely as not
LEAST_LEANING, MOST_LEANING = -0.5 - EVEN_AMOUNT, 1.5 - EVEN_AMOUNT


def spectra_of(batch: Batch, reference: Reference) -> np.ndarray:
    """(window, feature) in dB from the healthy mean, and 0 where either has no bandwidth."""
    own, usual = batch.profile.below(min(batch.bandwidth_hz, reference.top_hz)), reference.centres
    spectra = np.zeros((len(own.fine), len(FINE_HZ) + len(PEAK_HZ)), np.float32)
    for start, now, then in ((0, own.fine, usual.fine), (len(FINE_HZ), own.peak, usual.peak)):
        spectra[:, start : start + now.shape[1]] = now - then[0, : now.shape[1]]
    return spectra


@dataclass(frozen=True)
class Unmixer:
    """Generalised least squares of a spectrum on the healthy mean plus each class's change."""

    healthy: np.ndarray  # (feature,)
    changes: np.ndarray  # (class, feature)
    filters: np.ndarray  # (class, feature)
    noise: Covariance

    @classmethod
    def fit(
        cls, spectra: np.ndarray, targets: np.ndarray, gain_db: float | np.ndarray
    ) -> "Unmixer":
        healthy = spectra[~targets.any(axis=1)].mean(axis=0)
        design = targets.astype(np.float32)
        changes = np.linalg.pinv(design) @ (spectra - healthy)
        noise = Covariance.fit(spectra - healthy - design @ changes, rank=RANK, gain_db=gain_db)
        matched = noise.weights(changes)
        overlap = matched @ changes.T
        ridge = np.diag(RIDGE * overlap.diagonal() + 1e-6)
        return cls(healthy, changes, np.linalg.solve(overlap + ridge, matched), noise)

    def amounts(self, spectra: np.ndarray) -> np.ndarray:
        """(window, class): 0 for healthy, and 1 for as much as in the class's examples."""
        return (spectra - self.healthy) @ self.filters.T

    def distances(self, spectra: np.ndarray) -> np.ndarray:
        """(2, window): of what the classes do not account for, and of what they do."""
        explained = self.amounts(spectra).clip(0) @ self.changes
        parts = np.vstack([spectra - self.healthy - explained, explained])
        return self.noise.distance(parts).reshape(2, -1)

    def leftover(self, spectra: np.ndarray) -> np.ndarray:
        """(window,): the distance that the classes do not account for, less a share of the rest."""
        rest, accounted_for = self.distances(spectra)
        return rest - UNEXPLAINED_SHARE * accounted_for


@dataclass(frozen=True)
class Likeness:
    labels: tuple[str, ...]
    unmixer: Unmixer
    # A change learned from few windows holds their noise too, which shifts and shrinks amounts.
    zero: np.ndarray  # (class,)
    unit: np.ndarray  # (class,), and larger where healthy windows resemble the class
    most_leftover: float

    @classmethod
    def fit(
        cls,
        labels: tuple[str, ...],
        spectra: np.ndarray,
        targets: np.ndarray,
        folds: np.ndarray,
        gain_db: float | np.ndarray = GAIN_DB,
    ) -> "Likeness":
        """`targets` is (window, class) and all false for a healthy window."""

        def measure(kept: np.ndarray, held: np.ndarray) -> np.ndarray:
            unmixer = Unmixer.fit(spectra[kept], targets[kept], gain_db)
            return np.column_stack(
                [unmixer.leftover(spectra[held]), unmixer.amounts(spectra[held])]
            )

        measured, healthy = holdout.held_out(folds, measure), ~targets.any(axis=1)
        leftovers, amounts = measured[:, 0], measured[:, 1:]
        zero = amounts[healthy].mean(axis=0)
        typical = amounts.mean(axis=0, where=targets) - zero
        reach = SIGMAS * amounts[healthy].std(axis=0, ddof=1)
        unit = np.maximum(np.maximum(typical, MIN_UNIT), reach / HEALTHY_AMOUNT)
        most_leftover = 4 * max(float(np.median(leftovers[healthy])), 1.0)
        return cls(labels, Unmixer.fit(spectra, targets, gain_db), zero, unit, most_leftover)

    def leanings(self, spectra: np.ndarray) -> np.ndarray:
        """(window, class): above 0 for a window that is more like the class than like health."""
        amounts = (self.unmixer.amounts(spectra) - self.zero) / self.unit
        return (amounts - EVEN_AMOUNT).clip(LEAST_LEANING, MOST_LEANING)

    def is_familiar(self, spectra: np.ndarray) -> np.ndarray:
        """(window,): false where most of the change is of a kind that no label has shown."""
        return self.unmixer.leftover(spectra) <= self.most_leftover
