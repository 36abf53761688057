import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from ml_core import model
from ml_core.costs import Costs
from ml_core.errors import Refusal
from ml_core.results import Verdict


@pytest.fixture(scope="module")
def recording(studio):
    """50 s of a fan, which whines from 20 to 30 s and is silent from 30 to 40 s."""
    faults = (None, None, "bearing whine", None, None)
    parts = [studio.sound("fan", fault, seed=seed, seconds=10) for seed, fault in enumerate(faults)]
    parts[3][:] = 0
    return studio.file(np.concatenate(parts), format="FLAC")


def test_a_long_recording_gets_a_verdict_for_each_window(baseline, recording):
    found = [(each.start, each.verdict) for each in baseline.predict("fan", recording)]
    assert found == [
        (0, "normal"),
        (10, "normal"),
        (20, "unknown"),
        (30, "no_data"),
        (40, "normal"),
    ]


def test_a_predictions_span_gives_the_same_prediction_again(baseline, recording):
    for first in baseline.predict("fan", recording):
        assert list(baseline.predict("fan", recording, (first.start, first.end))) == [first]


def test_the_worst_window_is_explained_in_the_files_own_time(baseline, recording):
    found = baseline.explain("fan", recording)
    assert found.span == (20, 30)
    for columns in (found.columns, found.signal.columns):
        assert 20 < columns[0] < 20.5 < 29.5 < columns[-1] < 30
    assert 0 < found.healthy.columns[0] < 0.1


def test_a_span_past_the_end_is_no_data(baseline, recording):
    assert [each.verdict for each in baseline.predict("fan", recording, (60, 70))] == ["no_data"]


def test_memory_does_not_grow_with_a_recordings_length(baseline, studio):
    path = studio.file(np.tile(studio.sound("fan", seconds=10), 60), subtype="PCM_16")
    tracemalloc.start()
    verdicts = [each.verdict for each in baseline.predict("fan", path)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert verdicts == [Verdict.NORMAL] * 60
    assert peak < path.stat().st_size / 2


def test_silence_cannot_be_explained(baseline, studio):
    with pytest.raises(Refusal, match="nothing to explain, because the microphone is silent"):
        baseline.explain("fan", studio.file(np.zeros(32000)))


def test_an_unknown_machine_is_refused_with_the_known_ones(baseline, recording):
    with pytest.raises(Refusal, match=r'"press".*"fan"'):
        baseline.predict("press", recording)


def test_a_model_explains_with_its_training_files_gone(studio):
    examples = studio.examples("fan", 8)
    fitted = model.fit(examples)
    for example in examples:
        example.source.unlink()
    found = fitted.explain("fan", studio.file(studio.sound("fan", "bearing whine")))
    assert found.background == (found.healthy_id,)
    assert found.healthy_id in {example.id for example in examples}


def test_progress_rises_to_one(healthy_examples):
    shares = []
    model.fit(healthy_examples[:28], progress=lambda share, phrase: shares.append(share))
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)


def test_a_classifier_asked_for_without_labels_says_so(healthy_examples):
    fitted = model.fit(healthy_examples[:8], method="cnn-transformer")
    assert fitted.method == "baseline"
    assert fitted.notes == ["There are no faults to learn, so only baselines were learned."]


@pytest.mark.parametrize("cost", [0, -1, float("nan"), float("inf")])
def test_a_cost_must_be_a_positive_number(healthy_examples, cost):
    with pytest.raises(Refusal, match="cost of a miss"):
        model.fit(healthy_examples, costs=Costs(cost))


def test_history_alone_is_refused(healthy_examples):
    with pytest.raises(Refusal, match="folder named `normal`"):
        model.fit([replace(example, labels=()) for example in healthy_examples])


def test_a_missing_device_is_refused():
    with pytest.raises(Refusal, match="no device cuda:99"):
        model.warm_up(explain=False, device="cuda:99")


def test_a_baseline_is_fitted_and_used_without_the_heavy_libraries(healthy_examples, tmp_path):
    folder = tmp_path / "normal"
    folder.mkdir()
    for example in healthy_examples[:8]:
        (folder / f"{example.id}.wav").symlink_to(example.source)
    script = f"""
import sys
from pathlib import Path
from ml_core import folders, model
root = Path({str(tmp_path)!r})
examples = folders.scan(root)
model.fit(examples).save(root / "model")
print(next(model.load(root / "model").predict("", examples[0].source)).verdict)
print(*{{"torch", "shap", "librosa", "sklearn", "scipy", "django"}} & sys.modules.keys())
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["normal"], done.stderr
