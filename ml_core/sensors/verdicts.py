"""From a piece of the grid to a prediction for each of its beats, for every method alike."""

from dataclasses import replace

import numpy as np

from ml_core import decision
from ml_core.costs import Costs
from ml_core.language import gettext as _
from ml_core.results import OFF, STARTING, STOPPING, Prediction, Verdict
from ml_core.sensors import rolling, sentence
from ml_core.sensors.detector import SensorDetector
from ml_core.sensors.grid import Grid
from ml_core.sensors.stops import Phase

AT_REST = {Phase.OFF: OFF, Phase.STARTING: STARTING, Phase.STOPPING: STOPPING}
BATCH_CELLS = 2**17  # small enough to stay in the processor's cache


def judge(
    detector: SensorDetector, machine: str, grid: Grid, ends: np.ndarray, costs: Costs
) -> list[Prediction]:
    """`ends` are the last rows of the windows, in an even grid."""
    profile = detector.machines[machine]
    assessed = profile.assess(grid)
    sent = np.flatnonzero(~np.isnan(grid.first_s))
    starts = sent[np.searchsorted(sent, ends - profile.window + 1)]
    spans = list(zip(grid.first_s[starts].tolist(), grid.last_s[ends].tolist(), strict=True))

    def within(happened: np.ndarray, rows: int) -> np.ndarray:
        return rolling.since(happened)[ends] < rows

    phases, frozen = assessed.phases[ends], assessed.frozen[ends]
    fresh = within(~np.isnan(grid.values).all(axis=1), profile.fresh_rows)
    judgeable = within(~np.isnan(assessed.residuals[:, profile.judged]).all(axis=1), profile.window)
    outside = assessed.outside[ends].any(axis=1)
    scored = fresh & judgeable & (phases == Phase.RUNNING) & ~frozen & ~outside

    judged: dict[int, Prediction] = {}
    places = np.flatnonzero(scored)
    size = max(BATCH_CELLS // (profile.window * len(profile.judged)), 16)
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
        if scored[place]:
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
