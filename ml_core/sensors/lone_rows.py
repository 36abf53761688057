"""What the baseline adds where each row is judged alone, and no window averages its noise."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ml_core import holdout
from ml_core.sensors import statistics

SIDE = 0.025  # the share of healthy readings beyond each side's unit
LEAST_UNIT = 0.5  # spreads, for a side on which a channel hardly moves
QUANTILE, FOLDS = 0.99, 5


@dataclass(frozen=True)
class LoneRows:
    sides: np.ndarray  # (3, channel): the low side, the median and the high side
    limit: float  # of all channels together
    allowance: float  # by which the limits of single channels are widened

    @classmethod
    def fit(cls, rows: np.ndarray, least_limit: float, margin: float) -> Self:
        """`rows` is (row, channel) of healthy residuals."""
        sides = statistics.quantiles(rows, [SIDE, 0.5, 1 - SIDE])
        unlimited = cls(sides, 1, _allowance(np.abs(rows), least_limit, margin))
        reached = float(np.quantile(unlimited.together(rows), QUANTILE))
        return replace(unlimited, limit=margin * max(reached, LEAST_UNIT))

    def deviation(self, rows: np.ndarray, of_worst_channel: np.ndarray) -> np.ndarray:
        return np.maximum(of_worst_channel / self.allowance, self.together(rows) / self.limit)

    def together(self, rows: np.ndarray) -> np.ndarray:
        """High where many channels are each a little out. One with no reading counts as usual.

        Each side has its own unit, as a skewed channel's long tail would hide its short one.
        """
        low, middle, high = self.sides
        unit = np.where(rows > middle, high - middle, middle - low).clip(LEAST_UNIT)
        return statistics.rms(np.arcsinh(np.nan_to_num((rows - middle) / unit)), axis=1)


def _allowance(sizes: np.ndarray, least_limit: float, margin: float) -> float:
    """Among hundreds of heavy-tailed channels, most healthy rows set a record in one of them."""
    worst = np.zeros(len(sizes))
    for kept, held in holdout.splits(np.arange(len(sizes)) % FOLDS):
        limits = np.fmax(margin * statistics.quantiles(sizes[kept], [0.999])[0], least_limit)
        worst[held] = np.fmax.reduce(sizes[held] / limits, axis=1, initial=0)
    return max(1, float(np.quantile(worst, QUANTILE)))
