"""Training time, and file to verdict against the published recipe."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks import report
from benchmarks.sound import clips, published
from benchmarks.timing import one_thread
from ml_core import model
from ml_core.examples import Example
from ml_core.sound.reading import RATE_HZ, read

TURN = 10  # clips that each contender takes before the next has its turn
Contenders = Mapping[str, Callable[[Example], object]]


def run(data: Path) -> None:
    examples = clips.mimii(data)
    models, rows = {}, []
    for name, training in (("baseline", clips.healthy(examples)), ("classifier", examples)):
        start = time.perf_counter()
        models[name] = model.fit(training, device="cpu")
        rows.append([name, len(training), f"{time.perf_counter() - start:.1f}"])
    report.table("Training on all of the MIMII sample", ["", "clips", "seconds"], rows)
    contenders = {name: partial(clips.flags, fitted) for name, fitted in models.items()}
    race("File to verdict, one thread", examples, contenders)


def race(title: str, examples: list[Example], ours: Contenders) -> None:
    with TemporaryDirectory() as folder:
        as_wav = [
            replace(each, source=Path(folder) / f"{n}.wav") for n, each in enumerate(examples)
        ]
        for flac, wav in zip(examples, as_wav, strict=True):
            soundfile.write(wav.source, read(flac.source), RATE_HZ)
        rows = [*_verdicts("FLAC", examples, ours), *_verdicts("WAV", as_wav, ours)]
    report.table(title, ["", "file", "median ms", "speed"], rows)


def _verdicts(format: str, examples: list[Example], ours: Contenders) -> list[list]:
    recipe = published.Recipe()
    contenders = {"published recipe": lambda example: recipe.verdict(example.source), **ours}
    times: dict[str, list[float]] = {name: [] for name in contenders}
    with one_thread():
        for first in range(0, len(examples), TURN):
            for name, verdict in contenders.items():
                for example in examples[first : first + TURN]:
                    start = time.process_time()  # other work on the computer would tax the quickest
                    verdict(example)
                    times[name].append(time.process_time() - start)
    medians = {name: np.median(each) for name, each in times.items()}
    return [
        [name, format, f"{1000 * median:.2f}", f"{medians['published recipe'] / median:.1f}x"]
        for name, median in medians.items()
    ]
