"""From a piece of the grid to a prediction for each of its beats, for every method alike."""

from collections.abc import Iterator
from dataclasses import replace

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
    detector: SensorDetector, machine: str, grid: Grid, ends: np.ndarray, costs: Costs
) -> list[Prediction]:
    """`ends` are the last rows of the windows, in an even grid."""
    profile = detector.machines[machine]
    assessed = profile.assess(grid)
    sent = np.flatnonzero(~np.isnan(grid.first_s))
    starts = sent[np.searchsorted(sent, ends - profile.window + 1)]
    spans = list(zip(grid.first_s[starts].tolist(), grid.last_s[ends].tolist(), strict=True))

    phases, frozen, fresh = (
        assessed.phases[ends],
        assessed.frozen[ends],
        _fresh(profile, grid, ends),
    )
    outside = assessed.outside[ends].any(axis=1)
    scored = scorable(profile, grid, assessed, ends)

    judged: dict[int, Prediction] = {}
    places = np.flatnonzero(scored)
    size = batch_size(profile)
    for first in range(0, len(places), size):
        batch = places[first : first + size]
        evidence = detector.score(
            machine, assessed.windows(ends[batch], profile.window, profile.judged)
        )
        decided = decision.decide(evidence, costs, [spans[place] for place in batch])
        judged.update(zip(batch.tolist(), decided, strict=True))

    states = profile.conditions.states(assessed.load, ends)
    troubled = outside | (~np.isnan(assessed.stuck_at[ends]) | assessed.dead[ends]).any(axis=1)
    predictions = []
    for place, span in enumerate(spans):
        problem = sentence.problem(profile, assessed, ends[place]) if troubled[place] else ""
        # In conditions never seen, a fault may still show, but health does not.
        if scored[place] and (not outside[place] or judged[place].verdict in FLAGGED):
            prediction = replace(judged[place], problem=problem, state=states[place])
        elif fresh[place] and phases[place] != Phase.RUNNING:
            state = AT_REST[phases[place]]
            prediction = Prediction(
                *span, Verdict.NORMAL, 0.0, decision.THRESHOLD, problem=problem, state=state
            )
        else:
            if not fresh[place]:
                problem = _("The rows hold no readings")
            elif frozen[place]:
                problem = _("Every reading is frozen")
            problem = problem or _("There are too few readings to judge")
            prediction = Prediction(*span, Verdict.NO_DATA, problem=problem)
        predictions.append(prediction)
    return predictions


def scorable(profile: Profile, grid: Grid, assessed: Assessed, ends: np.ndarray) -> np.ndarray:
    """Which windows show steady running, and hold something to judge."""
    judged = ~np.isnan(assessed.residuals[:, profile.judged]).all(axis=1)
    fit = (assessed.phases == Phase.RUNNING) & ~assessed.frozen
    return (fit & (rolling.since(judged) < profile.window))[ends] & _fresh(profile, grid, ends)


def batch_size(profile: Profile) -> int:
    return max(BATCH_CELLS // (profile.window * len(profile.judged)), 16)


def _fresh(profile: Profile, grid: Grid, ends: np.ndarray) -> np.ndarray:
    return rolling.since(~np.isnan(grid.values).all(axis=1))[ends] < profile.fresh_rows
