"""What every kind of model promises on CUDA. Without one, all of this is skipped."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from ml_core import model
from ml_core.detector import Point
from ml_core.examples import NORMAL, Example
from ml_core.photos import backbone, weights
from ml_core.results import FLAGGED
from ml_core.sensors.simulator import SPEED, simulate
from ml_core.sound.network import CnnTransformer
from ml_core.sound.presets import FULL_SIZE
from tests.ml_core.photos.conftest import Station
from tests.photos import require_weights
from tests.sensors import LATER_S, START_S

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

METHODS = {
    "sound": ("cnn-transformer", "cnn-transformer-full"),
    "sensors": ("open-set", "open-set-published", "som-umap-dagmm", "dagmm"),
    "photo": ("baseline", "cost-sensitive", "vgg16"),
}
# Of a score, between devices. A CPU may see photos in 16 bits.
TOLERANCE = {"sound": 0.01, "sensors": 1e-4, "photo": 0.05}


class Plant(NamedTuple):
    examples: list[Example]
    healthy: object  # sources that no example has
    faulty: object
    fault: str


class Trained(NamedTuple):
    fitted: model.Model
    fit: Callable[[], model.Model]
    plant: Plant
    curves: dict[str, list[Point]]
    allocations: int  # on the device, while it trained

    def judge(self, fitted, source):
        return list(fitted.predict("pump", source))


@pytest.fixture(scope="module")
def sound(studio, healthy_examples, fault_examples):
    healthy, faulty = (studio.file(studio.sound("pump", fault)) for fault in (None, "knocking"))
    return Plant(healthy_examples + fault_examples, healthy, faulty, "knocking")


@pytest.fixture(scope="module")
def sensors():
    examples = [Example("healthy", simulate("pump", START_S, 1200), "pump", (NORMAL,), "healthy")]
    for number in range(1, 6):
        table = simulate("pump", START_S + 3000 * number, 200, fault="imbalance")
        examples.append(Example(str(number), table, "pump", ("imbalance",), str(number)))
    healthy, faulty = (simulate("pump", LATER_S, 600, fault=each) for each in (None, "imbalance"))
    return Plant(examples, healthy, faulty, "imbalance")


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    require_weights()
    station = Station(tmp_path_factory.mktemp("photos"))
    healthy, *parts = (station.part(seed=seed) for seed in range(17))
    faulty, *painted = (station.part(seed=seed) * (1, 0.3, 0.3) for seed in range(20, 27))
    examples = [station.example(each, machine="pump") for each in parts]
    examples += [station.example(each, "paint", machine="pump") for each in painted]
    return Plant(examples, station.file(healthy), station.file(faulty), "paint")


def use_a_small_vgg(folder, patch):
    """With few filters and random weights, since the real one is a large download."""
    generator, layers = torch.Generator().manual_seed(0), {}
    for stage in range(5):
        shape = (8, 8 if stage else 3, 3, 3)
        layers[f"features.{3 * stage}.weight"] = 0.2 * torch.randn(shape, generator=generator)
        layers[f"features.{3 * stage}.bias"] = torch.zeros(8)
    (folder / "vgg16").mkdir()
    save_file(layers, folder / "vgg16" / weights.FILE)
    patch.setattr(backbone.Vgg, "STAGES", ((8,),) * 5)
    patch.setenv(weights.FOLDER_VARIABLE, str(folder))


def allocations():
    return torch.cuda.memory_stats().get("allocation.all.allocated", 0)


@pytest.fixture(
    scope="module", params=[(kind, m) for kind in METHODS for m in METHODS[kind]], ids=" ".join
)
def trained(request, tmp_path_factory):
    kind, method = request.param
    plant = request.getfixturevalue(kind)
    fit = partial(model.fit, plant.examples, kind=kind, method=method, context={"pump": [SPEED]})
    curves = defaultdict(list)

    with pytest.MonkeyPatch.context() as patch:
        if method == "vgg16":
            use_a_small_vgg(tmp_path_factory.mktemp("weights"), patch)
        before = allocations()
        fitted = fit(curves=lambda name: curves[name].append)
        yield Trained(fitted, fit, plant, curves, allocations() - before)


def test_auto_trains_on_cuda(trained):
    assert trained.allocations > 0


def test_the_loss_of_each_network_falls(trained):
    assert bool(trained.curves) == (trained.fitted.method != "baseline")
    for points in trained.curves.values():
        assert points[-1].training < points[0].training


def test_it_tells_a_fault_from_health(trained):
    fitted, plant = trained.fitted, trained.plant
    healthy, faulty = (trained.judge(fitted, source) for source in (plant.healthy, plant.faulty))
    assert np.mean([each.verdict in FLAGGED for each in healthy]) < 0.1
    assert np.mean([each.verdict in FLAGGED for each in faulty]) > 0.9
    if fitted.method != "baseline" and "dagmm" not in fitted.method:
        assert np.mean([each.faults == (plant.fault,) for each in faulty]) > 0.9


def test_it_scores_the_same_on_the_cpu(trained, tmp_path):
    trained.fitted.save(tmp_path / "model")
    tolerance = TOLERANCE[trained.fitted.kind]
    for source in (trained.plant.healthy, trained.plant.faulty):
        here, before = trained.judge(trained.fitted, source), allocations()
        there = trained.judge(model.load(tmp_path / "model", "cpu"), source)
        assert allocations() == before
        assert [(e.verdict, e.faults) for e in here] == [(e.verdict, e.faults) for e in there]
        assert [e.score for e in here] == pytest.approx([e.score for e in there], abs=tolerance)


def test_the_same_seed_gives_the_same_model_watched_or_not(trained):
    np.testing.assert_equal(
        trained.fit().detector.save().arrays, trained.fitted.detector.save().arrays
    )


def test_an_explanation_sums_to_the_score(trained):
    found = trained.fitted.explain("pump", trained.plant.faulty)
    worst = max(each.score for each in trained.judge(trained.fitted, trained.plant.faulty))
    assert found.output == pytest.approx(worst, rel=1e-3)
    for each in (found, *found.faults.values()):
        assert each.base + each.values.sum() == pytest.approx(each.output, rel=1e-3)


def test_the_backbone_sees_photos_of_any_shape_in_turn_as_the_cpu_does():
    require_weights()
    here, there = (backbone.load(weights.DEFAULT, torch.device(name)) for name in ("cuda", "cpu"))
    random = np.random.default_rng(0)
    shapes = [(60, 80), (20, 90), (60, 80), (90, 20), (10, 200), (20, 90)]
    photos = [random.integers(0, 256, (*shape, 3), np.uint8) for shape in shapes]
    for pixels, found in zip(photos, [here.features(each) for each in photos], strict=True):
        likeness = (found.astype(float) * there.features(pixels)).sum(axis=1)
        assert likeness.mean() > 0.99


def test_a_full_device_is_not_blamed_on_the_weights(tmp_path, monkeypatch):
    def full(*_arguments):
        return torch.empty(2**50, device="cuda")

    use_a_small_vgg(tmp_path, monkeypatch)
    monkeypatch.setattr(torch.nn.Module, "to", full)
    with pytest.raises(torch.OutOfMemoryError):
        backbone.load("vgg16", torch.device("cuda"))


def test_a_batch_too_large_for_the_device_gets_the_same_answers():
    network = CnnTransformer(FULL_SIZE, machines=2, classes=2).on(torch.device("cuda")).eval()
    mels = np.random.default_rng(0).normal(size=(100, FULL_SIZE.mel_rows, 313)).astype("f")
    machines = np.arange(len(mels)) % 2
    roomy = network.logits(mels, machines)
    torch.cuda.empty_cache()
    before, allowed = torch.cuda.memory_stats()["num_ooms"], torch.cuda.memory_reserved() + 2**28
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        np.testing.assert_allclose(network.logits(mels, machines), roomy, atol=0.01)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > before
