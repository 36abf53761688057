"""A clip, a photo or a stretch of readings in brief, as one machine's model sees it."""

from typing import Any, NamedTuple

import numpy as np

from ml_core.examples import Span
from ml_core.language import gettext as _
from ml_core.results import AT_REST, FLAGGED, Kind, Prediction
from ml_core.sensors import statistics, verdicts
from ml_core.sensors.features import Seen
from ml_core.sound import reading, sentence, stft
from ml_core.sound.features import FINE_HZ, TOP_HZ, hear
from ml_core.sound.likeness import spectra_of

OCTAVE_EDGES_HZ = (20, 125, 250, 500, 1000, 2000, 4000, TOP_HZ)
POOLED_BINS = 4
STRETCH_ROWS = 120  # of readings: well within what an explanation shows of them
# The least change that is worth a person's attention.
SLIGHT_DB, SLIGHT_SPREADS, SLIGHT_SHARE = 3.0, 2.0, 0.25


class Levels(NamedTuple):
    """What a person could measure too. Each has one entry for each band, channel or quality."""

    names: list[str]
    units: list[str]
    values: np.ndarray  # NaN where nothing was measured
    expected: np.ndarray  # the part of each that the conditions account for
    slight: np.ndarray


class Sketch(NamedTuple):
    score: float
    flagged: bool
    look: np.ndarray  # (feature,): alike for alike data, and NaN where nothing was measured
    levels: Levels


def of(model: Any, machine: str, source: Any, span: Span | None) -> Sketch | None:
    """None unless it shows the machine running, and can be judged."""
    draw = {Kind.SOUND: _of_sound, Kind.SENSORS: _of_readings, Kind.PHOTO: _of_photo}
    return draw[model.kind](model, machine, source, span)


def _sketch(judged: list[Prediction], look: np.ndarray, levels: Levels) -> Sketch:
    high = sorted(judged, key=lambda window: window.severity)[3 * len(judged) // 4]
    return Sketch(high.severity, high.verdict in FLAGGED, look, levels)


def _of_sound(model: Any, machine: str, source: Any, span: Span | None) -> Sketch | None:
    if not (window := next((w for w in reading.windows(source, span) if not w.problem), None)):
        return None
    batch = hear(window).batch(model.detector.mel_rows(machine))
    spectrum = spectra_of(batch, model.detector.machines[machine].references[0])[0]
    pooled = spectrum[len(spectrum) % POOLED_BINS :].reshape(-1, POOLED_BINS).mean(axis=1)
    starts = np.searchsorted(FINE_HZ, OCTAVE_EDGES_HZ[:-1])
    octaves_db = stft.decibels(np.add.reduceat(10 ** (batch.profile.fine[0] / 10), starts))
    octaves_db += batch.profile.level()[0] - stft.decibels(np.sum(10 ** (octaves_db / 10)))
    names = list(map(sentence.band_words, OCTAVE_EDGES_HZ, OCTAVE_EDGES_HZ[1:]))
    none = np.zeros(len(names))
    levels = Levels(names, ["dB"] * len(names), octaves_db, none, none + SLIGHT_DB)
    return _sketch([model.judge(machine, window, batch)], pooled, levels)


def _of_readings(model: Any, machine: str, source: Any, span: Span | None) -> Sketch | None:
    """Of a short stretch, which fits in one piece of the grid."""
    assert span
    profile = model.profile(machine)
    pieces = list(verdicts.pieces(profile, source, span))
    if not pieces:
        return None
    grid, ends = pieces[-1]
    rows = (grid.last_s >= span[0]) & (grid.last_s <= span[1])
    assessed, overall = profile.assess(grid), profile.conditions.by_nothing
    windows = verdicts.judge(model.detector, machine, grid, assessed, ends[rows[ends]], model.costs)
    if not (judged := [w for w in windows if w.score is not None and w.state not in AT_REST]):
        return None
    standard = (grid.values - overall.centre[0]) / overall.unit
    unjudged = np.isnan(assessed.residuals)
    residuals, standard, values, usual, spread, slack = (
        np.where(unjudged, np.nan, each)[rows][:, profile.judged]
        for each in (assessed.residuals, standard, grid.values, *assessed.expected)
    )
    look = Seen(*(each[None].astype(np.float32) for each in (residuals, standard))).summary()
    names = [profile.channels[channel] for channel in profile.judged]
    levels = Levels(
        names,
        [profile.units.get(name, "") for name in names],
        *map(statistics.mean, (values, usual, SLIGHT_SPREADS * spread + slack)),
    )
    return _sketch(judged, look.ravel(), levels)


def _of_photo(model: Any, machine: str, source: Any, span: Span | None) -> Sketch | None:
    from ml_core.photos import memory, seeing  # these load torch
    from ml_core.photos.reading import from_jpeg

    try:
        seen = seeing.see(source, model.detector.backbone, model.cache)
    except seeing.Unusable:
        return None
    maps = model.detector.maps(machine, seen["features"], seen["colours"])
    strangest = np.argsort(maps.distances[0])[-memory.PEAK_PATCHES :]
    look = np.concatenate([maps.looks[0].mean(axis=0), maps.looks[0, strangest].mean(axis=0)])
    percent = from_jpeg(seen["jpeg"].tobytes()) / 2.55
    grey = percent.mean(axis=2)
    detail = np.mean([np.abs(np.diff(grey, axis=axis)).mean() for axis in (0, 1)])
    warmth = (percent[..., 0] - percent[..., 2]).mean()
    values = np.array([grey.mean(), grey.std(), detail, warmth])
    slight = SLIGHT_SHARE * np.array([*values[:3], values[0] / 2])
    names = [_("Brightness"), _("Contrast"), _("Fine detail"), _("Red over blue")]
    levels = Levels(names, ["%"] * len(names), values, 0 * values, slight)
    return _sketch([model.judge(machine, maps)], look, levels)
