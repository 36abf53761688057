"""How a baseline improves as its history grows, over random draws of the DCASE slide rail."""

from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.sound import clips
from benchmarks.sound.changes import altered, gain, tone
from ml_core import model

SIZES = (8, 15, 30, 60)
DRAWS, TESTED = 20, 20
CHANGES = {
    "healthy": gain(0),
    "+2 dB": gain(2),
    "-2 dB": gain(-2),
    "tone, 120 to 800 Hz": tone(120, 800),
    "tone, 0.8 to 7.5 kHz": tone(800, 7500),
}


def run(data: Path) -> None:
    first, rest, faulty = clips.slider(data)
    rows = []
    for size in SIZES:
        rng = np.random.default_rng(0)
        flags: dict[str, list[bool]] = {name: [] for name in (*CHANGES, "faulty")}
        for _ in range(DRAWS):
            drawn = [(first + rest)[index] for index in rng.permutation(len(first + rest))]
            fitted = model.fit(drawn[TESTED : TESTED + size])
            flags["faulty"] += [clips.flags(fitted, example) for example in faulty]
            for name, change in CHANGES.items():
                for example in drawn[:TESTED]:
                    with altered(example, change, rng) as changed:
                        flags[name].append(clips.flags(fitted, changed))
        rows.append([size, *map(report.share, flags.values())])
    report.table("History: share flagged", ["healthy clips", *flags], rows)
