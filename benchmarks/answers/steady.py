"""Whether drift is reported of real machines that stay healthy, and of some that do not."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.readings import skab
from benchmarks.sound import clips
from ml_core import folders, model
from ml_core.examples import MIN_HEALTHY, NORMAL, Example
from ml_core.results import Kind
from ml_core.watching import drift, sketches
from ml_core.watching.sketches import STRETCH_ROWS

MOST = 48  # of each side, as in a checkup
Case = tuple[str, Kind, Sequence[Example], dict[str, Sequence[Example]]]


def run(data: Path) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as cache:
        for name, kind, learned, later in _cases(data):
            fitted = model.fit(learned, kind=kind, cache=Path(cache)).cached(Path(cache))
            before = _sketched(fitted, learned)
            for what, examples in later.items():
                if found := drift.between(before, _sketched(fitted, examples)):
                    rows.append([name, what, *_said(found)])
    report.table("Drift", ["learned from", "then", "score", "flagged", "reported"], rows)


def _cases(data: Path) -> Iterator[Case]:
    first, last, _faulty = clips.slider(data)
    healthy = first + last
    for count in (MIN_HEALTHY, 30, len(first)):
        yield f"slider, {count} clips", Kind.SOUND, healthy[:count], {"healthy": healthy[count:]}
    for machine in ("fan/id_00", "fan/id_02", "pump/id_02"):  # the others have too few clips
        own = [example for example in clips.mimii(data) if example.machine == machine]
        learned, rest = clips.healthy(own)[:MIN_HEALTHY], clips.healthy(own)[MIN_HEALTHY:]
        later = {"healthy": rest, "faulty": clips.faulty(own)}
        yield f"MIMII {machine}, {MIN_HEALTHY} clips", Kind.SOUND, learned, later
    table = skab._run(next((data / "skab").glob("anomaly-free/*.csv"))).readings
    for count in (2000, 5000):
        parts = table.take(slice(count)), table.take(slice(count, None))
        before, after = (Example("", table, "", (NORMAL,), "", part.span) for part in parts)
        yield f"SKAB, {count} rows", Kind.SENSORS, [before], {"healthy": [after]}
    tiles = clips.healthy(folders.scan(data / "magnetic-tile"))
    tiles = [tiles[at] for at in np.random.default_rng(0).permutation(len(tiles))]
    yield "tiles, 30 photos", Kind.PHOTO, tiles[:30], {"healthy": tiles[30 : 30 + MOST]}


def _sketched(fitted: model.Model, examples: Sequence[Example]) -> list[sketches.Sketch]:
    if whole := examples and examples[0].span:
        starts = np.arange(whole[0], whole[1] - STRETCH_ROWS, STRETCH_ROWS).tolist()
        examples = [replace(examples[0], span=(s, s + STRETCH_ROWS)) for s in starts]
    drawn = (sketches.of(fitted, e.machine, e.source, e.span) for e in examples[-MOST:])
    return [sketch for sketch in drawn if sketch]


def _said(found: dict) -> list[str]:
    scores = found["scores"]
    moved = ["{name} {change:+.2g}".format(**each) for each in found["levels"] if each["moved"]]
    moved += ["score"] * scores["moved"]
    shown = "{then:.2f} to {now:.2f}".format(**scores), f"{scores['flagged']:.0%}"
    return [*shown, ", ".join(moved) or "nothing"]
