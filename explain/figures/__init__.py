"""Plotly figures. They are plain dictionaries, which cost nothing to build."""

from datetime import UTC, tzinfo

from explain.figures import sensors, sound
from explain.figures.parts import Figure
from ml_core.results import Explanation


def evidence(explanation: Explanation, zone: tzinfo = UTC) -> dict[str, Figure]:
    if explanation.tolerance:
        return sensors.evidence(explanation, zone)
    return sound.evidence(explanation)
