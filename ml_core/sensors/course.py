"""Training windows, varied in ways that a few examples do not show and live readings will."""

from typing import NamedTuple

import numpy as np

from ml_core.sensors import statistics
from ml_core.sensors.features import Seen

GAPPY, DEAD, SHORT = 0.2, 0.1, 0.1  # shares of windows that lose cells, channels or first rows
EARLY, COMBINED = 0.2, 0.3  # shares of plain faults that are weakened, or offered a second
VISIBLE, SHOWN = 5.0, 2.0  # spreads: of a weakened fault's worst channel, and of a telling one
PATCHY = 0.5


class Course(NamedTuple):
    """All but `boost` have one entry for each window."""

    seen: Seen
    summary: np.ndarray
    targets: np.ndarray  # (window, class)
    shares: np.ndarray  # how often each is drawn; 0 for those that are held out
    plain: np.ndarray  # its faults show so plainly that they would still show if weaker
    boost: np.ndarray  # (class,)

    def varied(self, drawn: np.ndarray, random: np.random.Generator) -> tuple[Seen, np.ndarray]:
        """Some of the windows, and their targets."""
        seen, plain = self.seen.take(drawn), self.plain[drawn]
        healthy = np.flatnonzero(self.targets[:, 0] & (self.shares > 0))
        early = np.flatnonzero(plain & (random.random(len(drawn)) < EARLY))
        _weaken(seen, early, self.seen.take(random.choice(healthy, len(early))), random)
        targets = _combine(seen, self.targets[drawn], plain, random)
        return _with_gaps(seen, random), targets


def _weaken(seen: Seen, chosen: np.ndarray, healthy: Seen, random: np.random.Generator) -> None:
    """As a fault is while it grows, and has reached some channels sooner than others."""
    _windows, rows, channels = seen.residuals.shape
    sizes = np.nan_to_num(statistics.rms(seen.residuals[chosen], axis=1))[:, None]
    least = np.minimum(VISIBLE / sizes.max(axis=2, keepdims=True, initial=VISIBLE), 1)
    last = least ** random.random((len(chosen), 1, 1))
    last = last * np.exp(-PATCHY * random.random((len(chosen), 1, channels)))
    grown = last * (1 - random.random((len(chosen), 1, 1)) * np.linspace(1, 0, rows)[:, None])
    for each, usual in zip(seen, healthy, strict=True):
        each[chosen] = grown * each[chosen] + np.sqrt(1 - grown**2) * np.nan_to_num(usual)


def _combine(
    seen: Seen, targets: np.ndarray, plain: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Some gain the channels that show another fault, so that two can be named at once."""
    other, windows = random.permutation(len(targets)), np.arange(len(targets))
    sizes = np.nan_to_num(statistics.rms(seen.residuals, axis=1))
    gained, worst = sizes[other] > np.maximum(sizes, SHOWN), sizes.argmax(axis=1)
    chosen = plain & plain[other] & ~(targets & targets[other]).any(axis=1)
    chosen &= gained[windows, worst[other]] & ~gained[windows, worst]  # each fault still shows
    chosen &= random.random(len(targets)) < COMBINED
    for each in seen:
        np.copyto(each, each[other], where=(gained & chosen[:, None])[:, None])
    return targets | (targets[other] & chosen[:, None])


def _with_gaps(seen: Seen, random: np.random.Generator) -> Seen:
    """As live readings have them."""
    windows, rows, channels = seen.residuals.shape

    def some(share: float, most: float) -> np.ndarray:
        return (random.random((windows, 1, 1)) < share) * random.uniform(0, most, (windows, 1, 1))

    lost = random.random(seen.residuals.shape, np.float32) < some(GAPPY, 0.7)
    lost |= random.random((windows, 1, channels)) < some(DEAD, 0.3)
    lost |= np.arange(1, rows + 1)[:, None] < some(SHORT, rows)
    return Seen(*(np.where(lost, np.nan, each) for each in seen))
