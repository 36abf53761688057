"""Plotly figures. They are plain dictionaries, which cost nothing to build."""

from dataclasses import replace
from datetime import UTC, tzinfo

from explain import kinds
from explain.bands import Band
from explain.figures import photos, sensors, sound
from explain.figures.parts import Figure
from ml_core.results import Explanation, Kind


def evidence(
    explanation: Explanation, zone: tzinfo = UTC, band: Band | None = None
) -> dict[str, Figure]:
    """By name. The heatmaps of its faults are `fault-0` and so on, in the order of their names."""

    def drawn(of: Explanation) -> dict[str, Figure]:
        match kinds.of(of):
            case Kind.SENSORS:
                return sensors.evidence(of, zone)
            case Kind.SOUND:
                return sound.evidence(of, band)
            case Kind.PHOTO:
                return photos.evidence(of)

    figures = drawn(explanation)
    for number, (_name, fault) in enumerate(sorted(explanation.faults.items())):
        figures[f"fault-{number}"] = drawn(replace(explanation, values=fault.values))["heatmap"]
    return figures
