"""What a healthy-only model makes of healthy clips that have been altered."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.sound import clips, plain
from benchmarks.sound.changes import altered, gain, hiss, knocks, tone
from ml_core import model

CHANGES = {
    "none": gain(0),
    "gain of +2 dB": gain(2),
    "gain of -2 dB": gain(-2),
    "gain of +12 dB": gain(12),
    "knocks": knocks(),
    "tone, 3 to 7.5 kHz": tone(3000, 7500),
    "tone, 1.5 to 3 kHz": tone(1500, 3000),
    "tone, 0.8 to 1.5 kHz": tone(800, 1500),
    "tone, 300 to 800 Hz": tone(300, 800),
    "tone, 120 to 300 Hz": tone(120, 300),
    "tone for 2 s, 3 to 7.5 kHz": tone(3000, 7500, during=(4, 6)),
    "white noise, +12 dB": hiss(12),
    "white noise, 0 dB": hiss(0),
}


def run(data: Path) -> None:
    rng = np.random.default_rng(0)
    flags: dict[str, dict[str, list[bool]]] = {name: defaultdict(list) for name in CHANGES}
    training, test, _ = clips.slider(data)
    splits = [("DCASE", training, test)] + [
        ("MIMII", clips.healthy(others), clips.healthy(fold))
        for others, fold in clips.mimii_folds(data)
    ]
    for source, training, test in splits:
        fitted, peer = model.fit(training), plain.NearestNeighbour(training)
        for name, change in CHANGES.items():
            for example in test:
                with altered(example, change, rng) as changed:
                    flags[name][f"{source}: Harken"].append(clips.flags(fitted, changed))
                    flags[name][f"{source}: nearest neighbour"].append(peer.score(changed) > 1)
    rows = [[name, *map(report.share, columns.values())] for name, columns in flags.items()]
    report.table("Robustness: share flagged", ["change", *flags["none"]], rows)
