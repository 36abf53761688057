"""Which channels, at which times, gave a window of readings its score."""

from collections.abc import Callable

import numpy as np

from ml_core import shapley
from ml_core.language import gettext as _
from ml_core.results import AT_REST, FLAGGED, Explanation, Picture, Prediction
from ml_core.sensors import rolling, sentence
from ml_core.sensors.grid import Grid
from ml_core.sensors.profile import Profile, Windows

MAX_COLUMNS, MAX_CELLS = 10, 1200
EVALUATIONS = 1000
SHOWN_ROWS = 240  # before the window, so that people see the change begin
TOLERANCE = 3.0  # spreads


def explain(
    profile: Profile,
    grid: Grid,
    prediction: Prediction,
    score: Callable[[Windows], np.ndarray],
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

    def game(coalitions: np.ndarray) -> np.ndarray:
        own = np.ones((len(coalitions), *window.residuals.shape[1:]), bool)
        own[:, :, present] = coalitions.swapaxes(1, 2)[:, column]
        own |= np.isnan(window.residuals)
        return score(Windows(np.where(own, window.values, usual), window.residuals * own))

    assert prediction.score is not None
    base, values = prediction.score, np.zeros((len(profile.channels), count))
    if present.any():
        shape = int(present.sum()), count
        base, values[profile.judged[present]] = shapley.attribute(game, shape, EVALUATIONS, seed)

    if prediction.verdict in FLAGGED:
        blame = np.full(len(values), -np.inf)
        blame[profile.judged[present]] = values.sum(axis=1)[profile.judged[present]]
        summary = sentence.summary(profile, assessed, slice(-rows, None), blame)
    elif prediction.state in AT_REST:
        summary = _("The machine is not in steady running, so there is nothing to judge.")
    else:
        summary = _("The readings are within their usual range.")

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
        timed=grid.timed,
    )
