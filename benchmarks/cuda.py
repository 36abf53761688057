"""The CPU against CUDA, for sound and photos, and the full-size preset's accuracy."""

import os
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks import clips, labelled, report, tiles
from benchmarks.timing import seconds
from ml_core import model
from ml_core.detector import Job
from ml_core.results import FLAGGED
from ml_core.sound import lessons, training
from ml_core.sound.classifier import Classifier
from ml_core.sound.features import Profile, hear
from ml_core.sound.reading import windows
from ml_core.sound.training_set import gather

METHODS = ("cnn-transformer", "cnn-transformer-full")
BATCH = 256


def run(data: Path) -> None:
    if not torch.cuda.is_available():
        print("\nThe cuda study needs a CUDA device, and there is none.")
        return
    examples = clips.mimii(data)
    training_set = gather(examples, Job())
    machine, faulty = examples[0].machine, clips.faulty(examples)
    model.warm_up(explain=True)
    rows = []
    for method in METHODS:
        start = time.perf_counter()
        fitted = model.fit(examples, method=method)
        whole_fit = time.perf_counter() - start
        on_cuda = fitted.detector
        assert isinstance(on_cuda, Classifier)
        taught = lessons.prepare(training_set, on_cuda, on_cuda.preset.mel_rows, Job())
        brief = replace(on_cuda.preset, epochs=0, patience=None)
        one = hear(next(windows(examples[0].source))).batch(on_cuda.preset.mel_rows)
        batch = replace(
            one, profile=Profile.join([one.profile] * BATCH), mels=one.mels.repeat(BATCH, axis=0)
        )
        for device in ("cpu", "cuda"):
            here = replace(fitted, detector=replace(on_cuda, device=device))
            # The difference of two runs leaves out the set-up.
            more, job = 200 if device == "cuda" else 10, Job(device=device)
            runs = [replace(brief, min_steps=steps) for steps in (2, 2, 2 + more)]
            _, short, long = (seconds(training.train, taught, each, job) for each in runs)
            batches = [seconds(here.detector.score, machine, batch) for _ in range(3)]
            verdicts = [seconds(clips.predict, here, example) for example in faulty[:50]]
            heatmaps = [seconds(here.explain, each.machine, each.source) for each in faulty[:3]]
            rows.append(
                [
                    method,
                    device,
                    f"{1000 * (long - short) / more:.1f}",
                    f"{whole_fit:.0f}" if device == "cuda" else "",
                    f"{BATCH / np.median(batches):.0f}",
                    f"{1000 * np.median(verdicts):.1f}",
                    f"{np.median(heatmaps):.2f}",
                ]
            )
    title = (
        f"{torch.cuda.get_device_name()}, and {torch.get_num_threads()} of {os.cpu_count()} cores"
    )
    header = ["", "device", "training step ms", "whole fit s", "windows a second"]
    report.table(title, [*header, "file to verdict ms", "heatmap s"], rows)
    for method in METHODS:
        labelled.print_table(f"{method} on CUDA", *labelled.cross_validate(data, method, "cuda"))
    if (data / "magnetic-tile").is_dir():
        _photos(tiles.load(data))


def _photos(photos: tiles.Tiles) -> None:
    """The first fold at 1:10, with no cache."""
    examples = [photos.examples[place] for place in photos.training(fold=0, draw=0)]
    tested, rows = np.flatnonzero(photos.folds == 0), []
    paths = [photos.examples[place].source for place in tested]
    for device in ("cpu", "cuda"):
        model.warm_up(explain=True, device=device, kinds=["photo"])
        start = time.perf_counter()
        fitted = model.fit(examples, kind="photo", device=device)
        trained = time.perf_counter()
        flagged = np.array([next(fitted.predict("", path)).verdict in FLAGGED for path in paths])
        verdict_ms = 1000 * (time.perf_counter() - trained) / len(paths)
        f1, *_ = tiles.rates(flagged, photos.faulty[tested])
        rows.append([device, f"{trained - start:.0f}", f"{verdict_ms:.0f}", f"{f1:.3f}"])
    report.table("Photos", ["device", "whole fit s", "file to verdict ms", "F1"], rows)
