"""Fixed limits on channels. They need no model, and no model relaxes them."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ml_core.decision import THRESHOLD
from ml_core.language import gettext as _
from ml_core.results import Explanation, Picture, Prediction, Verdict
from ml_core.tables.table import US, Table

Limits = Mapping[str, tuple[float | None, float | None]]  # low and high, by channel

SCORE = 2.0  # that of a clear deviation


def crossed(table: Table, limits: Limits) -> Limits:
    """The limits that a reading in the table lies beyond."""
    beyond = _excess(table, limits).max(axis=0, initial=0) > 0
    return {name: limits[name] for name, over in zip(limits, beyond, strict=True) if over}


def enforce(prediction: Prediction) -> Prediction:
    """The prediction for a window in which a limit was crossed."""
    return replace(
        prediction,
        verdict=Verdict.FAULT if prediction.faults else Verdict.UNKNOWN,
        score=max(SCORE, prediction.score or 0),
        threshold=THRESHOLD,
        clear=True,
        disturbance=False,
        problem="" if prediction.score is None else prediction.problem,
    )


def sentence(window: Table, limits: Limits) -> str:
    name = next(iter(limits))
    row = _excess(window, limits)[:, 0].argmax()
    value, (low, high) = window.columns([name])[row, 0], limits[name]
    if high is not None and value > high:
        said, limit = _("%(name)s reached %(value)s, above its limit of %(limit)s."), high
    else:
        said, limit = _("%(name)s fell to %(value)s, below its limit of %(limit)s."), low or 0
    value_text, limit_text = (
        f"{number:.6g} {window.units.get(name, '')}".strip() for number in (value, limit)
    )
    first = said % {"name": name, "value": value_text, "limit": limit_text}
    others = ", ".join(list(limits)[1:])
    return f"{first} {_('Also past a limit: %s.') % others}" if others else first


def explain(recent: Table, window: Table, limits: Limits) -> Explanation:
    """Any one reading past a limit gives the whole score, so their Shapley values are equal."""
    beyond = (_excess(window, limits) > 0).T
    names, times_s = np.array(list(limits)), recent.times_us / US
    signal = Picture(recent.columns(list(limits)).T, names, times_s)
    unknown = replace(signal, values=np.full_like(signal.values, np.nan))
    return Explanation(
        base=0.0,
        output=SCORE,
        values=SCORE * beyond / max(beyond.sum(), 1),
        rows=names,
        columns=window.times_us / US,
        summary=sentence(window, limits),
        span=window.span,
        seed=0,
        background=(),
        signal=signal,
        healthy=unknown,
        tolerance=unknown,
        units=recent.units,
        timed=True,
    )


def _excess(table: Table, limits: Limits) -> np.ndarray:
    """(row, limit): how far each reading is beyond; 0 where it is within, or missing."""
    lows, highs = np.array(list(limits.values()), float).reshape(-1, 2).T
    values = table.columns(list(limits))
    return np.fmax(np.fmax(lows - values, values - highs), 0)
