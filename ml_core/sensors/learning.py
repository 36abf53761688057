"""Learning a machine's profile from its healthy history."""

from collections.abc import Collection

import numpy as np

from ml_core.detector import Job
from ml_core.errors import Refusal
from ml_core.examples import canonical
from ml_core.language import gettext as _
from ml_core.sensors import rolling, statistics, wander
from ml_core.sensors.conditions import Conditions
from ml_core.sensors.dropouts import Dropouts
from ml_core.sensors.grid import MIN_ROWS
from ml_core.sensors.profile import Profile
from ml_core.sensors.rolling import NEVER
from ml_core.sensors.sample import Sample
from ml_core.sensors.sentence import listed
from ml_core.sensors.stops import LINGERING_UNITS, Phase, Stops

WINDOW_ROWS = 30
MIN_READINGS = 20  # of one channel


def learn(sample: Sample, window: int | None, context: Collection[str], job: Job) -> Profile:
    """A Refusal, which does not name the machine, if there is too little to learn from."""
    whole, window = window is not None, window or WINDOW_ROWS
    stretches = [grid.values for grid in sample.grids]
    _require(stretches, MIN_ROWS if window > 1 else MIN_ROWS // 2, sample)
    marked = _marked(sample, context, job)
    hold_rows = Dropouts.fit(stretches, [np.ones(len(s), bool) for s in stretches]).hold_rows
    bridged = [rolling.held(each, hold_rows * (window > 1)) for each in stretches]
    units = [sample.units.get(name, "") for name in sample.channels]
    counters = _counters(np.concatenate(stretches), units) & (window > 1) & ~marked
    cases = window == 1 and not sample.grids[0].timed  # rows that are not a machine's day
    levels = [np.where(counters | cases, np.nan, each) for each in bridged]
    stops = Stops.fit(levels, units, marked, sample.step_s)
    running = [
        _running(stops, each) if window > 1 else ~stops.collapse.off(each) for each in bridged
    ]
    values = np.where(np.concatenate(running)[:, None], np.concatenate(stretches), np.nan)
    _require([values], MIN_ROWS // 2, sample)

    glitches = _glitches(values) & (window > 1)
    values[glitches] = np.nan
    few = (~np.isnan(values)).sum(axis=0) < MIN_READINGS
    resolution = np.where(few | counters, 0, _resolution(values))
    for note, left_out in (
        (_("too few readings of %(channels)s to judge by"), few),
        (_("%(channels)s only counted up, and will not be judged"), counters & ~few),
        (_("%(channels)s never changed, and will not be judged"), ~(few | counters | marked)),
    ):
        if (left_out := left_out & (resolution == 0)).any():
            job.notes.append(sample.note(note % {"channels": listed(sample.channels, left_out)}))
    if not len(judged := np.flatnonzero((resolution > 0) & ~marked)):
        raise Refusal(_("no channel is left to judge, as each is constant, a counter or context"))

    steady = np.where(np.concatenate(running)[:, None] & ~glitches, np.concatenate(bridged), np.nan)
    low, high = statistics.quantiles(values, [0, 1])
    if window > 1:
        values[_cold(stops, bridged, statistics.quantiles(values, [0.5])[0])] = np.nan
    conditions = Conditions.fit(
        values,
        np.split(steady, np.cumsum([len(each) for each in stretches[:-1]], dtype=int)),
        marked & ~few,
        resolution,
        wander.levels(values, units),
        ordered=window > 1,
        history_s=sample.rows * sample.step_s,
        seed=job.seed,
    )
    return Profile(
        channels=sample.channels,
        units=sample.units,
        judged=judged,
        examples=sample.examples,
        step_s=sample.step_s,
        window=window,
        whole=whole,
        bounds=np.array([low - (high - low) / 2, high + (high - low) / 2]).clip(
            np.where(low > 0, low / 2, -np.inf)
        ),
        resolution=resolution,
        dropouts=Dropouts.fit(stretches, running).of(resolution > 0),
        stops=stops,
        conditions=conditions,
    )


def _require(stretches: list[np.ndarray], least: int, sample: Sample) -> None:
    rows = sum(int((~np.isnan(each)).any(axis=1).sum()) for each in stretches)
    if rows < least:
        message = _("%(rows)d rows of healthy running are too few; give it at least %(least)d")
        text = message % {"rows": rows, "least": MIN_ROWS}
        if sample.grids and sample.grids[0].timed:
            text += _(", at one row in %(step)d s") % {"step": sample.step_s}
        raise Refusal(text)


def _marked(sample: Sample, context: Collection[str], job: Job) -> np.ndarray:
    names = [canonical(name) for name in sample.channels]
    if absent := [name for name in context if canonical(name) not in names]:
        note = _("there are no readings of %(channels)s to use as context")
        job.notes.append(sample.note(note % {"channels": ", ".join(absent)}))
    return np.isin(names, [canonical(name) for name in context])


def _running(stops: Stops, bridged: np.ndarray) -> np.ndarray:
    """In hindsight, a run-down began a little before it could be seen."""
    resting = stops.phases(bridged) != Phase.RUNNING
    return rolling.since(resting[::-1])[::-1] > stops.brief_rows


def _cold(stops: Stops, bridged: list[np.ndarray], middle: np.ndarray) -> np.ndarray:
    """What has yet to warm up after a stop. It would widen the range, and hide overheating."""
    found = []
    for values in bridged:
        cooled = stops.collapse.lingering(values, stops.phases(values) == Phase.OFF)
        found.append(rolling.since(cooled) < np.minimum(rolling.since(values >= middle), NEVER))
    return np.concatenate(found)


def _counters(values: np.ndarray, units: list[str]) -> np.ndarray:
    """Hours run, energy used and record numbers leave any learned range, and mean no harm."""
    changes = rolling.changes(values, NEVER)
    ups = (changes > 0).sum(axis=0)
    return (
        (ups >= 10) & ((changes < 0).sum(axis=0) <= 0.02 * ups) & ~np.isin(units, LINGERING_UNITS)
    )


def _glitches(values: np.ndarray) -> np.ndarray:
    """Lone wild readings, which would widen a channel's healthy range for good."""
    low, high = statistics.quantiles(values, [0.01, 0.99])
    wild = (np.abs(values - (low + high) / 2) > 2 * (high - low)) & (high > low)
    return wild & (rolling.total(wild, 10) + rolling.total(wild[::-1], 10)[::-1] <= 4)


def _resolution(values: np.ndarray) -> np.ndarray:
    """The usual distance between neighbouring values, and 0 for a constant."""
    distances = np.diff(np.sort(values, axis=0), axis=0)
    distinct = distances > 1e-9 * np.abs(statistics.mean(np.abs(values)))
    return np.nan_to_num(statistics.quantiles(np.where(distinct, distances, np.nan), [0.5])[0])
