"""Photos on one thread: file to verdict against a plain peer, heatmaps, retraining and memory."""

import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from benchmarks import report
from benchmarks.photos import tiles
from benchmarks.timing import one_thread
from ml_core import model, registry

GOOD, FAULTY = 909, 91
VERDICTS, HEATMAPS = 20, 5
PHONE_PX = (4000, 3000)


def run(data: Path) -> None:
    with TemporaryDirectory() as name:
        folder, rows = Path(name), []
        for job in (_retrain, _serve):  # each in a new process, for its own peak of memory
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                rows += pool.submit(job, data, folder).result()
        report.table("Photos on one thread, in processor time", ["", "measured"], rows)
        header = ["", "Harken ms", "plain peer ms", "speed"]
        report.table("File to verdict, side by side", header, _verdicts(data, folder))


def _retrain(data: Path, folder: Path) -> list[list[str]]:
    from ml_core import devices
    from ml_core.photos import backbone, weights

    photos, network = tiles.load(data), backbone.load(weights.DEFAULT, devices.resolve("cpu"))
    places = [*np.flatnonzero(~photos.faulty)[:GOOD], *np.flatnonzero(photos.faulty)[::4][:FAULTY]]
    for place in places:
        photos.seen(place, network)
    examples = [photos.examples[place] for place in places]
    taken = _seconds(
        lambda: model.fit(examples, kind="photo", device="cpu", cache=tiles.CACHE).save(
            folder / "m"
        )
    )
    megabytes = sum(path.stat().st_size for path in (folder / "m").iterdir()) / 1e6
    return [
        [f"retraining on {len(examples):,} cached photos", f"{taken:.1f} s"],
        ["its peak memory", _peak()],
        ["the model's folder", f"{megabytes:.0f} MB"],
    ]


def _serve(data: Path, folder: Path) -> list[list[str]]:
    model.warm_up(explain=True, device="cpu", kinds=registry.MODELS)
    fitted, photos = model.load(folder / "m", "cpu"), tiles.load(data)
    paths = [photos.examples[n].source for n in np.flatnonzero(photos.faulty)[:HEATMAPS]]
    taken = [_seconds(fitted.explain, "", path) for path in paths]
    return [
        ["a heatmap: median, worst", f"{np.median(taken):.2f} s, {max(taken):.2f} s"],
        ["peak memory of scoring and explaining, with all three kinds warm", _peak()],
    ]


def _verdicts(data: Path, folder: Path) -> list[list[str]]:
    from benchmarks.photos.peer import Peer, logistic

    small = [example.source for example in tiles.load(data).examples[:: 1300 // VERDICTS]]
    large = [folder / f"{number}.jpg" for number in range(VERDICTS // 2)]
    for source, path in zip(small, large, strict=False):
        with Image.open(source) as image:
            image.convert("RGB").resize(PHONE_PX).save(path, quality=92)
    fitted, peer = model.load(folder / "m", "cpu"), Peer()
    regression = logistic(np.array([peer.features(path) for path in small[:2]]), np.arange(2))
    contenders = (
        lambda path: next(fitted.predict("", path)),
        lambda path: regression.predict(peer.features(path)[None]),
    )
    rows = []
    for name, paths in (("a tile", small), ("a JPEG of 12 megapixels", large)):
        ours, theirs = np.median(
            [[_seconds(c, path) for c in contenders] for path in paths], axis=0
        )
        rows.append([name, f"{1000 * ours:.0f}", f"{1000 * theirs:.0f}", f"{theirs / ours:.1f}x"])
    return rows


def _seconds(work: Callable[..., object], *arguments: object) -> float:
    with one_thread():
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start


def _peak() -> str:
    return f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9:.2f} GB"
