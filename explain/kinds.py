"""Telling what an explanation is of."""

from ml_core.results import Explanation, Kind


def of(explanation: Explanation) -> Kind:
    if explanation.tolerance:
        return Kind.SENSORS
    return Kind.PHOTO if explanation.signal.values.ndim == 3 else Kind.SOUND
