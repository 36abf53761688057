"""The numbers by which verdicts become an alarm, for the live rules and for replays of them."""

from datetime import timedelta

import numpy as np

ON_DELAY = 2, 3  # flagged, of the last
OFF_DELAY = timedelta(minutes=30)
SPARSE = timedelta(hours=1)  # captures further apart than this cannot wait for a second opinion
# A baseline has no calibrated odds, so its deviations get round chances of being a fault.
CLEAR_CHANCE, UNCLEAR_CHANCE, DISTURBED_CHANCE = 0.9, 0.5, 0.05


def onsets(flagged: np.ndarray) -> np.ndarray:
    """The places at which a run of verdicts completes the on-delay. One alone needs no second."""
    needed, of = min(ON_DELAY[0], len(flagged)), ON_DELAY[1]
    places = np.flatnonzero(flagged)
    later = places[max(needed - 1, 0) :]
    return later[later - places[: len(later)] < of]


def alarm_score(scores: np.ndarray) -> float:
    """The lowest threshold at which a run of scores has no onset."""
    needed, of = min(ON_DELAY[0], len(scores)), min(ON_DELAY[1], len(scores))
    runs = np.lib.stride_tricks.sliding_window_view(scores, of)
    return float(np.sort(runs, axis=1)[:, -needed].max())
