"""Naming faults, on simulated machines."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from ml_core import decision, model
from ml_core.costs import Costs
from ml_core.detector import Evidence
from ml_core.examples import BACKGROUND, DISTURBANCE, NORMAL, Example
from ml_core.packing import pack, unpack
from ml_core.results import FLAGGED, Verdict
from ml_core.sensors import classifier, teaching
from ml_core.sensors.simulator import simulate
from ml_core.stage import Variant
from tests.sensors import LATER_S, START_S, changed, flagged

TYPES = {"pump": "pump", "twin": "pump", "fan": "fan"}


@pytest.fixture(scope="module", autouse=True)
def short_training():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(teaching, "MAX_STEPS", 60)
        patch.setattr(classifier, "MAX_WINDOWS", 1500)
        yield


@pytest.fixture
def token_training(monkeypatch):
    """For what does not depend on how well the network has learned."""
    monkeypatch.setattr(teaching, "MAX_STEPS", 4)
    monkeypatch.setattr(teaching, "PUBLISHED_EPOCHS", 2)


def readings(machine="pump", fault=None, start_s=LATER_S, rows=600, **options):
    kind, speed = TYPES.get(machine, "pump"), 0.8 if machine == "twin" else 1
    return simulate(kind, start_s, rows, fault=fault, **{"speed": speed} | options)


def healthy(machine="pump"):
    return Example(machine, readings(machine, None, START_S, 1200), machine, (NORMAL,), machine)


def reviews(fault, count=5, label=None, machine="pump"):
    """Each begins a window before its fault does."""
    for number in range(count):
        onset_s = START_S + 3000 * (number + 1) + 100 * len(fault)
        table = readings(machine, fault, onset_s - 100, 200, fault_start_s=onset_s)
        name, span = f"{fault} {number}", (onset_s - 30, onset_s + 50)
        yield Example(name, table, machine, (label or fault,), name, span)


def fit(*examples, **choices):
    return model.fit(examples, kind="sensors", **{"types": TYPES, "device": "cpu"} | choices)


def judge(fitted, machine="pump", fault=None, **options):
    return list(fitted.predict(machine, readings(machine, fault, **options)))


def named(predictions, *faults):
    return np.mean([each.faults == faults for each in predictions])


def unknown(predictions):
    return np.mean([each.verdict == Verdict.UNKNOWN for each in predictions])


@pytest.fixture(scope="module")
def fitted():
    faults = [*reviews("imbalance"), *reviews("blockage")]
    noise = reviews("looseness", label=DISTURBANCE)
    return fit(*map(healthy, ("pump", "twin", "fan", "untyped")), *faults, *noise)


@pytest.mark.parametrize("gaps", [0, 0.3])
@pytest.mark.parametrize("fault", ["imbalance", "blockage"])
def test_five_short_episodes_teach_a_name(fitted, fault, gaps):
    found = judge(fitted, fault=fault, gaps=gaps)
    assert named(found, fault) > 0.9
    assert 0.5 < found[-1].chances[fault] <= 1
    assert (fitted.method, fitted.faults) == ("open-set", ["blockage", "imbalance"])


def test_faults_taught_apart_are_named_together(fitted):
    both = changed(readings(fault="blockage"), "Vibration", lambda values: values + 1)
    assert named(list(fitted.predict("pump", both)), "blockage", "imbalance") > 0.8


@pytest.mark.parametrize("miss_cost", [1e-3, 10, 1e6])
def test_no_cost_names_an_unknown_calls_it_normal_or_floods_a_healthy_machine(fitted, miss_cost):
    priced = fitted.priced(Costs(miss_cost))
    assert unknown(judge(priced, fault="bearing heat")) == 1
    assert flagged(judge(priced, rows=3000)) < 0.01
    assert flagged(judge(priced, fault="dead sensor", gaps=0.3)) < 0.02


def test_noise_is_unknown_and_never_a_start(fitted):
    table = readings()
    noise = np.random.default_rng(0).uniform(0.5, 1.2, table.values.shape) * table.values
    assert unknown(list(fitted.predict("pump", replace(table, values=noise)))) > 0.97


def test_a_fault_taught_on_one_pump_is_named_on_another(fitted):
    assert named(judge(fitted, "twin", "imbalance"), "imbalance") > 0.9
    assert flagged(judge(fitted, "twin")) == 0


@pytest.mark.parametrize("machine", ["fan", "untyped"])
def test_other_machines_keep_exactly_their_baselines(fitted, machine):
    alone = fit(healthy(machine))
    assert judge(fitted, machine, "imbalance") == judge(alone, machine, "imbalance")


def test_a_disturbance_is_marked_and_raises_no_score(fitted):
    found, alone = (judge(each, fault="looseness")[6:] for each in (fitted, fit(healthy())))
    assert np.mean([each.disturbance for each in found if each.verdict in FLAGGED]) > 0.8
    assert flagged(found) == flagged(alone)
    assert DISTURBANCE not in found[0].evidence[0].odds


def test_stored_evidence_replays_other_costs(fitted):
    costs, options = Costs(3, {"imbalance": 50}, limit=0.7), {"fault_start_s": LATER_S + 300}
    found = judge(fitted, fault="imbalance", **options)
    stored = unpack(Evidence, pack(Evidence.gather([each.evidence for each in found])))
    expected = [e.score for e in judge(fitted.priced(costs), fault="imbalance", **options)]
    assert decision.scores(stored, costs).tolist() == expected != [each.score for each in found]


def test_scoring_beat_by_beat_equals_scoring_the_whole(fitted):
    table, pace = readings(fault="blockage", gaps=0.2, rows=100), fitted.pace("pump")
    for whole in fitted.predict("pump", table):
        beat = pace.beat(whole.end)
        (alone,) = fitted.predict("pump", table, pace.span(beat, beat))
        assert (alone.faults, alone.score) == (whole.faults, pytest.approx(whole.score, abs=1e-9))


def test_a_saved_model_gives_the_same_predictions(fitted, tmp_path):
    fitted.save(tmp_path / "model")
    loaded = model.load(tmp_path / "model", "cpu")
    assert judge(loaded, fault="blockage") == judge(fitted, fault="blockage")


def test_each_named_fault_has_its_own_heatmap(fitted):
    both = changed(readings(fault="blockage", rows=60), "Vibration", lambda values: values + 1)
    found = fitted.explain("pump", both, (LATER_S + 50, LATER_S + 59))
    for each in (found, *found.faults.values()):
        assert each.base + each.values.sum() == pytest.approx(each.output, abs=1e-6)
    blamed = {name: found.rows[e.values.sum(axis=1).argmax()] for name, e in found.faults.items()}
    assert blamed["imbalance"] == "Vibration"
    assert blamed["blockage"] in ("Flow", "Pressure")


def test_long_labels_that_mostly_look_healthy_raise_no_false_alarm():
    def logged(fault, number, shown_rows):
        start_s = START_S + 10_000 * (number + len(fault) * 5)
        table = readings("pump", fault, start_s, 4000, fault_start_s=start_s + 4000 - shown_rows)
        return Example(str(start_s), table, "pump", (fault,), str(start_s))

    sudden = [logged("imbalance", number, 100 * (number < 3)) for number in range(5)]
    fitted = fit(healthy(), *sudden, *(logged("blockage", number, 0) for number in range(5)))
    assert flagged(judge(fitted, rows=3000)) < 0.01
    assert named(judge(fitted, fault="imbalance"), "imbalance") > 0.9
    assert fitted.faults == ["imbalance"]
    assert '"blockage" look healthy' in fitted.notes[0]


def test_one_long_file_teaches_a_fault_too_faint_for_the_baseline():
    def faint(start_s):
        return changed(readings(start_s=start_s, rows=1200), "Flow", lambda values: values - 1.2)

    fitted = fit(healthy(), Example("a", faint(START_S + 5000), "pump", ("leak",), "a"))
    assert flagged(list(fit(healthy()).predict("pump", faint(LATER_S)))) < 0.5
    assert named(list(fitted.predict("pump", faint(LATER_S))), "leak") > 0.9
    assert flagged(judge(fitted, rows=3000)) < 0.05


@pytest.mark.usefixtures("token_training")
class TestWhatIsLearnedFrom:
    def test_the_same_data_and_seed_give_the_same_model(self):
        examples = [healthy(), *reviews("imbalance")]
        one, same, other = fit(*examples), fit(*examples[::-1]), fit(*examples, seed=1)
        np.testing.assert_equal(one.detector.save(), same.detector.save())
        assert not np.array_equal(*(each.detector.namers[0].stage.weights for each in (one, other)))
        assert one.dataset == same.dataset != fit(*examples[:-1]).dataset

    def test_too_few_examples_are_said_to_be_so(self):
        (brief,), (once,) = reviews("blockage", 1), reviews("imbalance", 1)
        brief = replace(brief, span=(brief.span[1] - 2, brief.span[1]))
        stopped = Example("a", readings(speed=0), "pump", ("leak",), "a")
        fitted = fit(healthy(), brief, once, stopped)
        assert fitted.faults == ["imbalance"]
        notes = " ".join(fitted.notes)
        assert '"blockage" needs at least 5 rows' in notes
        assert '"imbalance" has 1 of the 5 episodes' in notes
        assert '"leak" that hold no readings of steady running: 1' in notes

    def test_background_alone_names_nothing_and_says_so(self):
        fitted = fit(healthy(), *reviews("imbalance", label=BACKGROUND))
        assert unknown(judge(fitted, fault="imbalance")) == 1
        assert "no fault has a name yet" in fitted.notes[0]

    @pytest.mark.parametrize(("fans_fault", "is_background"), [("looseness", 1), ("imbalance", 0)])
    def test_other_faults_of_other_types_are_background(self, fans_fault, is_background):
        fans = reviews(fans_fault, label="wobble", machine="fan")
        fitted = fit(healthy(), healthy("fan"), *reviews("imbalance"), *fans)
        lacks = "pump: with no examples of other faults" in " ".join(fitted.notes)
        assert lacks != is_background

    def test_rows_given_as_both_normal_and_a_fault_are_left_out_of_both(self):
        faulty = readings(fault="imbalance", start_s=START_S + 5000, rows=300)
        both = [Example(label, faulty, "pump", (label,), label) for label in (NORMAL, "leak")]
        fitted = fit(healthy(), *both)
        assert "300 rows are given both as `normal` and as a fault" in fitted.notes[0]
        assert judge(fitted, fault="imbalance") == judge(fit(healthy()), fault="imbalance")

    def test_the_same_times_with_other_readings_are_no_contradiction(self):
        faulty = readings(fault="imbalance", start_s=START_S)
        assert fit(healthy(), Example("a", faulty, "pump", ("leak",), "a")).faults == ["leak"]

    def test_an_alarm_that_was_overridden_is_learned_as_healthy(self, monkeypatch):
        monkeypatch.setattr(teaching, "MAX_STEPS", 60)
        fine = [replace(each, exceptional=True) for each in reviews("blockage", label=NORMAL)]
        fitted = fit(healthy(), *reviews("imbalance"), *fine)
        assert flagged(judge(fitted, fault="blockage")) < 0.1
        assert named(judge(fitted, fault="imbalance"), "imbalance") > 0.9

    @pytest.mark.parametrize(
        "spans", [[(0, 199)], [(0, 199), *((n, n) for n in range(400, 900, 9))]]
    )
    def test_the_least_history_is_enough_however_it_is_broken_up(self, spans, monkeypatch):
        monkeypatch.setattr(classifier, "MAX_WINDOWS", 100)
        parts = [replace(healthy(), span=(START_S + a, START_S + b)) for a, b in spans]
        assert fit(*parts, *reviews("imbalance", 1), window=60).faults == ["imbalance"]

    @pytest.mark.parametrize(("variant", "window"), [*((v, 7) for v in Variant), ("calibrated", 1)])
    def test_every_variant_trains_and_stays_above_the_baseline(self, variant, window):
        fitted = fit(healthy(), *reviews("imbalance"), variant=variant, window=window)
        assert all(each.verdict in FLAGGED for each in judge(fitted, fault="bearing heat", rows=50))


def test_a_baseline_predicts_without_the_heavy_libraries(tmp_path):
    fit(healthy()).save(tmp_path / "model")
    code = (
        "import sys, pathlib, numpy; from ml_core import model; from ml_core.tables import table;"
        "rows = table.Table(numpy.arange(50) * table.US, ('Flow',), numpy.ones((50, 1)));"
        "assert list(model.load(pathlib.Path(sys.argv[1])).predict('pump', rows));"
        "assert not {'torch', 'scipy', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "model"], check=True)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_model_trained_on_cuda_scores_the_same_on_the_cpu(tmp_path):
    fitted = fit(healthy(), *reviews("imbalance"), device="auto")
    assert fitted.detector.namers[0].networks[0].usual.is_cuda
    fitted.save(tmp_path / "model")
    on_cpu = model.load(tmp_path / "model", "cpu")
    here, there = (judge(each, fault="imbalance") for each in (fitted, on_cpu))
    assert named(here, "imbalance") > 0.9
    assert [each.score for each in here] == pytest.approx([each.score for each in there], abs=1e-4)
