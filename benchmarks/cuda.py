"""The CPU against CUDA, for each kind of signal, and the accuracy of what CUDA trains.

python -m benchmarks.cuda DATA [PART...] runs only some parts.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import numpy as np
import torch

from benchmarks import report
from benchmarks.photos import tiles
from benchmarks.readings import faults
from benchmarks.sound import clips, labelled
from benchmarks.timing import seconds
from ml_core import model
from ml_core.detector import Job
from ml_core.examples import NORMAL, Example
from ml_core.results import FLAGGED, Prediction
from ml_core.sound import lessons, training
from ml_core.sound.classifier import Classifier
from ml_core.sound.features import Profile, hear
from ml_core.sound.reading import windows
from ml_core.sound.training_set import gather

DEVICES = ("cpu", "cuda")
SOUND_METHODS = ("cnn-transformer", "cnn-transformer-full")
SENSOR_METHODS = ("open-set", "open-set-published", "som-umap-dagmm", "dagmm")
BATCH, HEATMAPS, DRAWS = 256, 5, 3
MOVED = ["on the CPU: largest change of score", "verdicts changed"]

Result = TypeVar("Result")


def run(data: Path, parts: Iterable[str] = ()) -> None:
    if not torch.cuda.is_available():
        print("\nThe cuda study needs a CUDA device, and there is none.")
        return
    threads = f"{torch.get_num_threads()} threads on {os.cpu_count()} cores"
    print(f"\n{torch.cuda.get_device_name()} against {threads}, with torch {torch.__version__}")
    for name in parts or PARTS:
        folder, part = PARTS[name]
        if (data / folder).is_dir():
            part(data)
        else:
            print(f"\nThe part {name} needs {data / folder}.")


def _sound(data: Path) -> None:
    examples = clips.mimii(data)
    training_set = gather(examples, Job())
    machine, faulty = examples[0].machine, clips.faulty(examples)
    model.warm_up(explain=True)
    rows = []
    for method in SOUND_METHODS:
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
        for device in DEVICES:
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
    header = ["", "device", "training step ms", "whole fit s", "windows a second"]
    report.table("Sound", [*header, "file to verdict ms", "heatmap s"], rows)


def _sound_accuracy(data: Path) -> None:
    for method in SOUND_METHODS:
        labelled.print_table(f"{method} on CUDA", *labelled.cross_validate(data, method, "cuda"))


def _sensors(data: Path) -> None:
    split, rows = faults.tennessee_eastman(data), []
    faulty = [each for each in split.test if each.labels != (NORMAL,)][:HEATMAPS]
    model.warm_up(explain=True)
    for method in SENSOR_METHODS:
        split.fit(method=method, device="cuda")  # CUDA loads each routine at its first use
        for device in DEVICES:
            fitted, fit_s = _timed(partial(split.fit, method=method, device=device))
            faults.predict(fitted, split.test[0])
            found, judge_s = _timed(partial(_judge_runs, fitted, split))
            lasts = {run.id: (each.end, each.end) for run, each in found}
            heatmaps = [seconds(fitted.explain, e.machine, e.source, lasts[e.id]) for e in faulty]
            row = [method, device, f"{fit_s:.1f}", f"{len(found) / judge_s:.0f}"]
            row += [f"{np.median(heatmaps):.2f}", *_sensor_marks(found, bool(fitted.faults))]
            moved = [""] * len(MOVED)
            if device == "cuda":
                again = _judge_runs(_on_cpu(fitted), split)
                moved = _changes(*([each for _run, each in pairs] for pairs in (found, again)))
            rows.append(row + moved)
    header = ["", "device", "whole fit s", "windows a second", "heatmap s", "healthy flagged"]
    report.table("Tennessee Eastman", [*header, "faulty flagged", "known", "unknown", *MOVED], rows)


def _judge_runs(fitted: model.Model, split: faults.Split) -> list[tuple[Example, Prediction]]:
    return [(run, each) for run in split.test for each in faults.predict(fitted, run)]


def _sensor_marks(found: list[tuple[Example, Prediction]], names_faults: bool) -> list[str]:
    flagged = np.array([each.verdict in FLAGGED for _run, each in found])
    right = np.array([faults.jaccard(faults.said(each), run) for run, each in found])
    healthy = np.array([run.labels == (NORMAL,) for run, _each in found])
    known = np.array([bool(run.labels) for run, _each in found])
    return [
        *(report.share(flagged[some]) for some in (healthy, ~healthy)),
        *(f"{right[some].mean():.3f}" if names_faults else "" for some in (known, ~known)),
    ]


def _photos(data: Path) -> None:
    """The first fold at 1:10."""
    photos, rows = tiles.load(data), []
    examples = [photos.examples[place] for place in photos.training(fold=0, draw=0)]
    tested = np.flatnonzero(photos.folds == 0)
    paths, faulty = [photos.examples[place].source for place in tested], photos.faulty[tested]
    for device in DEVICES:
        model.warm_up(explain=True, device=device, kinds=["photo"])
        with TemporaryDirectory() as cache:
            fit = partial(model.fit, examples, kind="photo", device=device, cache=Path(cache))
            (_first, fit_s), (fitted, refit_s) = _timed(fit), _timed(fit)
        found, taken = zip(*(_timed(partial(_judge, fitted, path)) for path in paths), strict=True)
        heatmaps = [seconds(fitted.explain, "", paths[n]) for n in faulty.nonzero()[0][:HEATMAPS]]
        f1, *_ = tiles.rates(np.array([each.verdict in FLAGGED for each in found]), faulty)
        row = [device, f"{fit_s:.1f}", f"{refit_s:.1f}", f"{1000 * np.median(taken):.1f}"]
        row += [f"{np.median(heatmaps):.2f}", f"{f1:.3f}"]
        moved = [""] * len(MOVED)
        if device == "cuda":
            moved = _changes(found, list(map(partial(_judge, _on_cpu(fitted)), paths)))
        rows.append(row + moved)
    header = ["device", "whole fit s", "from the cache s", "file to verdict ms", "heatmap s", "F1"]
    title = f"Magnetic tiles: {len(examples)} to learn from, and {len(paths)} to judge"
    report.table(title, [*header, *MOVED], rows)


def _photo_accuracy(data: Path) -> None:
    """With a cache of its own, as the other studies' holds what the CPU saw."""
    photos, rates = tiles.load(data), np.zeros((DRAWS, tiles.FOLDS, 3))
    with TemporaryDirectory() as name:
        for draw, fold in np.ndindex(DRAWS, tiles.FOLDS):
            examples = [photos.examples[place] for place in photos.training(fold, draw)]
            fitted = model.fit(examples, kind="photo", device="cuda", cache=Path(name))
            fitted, tested = fitted.cached(Path(name)), np.flatnonzero(photos.folds == fold)
            flagged = [_judge(fitted, photos.examples[n].source).verdict in FLAGGED for n in tested]
            rates[draw, fold] = tiles.rates(np.array(flagged), photos.faulty[tested])
    f1, caught, false = rates.mean(axis=(0, 1))
    draws = ", ".join(f"{each:.3f}" for each in rates[..., 0].mean(axis=1))
    header = ["F1", "F1 of each draw", "defects caught", "false alarms"]
    row = [f"{f1:.3f}", draws, f"{caught:.1%}", f"{false:.1%}"]
    report.table("Magnetic tiles at 1:10, on CUDA", header, [row])


def _judge(fitted: model.Model, path: Path) -> Prediction:
    return next(fitted.predict("", path))


def _timed(work: Callable[[], Result]) -> tuple[Result, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _on_cpu(fitted: model.Model) -> model.Model:
    with TemporaryDirectory() as folder:
        fitted.save(Path(folder, "model"))
        return model.load(Path(folder, "model"), "cpu")


def _changes(here: Sequence[Prediction], there: Sequence[Prediction]) -> list[str]:
    pairs = list(zip(here, there, strict=True))
    gap = max(abs((a.score or 0) - (b.score or 0)) for a, b in pairs)
    changed = sum(faults.said(a) != faults.said(b) for a, b in pairs)
    return [f"{gap:.2g}", f"{changed} of {len(pairs)}"]


PARTS = {  # and the folder that each reads
    "sound": ("mimii", _sound),
    "sound-accuracy": ("mimii", _sound_accuracy),
    "sensors": ("tennessee-eastman", _sensors),
    "photos": ("magnetic-tile", _photos),
    "photo-accuracy": ("magnetic-tile", _photo_accuracy),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cuda")
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part named {', '.join(sorted(unknown))}")
    run(arguments.data, arguments.parts)


if __name__ == "__main__":
    main()
