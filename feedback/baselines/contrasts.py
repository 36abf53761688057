"""Old against new: the healthy data behind two baselines, in the units that people know."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import F

from detection import costs, deployments
from feedback.labelling import placing
from feedback.models import Label, Rebaseline
from feedback.versions import datasets
from ml_core.examples import NORMAL, Example, Span
from ml_core.results import AT_REST, FLAGGED, Kind
from ml_core.sound import features, reading, stft
from ml_core.tables.table import US, Table
from plant.models import Capture

SAMPLES = 24  # captures or stretches of readings, from each side
STRETCH_ROWS = 300
PHOTOS_SHOWN = 6
MEL_ROWS = 96
RANGE = (5, 50, 95)  # percentiles


def of(proposal: Rebaseline, model: Any, learned: Sequence[Label]) -> dict[str, Any]:
    """With how much of the new data each version flags, which says whether it matters."""
    assert proposal.replaces
    machine, live = proposal.machine, deployments.load(proposal.replaces.folder)
    before = proposal.replaces.run.learned.filter(machine=machine, statement=NORMAL).order_by("id")
    after = [f for f in learned if f.machine_id == machine.id and f.statement == NORMAL]
    if not before:  # what an imported version learned from is not known
        before = machine.labels.healthy().filter(kind=proposal.kind).order_by("id")
    old, new = datasets.examples(list(before) or after), datasets.examples(after)
    shown: dict[str, Any]
    if proposal.kind == Kind.SENSORS:
        old, new = _stretches(old, live), _stretches(new, model)
        shown = {"channels": _channels(_running(old, live), _running(new, model))}
    elif proposal.kind == Kind.SOUND:
        spectra = {"old": _spectrum(old), "new": _spectrum(new)}
        shown = {"hz": stft.mel_hz(MEL_ROWS).round().tolist(), **spectra}
    else:
        shown = {"old": _photos(old, unlike=new), "new": _photos(new, unlike=old)}

    priced, sample = costs.sheet(machine.id).of(machine.id), placing.spread(new, SAMPLES)
    flags = {
        "old": _flags(sample, live.priced(priced)),
        "new": _flags(sample, model.priced(priced)),
    }
    flagged = {side: round(100 * float(np.mean(found or [False]))) for side, found in flags.items()}
    return {**shown, "flagged_percent": flagged}


def _flags(examples: Sequence[Example], model: Any) -> list[bool]:
    windows = (w for e in examples for w in model.predict(e.machine, e.source, e.span))
    return [w.verdict in FLAGGED for w in windows if w.score is not None and w.state not in AT_REST]


def _spectrum(examples: Sequence[Example]) -> list[list[float]]:
    """(low, usual, high; pitch) in dB of full scale, from the first usable window of some clips."""
    levels = []
    for example in placing.spread(examples, SAMPLES):
        usable = (w for w in reading.windows(example.source, example.span) if not w.problem)
        if window := next(usable, None):
            power = features.hear(window).power.mean(axis=0, keepdims=True)
            levels.append(stft.log_mel(power, MEL_ROWS)[:, 0])
    return np.percentile(np.array(levels, float), RANGE, axis=0).round(1).tolist()


def _photos(examples: Sequence[Example], unlike: Sequence[Example]) -> list[int]:
    """The ids of a few that the other side lacks: the most unusual, lest a defect slip in."""
    ids, shared = ({int(example.id) for example in side} for side in (examples, unlike))
    own = Capture.objects.filter(id__in=ids - shared or ids)
    worst = own.order_by(F("score").desc(nulls_last=True), "id")
    return list(worst.values_list("id", flat=True)[:PHOTOS_SHOWN])


def _stretches(examples: Sequence[Example], model: Any) -> list[Example]:
    """Short ones, spread evenly over all of their time."""
    length_s = STRETCH_ROWS * model.pace(examples[0].machine).step_s
    cuts = [(e, span) for e in examples if e.span for span in _cut(e.span, length_s)]
    return [replace(example, span=span) for example, span in placing.spread(cuts, SAMPLES)]


def _cut(span: Span, length_s: float) -> Iterator[Span]:
    for start_s in np.arange(span[0], span[1], length_s).tolist():
        yield start_s, min(start_s + length_s, span[1])


def _running(stretches: Sequence[Example], model: Any) -> list[Table]:
    """Their rows, less those of stops, which would put a zero in every range."""
    tables = []
    for each in stretches:
        table = each.source.table(each.span)
        if windows := list(model.predict(each.machine, each.source, each.span)):
            at_rest = np.array([window.state in AT_REST for window in windows])
            nearest = np.searchsorted([window.end for window in windows], table.times_us / US)
            tables.append(table.take(~at_rest[np.minimum(nearest, len(windows) - 1)]))
    return tables


def _channels(old: list[Table], new: list[Table]) -> list[dict[str, Any]]:
    """Those that have moved most, for the width of their range, come first."""
    units = {name: t.units.get(name, "") for t in old + new for name in t.channels}
    rows = []
    for name, unit in units.items():
        before, after = _range(old, name), _range(new, name)
        moved = 1.0
        if before and after:
            whole = max(before[-1], after[-1]) - min(before[0], after[0])
            moved = float(np.abs(np.subtract(after, before)).max() / whole) if whole else 0.0
        rows.append({"name": name, "unit": unit, "old": before, "new": after, "moved": moved})
    return sorted(rows, key=lambda row: -row["moved"])


def _range(tables: list[Table], channel: str) -> list[float]:
    values = np.concatenate([[], *(table.columns([channel])[:, 0] for table in tables)])
    values = values[np.isfinite(values)]
    return np.percentile(values, RANGE).tolist() if len(values) else []
