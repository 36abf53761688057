"""From a piece of the grid to a prediction for each of its beats, for every method alike."""

from collections.abc import Iterator

import numpy as np

from ml_core import decision
from ml_core.costs import Costs
from ml_core.examples import Span
from ml_core.language import gettext as _
from ml_core.results import FLAGGED, OFF, STARTING, STOPPING, Prediction, Verdict
from ml_core.sensors import grid as grids
from ml_core.sensors import rolling, sentence
from ml_core.sensors.detector import SensorDetector
from ml_core.sensors.grid import Grid
from ml_core.sensors.profile import Assessed, Profile
from ml_core.sensors.stops import Phase
from ml_core.tables.table import Readings

AT_REST = {Phase.OFF: OFF, Phase.STARTING: STARTING, Phase.STOPPING: STOPPING}
BATCH_CELLS = 2**17  # small enough to stay in the processor's cache


def pieces(
    profile: Profile, source: Readings, span: Span | None
) -> Iterator[tuple[Grid, np.ndarray]]:
    """Each with the last row of its beats. They reach as far back as the span's verdicts need."""
    if profile.window == 1:
        rows = grids.single_rows(source.tables(span), profile.channels)
        return ((piece, np.arange(len(piece))) for piece in rows)
    pace = profile.pace
    if span:
        start_s, end_s = pace.span(pace.beat(span[0]), pace.beat(span[1]))
        span = start_s - pace.memory_s, end_s
    return grids.pieces(grids.averaged(source.tables(span), profile.channels, pace.step_s), pace)


def judge(
    detector: SensorDetector,
    machine: str,
    grid: Grid,
    assessed: Assessed,
    ends: np.ndarray,
    costs: Costs,
) -> list[Prediction]:
    """`ends` are the last rows of the windows, in an even grid."""
    profile = detector.machines[machine]
    sent = np.flatnonzero(~np.isnan(grid.first_s))
    starts = sent[np.searchsorted(sent, ends - profile.window + 1)]
    spans = list(zip(grid.first_s[starts].tolist(), grid.last_s[ends].tolist(), strict=True))
    states, problems = profile.conditions.states(assessed.load, ends), [""] * len(ends)
    outside = assessed.outside[ends].any(axis=1)
    troubled = outside | (~np.isnan(assessed.stuck_at[ends]) | assessed.dead[ends]).any(axis=1)
    for place in np.flatnonzero(troubled).tolist():
        problems[place] = sentence.problem(profile, assessed, ends[place])

    judged: dict[int, Prediction] = {}
    places, size = np.flatnonzero(scorable(profile, grid, assessed, ends)), batch_size(profile)
    for first in range(0, len(places), size):
        batch = places[first : first + size].tolist()
        windows = assessed.windows(ends[batch], profile.window, profile.judged)
        about: list[list] = [[each[place] for place in batch] for each in (spans, problems, states)]
        decided = decision.decide(detector.score(machine, windows), costs, *about)
        judged.update(zip(batch, decided, strict=True))
    # In conditions never seen, a fault may still show, but health does not.
    for place in np.flatnonzero(outside).tolist():
        if place in judged and judged[place].verdict not in FLAGGED:
            del judged[place]

    fresh = _fresh(profile, grid, ends)
    return [
        judged.get(place) or _unjudged(span, problems[place], assessed, ends[place], fresh[place])
        for place, span in enumerate(spans)
    ]


def _unjudged(span: Span, problem: str, assessed: Assessed, end: int, fresh: bool) -> Prediction:
    if not fresh:
        problem = _("The rows hold no readings")
    elif state := AT_REST.get(assessed.phases[end]):
        return Prediction(
            *span, Verdict.NORMAL, 0.0, decision.THRESHOLD, problem=problem, state=state
        )
    elif assessed.frozen[end]:
        problem = _("Every reading is frozen")
    problem = problem or _("There are too few readings to judge")
    return Prediction(*span, Verdict.NO_DATA, problem=problem)


def scorable(profile: Profile, grid: Grid, assessed: Assessed, ends: np.ndarray) -> np.ndarray:
    """Which windows show steady running, and hold something to judge."""
    judged = ~np.isnan(assessed.residuals[:, profile.judged]).all(axis=1)
    fit = (assessed.phases == Phase.RUNNING) & ~assessed.frozen
    return (fit & (rolling.since(judged) < profile.window))[ends] & _fresh(profile, grid, ends)


def batch_size(profile: Profile) -> int:
    return max(BATCH_CELLS // (profile.window * len(profile.judged)), 16)


def _fresh(profile: Profile, grid: Grid, ends: np.ndarray) -> np.ndarray:
    return rolling.since(~np.isnan(grid.values).all(axis=1))[ends] < profile.fresh_rows
