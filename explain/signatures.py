"""An explanation in brief: where the blame fell, and in what way. Like faults have like ones."""

import numpy as np
from scipy.ndimage import median_filter

from explain import kinds, marks
from ml_core.examples import canonical
from ml_core.results import Explanation, Kind

Signature = dict[str, float]  # of unit length, by way and place; empty if nothing was blamed

SLIGHT = 0.02  # weights below this are dropped
# Machines of one type differ in size and speed, so a fault's pitch differs between them.
BLUR_OCTAVES = 0.5
TONE_DB, BURST_DB = 6.0, 3.0  # from which a band's change is all tone, or all bursts
ROWS_AROUND_A_TONE = 11
HEALTHY_POWER = 1 / 9  # the most that healthy noise has, since a tolerance is three spreads


def of(explanation: Explanation) -> Signature:
    blame = explanation.values.sum(axis=1).clip(0)
    match kinds.of(explanation):
        case Kind.SENSORS:
            weights = _of_readings(explanation, blame)
        case Kind.SOUND:
            weights = _of_sound(explanation, blame)
        case Kind.PHOTO:
            weights = marks.look(explanation)
    length = np.linalg.norm(list(weights.values()))
    return {key: round(float(w / length), 3) for key, w in weights.items() if w > SLIGHT * length}


def _of_sound(explanation: Explanation, blame: np.ndarray) -> dict[str, float]:
    """A band has gained a tone, gained bursts, or become steadily louder or quieter."""
    (own_db, own_bursts_db), (usual_db, usual_bursts_db) = (
        _levels(picture.values) for picture in (explanation.signal, explanation.healthy)
    )
    gain_db = own_db - usual_db
    octaves = np.log2(explanation.rows)
    band_of_row = np.abs(np.log2(explanation.signal.rows)[:, None] - octaves).argmin(axis=1)
    bands = [band_of_row == band for band in range(len(octaves))]

    narrow_db = gain_db - median_filter(gain_db, ROWS_AROUND_A_TONE)
    # A tone at the edge of a band may be pictured in the row beside it.
    tone = np.array([narrow_db[np.convolve(rows, [1, 1, 1], "same") > 0].max() for rows in bands])
    tone = (2 * tone / TONE_DB - 1).clip(0, 1)
    bursts = np.array([(own_bursts_db - usual_bursts_db)[rows].mean() for rows in bands])
    bursts = (1 - tone) * (bursts / BURST_DB).clip(0, 1)
    louder = np.array([gain_db[rows].mean() > 0 for rows in bands])
    steady = 1 - tone - bursts
    ways = {"tone": tone, "bursts": bursts, "louder": steady * louder, "quieter": steady * ~louder}

    blur = np.exp(-0.5 * np.square((octaves[:, None] - octaves) / BLUR_OCTAVES))
    return {
        f"{way} {hz:.0f}": weight
        for way, share in ways.items()
        for hz, weight in zip(explanation.rows, blur @ (blame * share), strict=True)
    }


def _levels(picture_db: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of each row: its mean power, and how far that lies above its usual moment."""
    mean_db = 10 * np.log10(np.mean(10 ** (picture_db.astype(float) / 10), axis=1))
    return mean_db, mean_db - np.median(picture_db, axis=1)


def _of_readings(explanation: Explanation, blame: np.ndarray) -> dict[str, float]:
    """A channel is above or below its healthy range, or swings about."""
    assert explanation.tolerance
    judged = explanation.signal.columns >= explanation.span[0]
    weights: dict[str, float] = {}
    for row in np.flatnonzero(blame):
        name, values = str(explanation.rows[row]), explanation.signal.values[row, judged]
        usual, tolerance = (
            p.values[row, judged] for p in (explanation.healthy, explanation.tolerance)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            offsets = (values - usual) / tolerance
        if np.isfinite(offsets).any():
            ways = _ways(offsets[np.isfinite(offsets)])
        else:  # only a fixed limit speaks of it
            _low, high = explanation.limits.get(name, (None, None))
            ways = {"above" if high is not None and (values > high).any() else "below": 1.0}
        weights |= {f"{way} {canonical(name)}": blame[row] * share for way, share in ways.items()}
    return weights


def _ways(offsets: np.ndarray) -> dict[str, float]:
    """From (row,) offsets in tolerances. A ramp or a step is no swing, though it has a spread."""
    jitter = np.square(np.diff(offsets)).mean() / 2 if len(offsets) > 1 else 0.0
    swing = max(jitter - HEALTHY_POWER, 0)
    share = swing / (swing + np.square(offsets.mean())) if swing else 0.0
    return {"swinging": share, "above" if offsets.mean() > 0 else "below": 1 - share}
