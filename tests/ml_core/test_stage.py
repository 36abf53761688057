import numpy as np
import pytest
import torch
from scipy.special import expit, logit

from ml_core import shapley
from ml_core.costs import Costs
from ml_core.decision import decide, scores
from ml_core.results import Verdict
from ml_core.stage import Stage, Variant, class_weights, unweighted
from ml_core.stage_loss import loss

OUTPUTS = ("normal", "leak")
PRIOR, DOUBT = np.array([1.0, 0.0]), np.array([1.0, 2.0])


def as_it_is(*outputs):
    return Stage(outputs, np.tile(PRIOR, (len(outputs), 1)), np.empty(0))


def one_to_ten():
    leak = np.arange(110) < 10
    return np.column_stack([~leak, leak])


def test_a_class_weighs_its_imbalance_times_its_cost():
    weights = class_weights(OUTPUTS, one_to_ten(), Costs(by_fault={"leak": 3}))
    assert weights == pytest.approx([1, 30])


def test_unweighting_recovers_the_true_odds():
    targets = one_to_ten()
    boost = class_weights(OUTPUTS, targets, Costs(5))
    logits = torch.zeros(2, requires_grad=True)
    optimiser = torch.optim.Adam([logits], 0.1)
    for _step in range(300):
        optimiser.zero_grad()
        loss(logits.expand(110, 2), torch.tensor(targets).float(), torch.tensor(boost)).backward()
        optimiser.step()
    found = unweighted(logits.detach().numpy(), boost)
    assert expit(found) == pytest.approx(targets.mean(axis=0), abs=0.005)


def test_the_background_loss_asks_only_for_equal_outputs():
    def of(logits, variant):
        return loss(torch.tensor([logits]), torch.zeros(1, 2), torch.ones(2), variant).item()

    assert of([3.0, 3.0], Variant.BACKGROUND_LOSS) < of([-3.0, -5.0], Variant.BACKGROUND_LOSS)
    assert of([3.0, 3.0], Variant.PUBLISHED) > of([-3.0, -5.0], Variant.PUBLISHED)


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    true = random.normal(0, 2, 5000)
    leak = random.random(5000) < expit(true)
    inputs = np.column_stack([-3 * true, 3 * true + 2])[:, :, None]
    stage = Stage.fit(OUTPUTS, inputs, np.column_stack([~leak, leak]), PRIOR, DOUBT)
    assert np.abs(expit(stage.log_odds(inputs)["leak"]) - expit(true)).max() < 0.03
    assert np.median(stage.healthy_odds) == pytest.approx(np.median(true[~leak]), abs=0.1)


def test_with_nothing_held_out_the_prior_stands():
    stage = Stage.fit(OUTPUTS, np.empty((0, 2, 1)), np.empty((0, 2), bool), PRIOR, DOUBT)
    assert stage.weights == pytest.approx(np.array([PRIOR, PRIOR]))


def test_little_trust_draws_the_odds_towards_even():
    nothing, inputs = (np.empty((0, 2, 1)), np.empty((0, 2), bool)), np.full((1, 2, 1), -4.0)
    stage = Stage.fit(OUTPUTS, *nothing, PRIOR, DOUBT, trust=np.array([1, 0.5]))
    assert stage.log_odds(inputs) == {"normal": [-4], "leak": [-2]}


def test_doc_cuts_three_mirrored_spreads_below_one_and_never_below_a_half():
    outputs = np.array([[0.97, 0.6], [0.96, 0.7]])
    stage = Stage.cut(OUTPUTS, logit(outputs), np.ones((2, 2), bool), Variant.DOC)
    spread = np.std([0.97, 0.96, 1.03, 1.04])
    assert expit(-stage.weights[:, 1]) == pytest.approx([1 - 3 * spread, 0.5])


def test_evt_rejects_the_lowest_twentieth():
    logits = np.random.default_rng(0).normal(8, 1, (4000, 1))
    stage = Stage.cut(("normal",), logits, np.ones((4000, 1), bool), Variant.EVT)
    assert np.mean(logits < -stage.weights[0, 1]) == pytest.approx(0.05, abs=0.01)


def test_what_no_familiar_class_claims_is_unknown():
    inputs = np.array([[5.0, -5], [-5, 5], [-5, -5], [-5, 5]])[:, :, None]
    familiar = np.array([[True, True]] * 3 + [[True, False]])
    evidence = as_it_is(*OUTPUTS).evidence(np.zeros(4), inputs, familiar)
    verdicts = [each.verdict for each in decide(evidence, Costs(1), [(0, 1)] * 4)]
    assert verdicts == [Verdict.NORMAL, Verdict.FAULT, Verdict.UNKNOWN, Verdict.UNKNOWN]


def test_a_disturbance_raises_no_score():
    evidence = as_it_is("normal", "disturbance").evidence(np.zeros(1), np.array([[[-9], [9]]]))
    assert scores(evidence, Costs()) < 0.2


@pytest.mark.parametrize("faults", [("leak",), ("leak", "rub")])
@pytest.mark.parametrize("shape", [(1, 1), (3, 2)])
def test_each_fault_gets_the_cells_that_make_its_own_odds(faults, shape):
    def game(cells):
        return {"leak": 4.0 * cells[:, 0, 0] - 1, "rub": 2.0 * cells[:, -1, -1] - 3}

    found = shapley.attribute_faults(game, faults, shape, 100, seed=0)
    assert tuple(found) == faults
    assert (found["leak"].base, found["leak"].output) == (-1, 3)
    assert found["leak"].values[0, 0] == pytest.approx(4) == np.abs(found["leak"].values).sum()
    assert all(
        each.values.sum() == pytest.approx(each.output - each.base) for each in found.values()
    )
