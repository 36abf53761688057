"""A covariance of many features, learned from few examples."""

from dataclasses import dataclass

import numpy as np

SHRINKAGE = 0.3
MIN_SPREAD_DB = 0.1


@dataclass(frozen=True)
class Covariance:
    """C = 0.7 R + 0.3 I over standardised features, kept as the leading directions of R."""

    mean: np.ndarray  # (feature,)
    spread: np.ndarray  # (feature,)
    basis: np.ndarray  # (direction, feature), scaled so that 0.3 C⁻¹ = I - basis' basis

    @classmethod
    def fit(cls, rows: np.ndarray, *, rank: int, gain_db: float | np.ndarray = 0.0) -> "Covariance":
        """`gain_db` adds the freedom for all features to rise or fall together by about so much."""
        mean = rows.mean(axis=0)
        spread = np.sqrt(rows.var(axis=0, ddof=1) + MIN_SPREAD_DB**2)
        scaled = (rows - mean) * (((1 - SHRINKAGE) / (len(rows) - 1)) ** 0.5 / spread)
        factors = _leading(scaled, rank)
        if np.any(gain_db):
            factors = np.vstack([factors, gain_db / spread])
        # Woodbury's identity, in double precision since gain outweighs the rest by far.
        factors = factors.astype(np.float64)
        root = np.linalg.cholesky(factors @ factors.T + SHRINKAGE * np.eye(len(factors)))
        return cls(mean, spread, (np.linalg.inv(root) @ factors).astype(np.float32))

    def weights(self, change: np.ndarray) -> np.ndarray:
        """The matched filter C⁻¹ change, in the features' own units."""
        z = change / self.spread
        return (z - z @ self.basis.T @ self.basis) / SHRINKAGE / self.spread

    def distance(self, rows: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distance from the mean, per feature."""
        z = (rows - self.mean) / self.spread
        along = z @ self.basis.T
        squared = np.vecdot(z, z) - np.vecdot(along, along)
        return np.maximum(squared / (SHRINKAGE * len(self.mean)), 1e-6)


def _leading(rows: np.ndarray, rank: int) -> np.ndarray:
    """At most `rank` rows with nearly the same scatter, by subspace iteration."""
    if len(rows) <= rank:
        return rows
    sketch = rows[:: len(rows) // rank][:rank].T
    for _ in range(3):
        mixing = np.linalg.qr(rows @ sketch)[0]
        sketch = rows.T @ mixing
    return sketch.T
