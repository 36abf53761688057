"""Steady tones that people have approved as a new normal.

Learned as healthy sound, a hum would widen every limit. So it is blanked out of a window instead,
and the rest is held against the everyday windows, blanked alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml_core.sound.features import FINE_HZ, PEAK_HZ, Profile
from ml_core.sound.novelties import widen

NEW_DB = 8.0  # above the sound around it
FAINTER_DB, LOUDER_DB = 15.0, 6.0  # than when it was approved, and still the same hum
DRIFT = 0.005  # of its pitch
AROUND = 101  # fine bins: 400 Hz
FLANK = 8  # bins on each side of a hum, which stand in for those under it
# A tone leaks this far in each spectrum, and ten times as far for every 60 dB past CLEAN_DB.
LEAK_HZ, CLEAN_DB = {"fine": 4.0, "peak": 40.0, "tone": 4.0}, 20.0
AXES_HZ = {"fine": FINE_HZ, "peak": PEAK_HZ, "tone": FINE_HZ}


@dataclass(frozen=True)
class Line:
    low_hz: float
    high_hz: float
    height_db: float  # above the sound around it
    loudest_db: float
    leads: bool  # the tallest of its hum, which tells that the hum is there

    def covers(self, field: str, profile: Profile) -> np.ndarray:
        hz = AXES_HZ[field][: getattr(profile, field).shape[1]]
        leak_hz = LEAK_HZ[field] * 10 ** (max(self.height_db - CLEAN_DB, 0) / 60)
        return (hz >= self.low_hz - leak_hz) & (hz <= self.high_hz + leak_hz)


def find(episodes: Sequence[Profile], usual: Profile) -> list[Line]:
    """Episodes with the same tallest line are pooled, so that passing noises drop out."""
    leaders = [(line, own) for own in episodes for line in _lines(own, usual) if line.leads]
    pools: list[list[Profile]] = []
    reach_hz = 0.0
    for line, own in sorted(leaders, key=lambda pair: pair[0].low_hz):
        if line.low_hz > reach_hz:
            pools.append([])
        pools[-1].append(own)
        reach_hz = max(reach_hz, line.high_hz)
    return [line for pool in pools for line in _lines(Profile.join(pool), usual)]


def _lines(episode: Profile, usual: Profile) -> list[Line]:
    """The narrow lines that most of these windows have, and the usual spectrum lacks."""
    changes, hz = episode.fine - usual.fine, FINE_HZ[: usual.fine.shape[1]]
    padded = np.pad(np.median(changes, axis=0), AROUND // 2, "reflect")
    floor = np.median(np.lib.stride_tricks.sliding_window_view(padded, AROUND), axis=1)
    heights = np.median([widen(change - floor, hz, DRIFT) for change in changes], axis=0)
    edges = np.flatnonzero(np.diff(np.r_[False, heights > NEW_DB, False])).reshape(-1, 2)
    return [
        Line(
            float(hz[first]),
            float(hz[last - 1]),
            float(heights[first:last].max()),
            float(episode.fine[:, first:last].max()),
            bool(first <= heights.argmax() < last),
        )
        for first, last in edges
    ]


def heard(lines: Sequence[Line], profile: Profile, usual: Profile) -> np.ndarray:
    """(window,): whether a hum is there, and none of its lines has grown."""
    changes = profile.fine - usual.fine
    rises = changes - np.median(changes, axis=1, keepdims=True)
    there, grown = np.zeros((2, len(changes)), bool)
    for line in lines:
        if (under := line.covers("fine", profile)).any():
            rise = rises[:, under].max(axis=1)
            there |= line.leads & (rise > max(line.height_db - FAINTER_DB, NEW_DB / 2))
            louder = profile.fine[:, under].max(axis=1) - line.loudest_db
            grown |= np.minimum(louder, rise - line.height_db) > LOUDER_DB  # not just with the rest
    return there & ~grown


def blanked(lines: Sequence[Line], profile: Profile) -> Profile:
    """With the mean of the bins beside each line in place of those under it."""
    fields = {}
    for field in LEAK_HZ:
        spectra = fields[field] = getattr(profile, field).copy()
        covered = [line.covers(field, profile) for line in lines]
        free = np.flatnonzero(~np.any(covered, axis=0))
        for under in covered if len(free) else ():
            place = int(np.searchsorted(free, under.argmax()))
            beside = free[max(place - FLANK, 0) : place + FLANK]
            spectra[:, under] = spectra[:, beside].mean(axis=1, keepdims=True)
    return profile._replace(**fields)
