"""Which channels, at which times, gave a window of readings its score."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ml_core import shapley
from ml_core.language import gettext as _
from ml_core.results import AT_REST, FLAGGED, Explanation, Picture, Prediction
from ml_core.sensors import rolling, sentence
from ml_core.sensors.grid import Grid
from ml_core.sensors.profile import Profile, Windows

MAX_COLUMNS, MAX_CELLS = 10, 1200
EVALUATIONS, FAULT_EVALUATIONS = 1000, 600
SHOWN_ROWS = 240  # before the window, so that people see the change begin
TOLERANCE = 3.0  # spreads


def explain(
    profile: Profile,
    grid: Grid,
    prediction: Prediction,
    score: Callable[[Windows], np.ndarray],
    log_odds: Callable[[Windows], dict[str, np.ndarray]],
    seed: int,
) -> Explanation:
    """Of the window that ends an even grid. A cell that is left out reads its usual value."""
    assessed, end = profile.assess(grid), np.array([len(grid) - 1])
    window = assessed.windows(end, profile.window, profile.judged)
    usual = rolling.windows(assessed.expected.usual[:, profile.judged], end, profile.window)
    rows = min(profile.window, len(grid))
    count = min(rows, MAX_COLUMNS, max(MAX_CELLS // len(profile.judged), 1))
    column = np.maximum(np.arange(rows - profile.window, rows) * count // rows, 0)  # of each row
    present = ~np.isnan(window.residuals[0]).all(axis=0) & (prediction.state not in AT_REST)

    def mixed(coalitions: np.ndarray) -> Windows:
        own = np.ones((len(coalitions), *window.residuals.shape[1:]), bool)
        own[:, :, present] = coalitions.swapaxes(1, 2)[:, column]
        own |= np.isnan(window.residuals)
        return Windows(np.where(own, window.values, usual), window.residuals * own)

    def by_channel(found: np.ndarray) -> np.ndarray:
        every = np.zeros((len(profile.channels), count))
        every[profile.judged[present]] = found
        return every

    assert prediction.score is not None
    shape = int(present.sum()), count
    base, found = prediction.score, np.zeros(shape)
    if present.any():
        base, found = shapley.attribute(lambda own: score(mixed(own)), shape, EVALUATIONS, seed)
    values = by_channel(found)
    faults = shapley.attribute_faults(
        lambda own: log_odds(mixed(own)), prediction.faults, shape, FAULT_EVALUATIONS, seed
    )

    if prediction.verdict in FLAGGED:
        blame = np.full(len(values), -np.inf)
        blame[profile.judged[present]] = values.sum(axis=1)[profile.judged[present]]
        summary = sentence.summary(profile, assessed, slice(-rows, None), blame)
    elif prediction.state in AT_REST:
        summary = _("The machine is not in steady running, so there is nothing to judge.")
    else:
        summary = _("The readings are within their usual range.")
        if prediction.problem:
            summary = _("%s. The other readings are within their usual range.") % prediction.problem

    _usual, spread, slack = assessed.expected
    names = np.array(profile.channels)
    times = np.where(np.isnan(grid.last_s), grid.steps * profile.step_s, grid.last_s)
    shown = slice(-SHOWN_ROWS - rows, None)
    unjudged = ~np.isin(np.arange(len(names)), profile.judged) | (assessed.phases != 0)[:, None]

    def picture(values: np.ndarray) -> Picture:
        return Picture(values[shown].T, names, times[shown])

    return Explanation(
        base=base,
        output=prediction.score,
        values=values,
        rows=names,
        columns=np.bincount(column[-rows:], times[-rows:]) / np.bincount(column[-rows:]),
        summary=summary,
        span=(prediction.start, prediction.end),
        seed=seed,
        background=profile.examples,
        signal=picture(grid.values),
        healthy=picture(np.where(unjudged, np.nan, assessed.expected.usual)),
        tolerance=picture(np.where(unjudged, np.nan, TOLERANCE * spread + slack)),
        units=profile.units,
        faults={name: replace(e, values=by_channel(e.values)) for name, e in faults.items()},
        timed=grid.timed,
    )
