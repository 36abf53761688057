import numpy as np
import pytest
import torch

from ml_core import model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture(scope="module", params=["cnn-transformer", "cnn-transformer-full"])
def fitted(request, healthy_examples, fault_examples):
    return model.fit(healthy_examples + fault_examples, method=request.param)


def test_auto_is_cuda(fitted):
    assert fitted.detector.network.usual.is_cuda


def test_a_model_trained_on_cuda_scores_the_same_on_the_cpu(fitted, studio, tmp_path):
    fitted.save(tmp_path / "model")
    on_cpu = model.load(tmp_path / "model", "cpu")
    for fault in (None, "cavitation", "knocking"):
        sound = studio.sound("pump", fault)
        here, there = (studio.judge(each, "pump", sound) for each in (fitted, on_cpu))
        assert here.faults == there.faults == ((fault,) if fault else ())
        assert here.score == pytest.approx(there.score, abs=0.01)


def test_the_same_seed_gives_the_same_network(fitted, healthy_examples, fault_examples):
    again = model.fit(healthy_examples + fault_examples, method=fitted.method)
    np.testing.assert_equal(again.detector.arrays, fitted.detector.arrays)


def test_an_explanation_sums_to_the_score(fitted, studio):
    model.warm_up(explain=True)
    found = fitted.explain("pump", studio.file(studio.sound("pump", "knocking")))
    assert found.base + found.values.sum() == pytest.approx(found.output, rel=1e-3)
