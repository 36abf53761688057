"""Clips recorded otherwise than the 10 s, 16 kHz ones that the baseline learned from."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
import soxr

from benchmarks import report
from benchmarks.sound import clips
from ml_core import model
from ml_core.sound.reading import RATE_HZ, read

Writer = Callable[[Path, np.ndarray], None]


def _stored(rate_hz: int = RATE_HZ, format: str = "WAV", **options: object) -> Writer:
    def write(path: Path, clip: np.ndarray) -> None:
        resampled = soxr.resample(clip, RATE_HZ, rate_hz)
        soundfile.write(path, resampled, rate_hz, format=format, **options)

    return write


def _edited(edit: Callable[[np.ndarray], np.ndarray]) -> Writer:
    return lambda path, clip: _stored()(path, edit(clip))


def _with_gaps(clip: np.ndarray) -> np.ndarray:
    return clip * (np.arange(len(clip)) % 23_456 < 21_856)


WRITERS = {
    "as learned": _stored(),
    "48 kHz": _stored(48_000),
    "11 kHz": _stored(11_025),
    "8 kHz": _stored(8000),
    "8 kHz, raised to 16": _edited(lambda x: soxr.resample(soxr.resample(x, 2, 1), 1, 2)),
    "OGG": _stored(format="OGG"),
    "MP3, 44.1 kHz": _stored(44_100, "MP3"),
    "MP3, 16 kHz": _stored(format="MP3"),
    "MP3, 24 kbit/s": _stored(format="MP3", compression_level=0.9, bitrate_mode="CONSTANT"),
    "dead left channel": _edited(lambda clip: np.column_stack([0 * clip, clip])),
    "offset of 0.2": _edited(lambda clip: clip + 0.2),
    "seven gaps of 0.1 s": _edited(_with_gaps),
    "1 s": _edited(lambda clip: clip[:RATE_HZ]),
    "3 s": _edited(lambda clip: clip[: 3 * RATE_HZ]),
    "6 s": _edited(lambda clip: clip[: 6 * RATE_HZ]),
    "8 s": _edited(lambda clip: clip[: 8 * RATE_HZ]),
    "30 s, by repeating": _edited(lambda clip: np.tile(clip, 3)),
}


def run(data: Path) -> None:
    flags: dict[str, dict[str, list[bool]]] = {name: defaultdict(list) for name in WRITERS}
    training, test, _ = clips.slider(data)
    splits = [(training, {"DCASE healthy": test})] + [
        (others, {"MIMII healthy": clips.healthy(fold), "MIMII faulty": clips.faulty(fold)})
        for others, fold in clips.mimii_folds(data)
    ]
    with TemporaryDirectory() as folder:
        path = Path(folder) / "clip"
        for training, groups in splits:
            fitted = model.fit(clips.healthy(training))
            for group, examples in groups.items():
                for example in examples:
                    for name, write in WRITERS.items():
                        write(path, read(example.source))
                        flags[name][group].append(
                            clips.flags(fitted, replace(example, source=path))
                        )
    rows = [[name, *map(report.share, columns.values())] for name, columns in flags.items()]
    report.table("Other recordings: share flagged", ["clip", *flags["as learned"]], rows)
