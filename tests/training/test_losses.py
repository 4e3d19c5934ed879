from math import log

import numpy as np
import pytest
import scipy.stats
import torch

from semattn import bootstrap
from semattn.models.heads import Prediction
from semattn.study import published
from semattn.training import loop, losses


def predicted(p):
    p = torch.as_tensor(p)
    return Prediction(p @ torch.arange(6.0), p.log())


EVEN, HIGH = [1 / 6] * 6, [0.1, 0.1, 0.1, 0.1, 0.2, 0.4]  # Their means are 2.5 and 3.4.


@pytest.mark.parametrize(
    ("gold", "lowest", "target"),
    [
        (3.25, 1, [0, 0, 0.75, 0.25, 0]),
        (0.0, 0, [1, 0, 0, 0, 0, 0]),
        (5.0, 0, [0, 0, 0, 0, 0, 1]),
        (0.5, 0, [0.5, 0.5, 0, 0, 0, 0]),
    ],
)
def test_soft_targets(gold, lowest, target):
    assert losses.soft_targets(torch.tensor([gold]), lowest, len(target)).tolist() == [target]


def test_cosent_sums_over_the_pairs_that_people_ordered():
    scores, gold = torch.tensor([1.0, 1.25, 0.5], requires_grad=True), torch.tensor([3.0, 1.0, 1.0])
    loss = losses.cosent(Prediction(scores), gold, 0)
    assert loss.item() == pytest.approx(log(1 + np.exp(1) + np.exp(-2)))
    tied = losses.cosent(Prediction(scores), torch.ones(3), 0)
    assert tied.item() == 0 and not torch.autograd.grad(tied, scores)[0].any()


def test_a_soft_target_is_a_distribution_whose_mean_is_the_score():
    gold = 5 * torch.rand(200, generator=torch.Generator().manual_seed(0))
    targets = losses.soft_targets(gold, 0, 6)
    torch.testing.assert_close(targets.sum(1), torch.ones(200))
    torch.testing.assert_close(targets @ torch.arange(6.0), gold)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nll", (log(6) - log(0.4)) / 2),
        ("mse", (2.5**2 + 1.1**2) / 2),
        ("kld", (log(6) + 0.5 * log(0.5 / 0.2) + 0.5 * log(0.5 / 0.4)) / 2),
        ("kld_slip", (-1 / 6 + log(0.5) - 0.5 * 0.2 - 0.5 * 0.4) / 2),
        ("pcc", -1),
    ],
)
def test_each_loss_by_hand(name, expected):
    loss = losses.LOSSES[name](predicted([EVEN, HIGH]), torch.tensor([0, 4.5]), 0)
    assert float(loss) == pytest.approx(expected, abs=1e-5)


def test_the_pearson_loss_ignores_shift_and_scale():
    x, y = torch.tensor([1.0, 2, 3]), torch.tensor([1.0, 3, 2])
    for scores in (x, 7 * x - 4):
        assert float(losses.pcc(Prediction(scores), y, 0)) == pytest.approx(-0.5)


@pytest.mark.parametrize("name", losses.LOSSES)
@pytest.mark.parametrize("gold", [[3.0, 3.0, 3.0], [3.0]])
def test_a_batch_with_no_variance_has_finite_gradients_and_no_correlation(name, gold):
    logits = torch.linspace(-1, 1, 6 * len(gold)).view(-1, 6).square().requires_grad_()
    prediction = predicted(logits.softmax(1))
    losses.LOSSES[name](prediction, torch.tensor(gold), 0).backward()
    assert logits.grad.isfinite().all()
    assert np.isnan(loop.pearson(prediction.score.detach(), gold))


@pytest.mark.parametrize("group", "AB")
def test_table_1_follows_once_the_misprint_is_mended(group):
    p, gold = torch.tensor(published.TABLE1_DISTRIBUTIONS[group]), torch.tensor([3.0, 4, 5])
    assert (p.sum().item() == pytest.approx(3)) == (group == "B")
    found = predicted(p.clamp(min=0.05))
    signs = {"MSE": 1, "KLD": 3, "PCC": -1}  # The paper sums its KLD.
    measures = {n: s * float(losses.LOSSES[n.lower()](found, gold, 0)) for n, s in signs.items()}
    assert measures == pytest.approx(published.TABLE1[group], abs=0.006)
    assert found.score.tolist() == pytest.approx(published.TABLE1_EXPECTED[group])


def test_metrics_match_scipy_with_ties():
    x, y = np.random.default_rng(0).integers(5, size=(2, 60))
    found = loop.agreement(x, y)
    assert found["pearson"] == pytest.approx(scipy.stats.pearsonr(x, y).statistic)
    assert found["spearman"] == pytest.approx(scipy.stats.spearmanr(x, y).statistic)


def test_the_bootstrap_matches_resampling_one_draw_at_a_time():
    random = np.random.default_rng(0)
    gold = random.normal(size=40)
    scores = gold + random.normal(size=(2, 40))
    draws = np.random.RandomState(0).randint(40, size=(bootstrap.DRAWS, 40))[:20]
    slow = [[np.corrcoef(run[d], gold[d])[0, 1] for run in scores] for d in [slice(None), *draws]]
    np.testing.assert_allclose(bootstrap.pearson_draws(scores, gold)[:21], slow)


def test_an_interval_of_a_mean_is_as_wide_as_theory_says():
    values = np.random.default_rng(0).normal(size=400)
    _, low, high = bootstrap.interval(bootstrap.mean_draws(values))
    assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


def test_kld_as_printed_counts_the_rows_from_1():
    """For 2.25 the targets are 0.75 on row 2 and 0.25 on row 3. For 0.5, half of it is on row 0,
    which the sum leaves out."""
    p = torch.tensor([[0.1, 0.5, 0.2, 0.1, 0.05, 0.05]])
    expected = {
        2.25: 0.75 * np.log(0.75 / 0.5) + 0.25 * np.log(0.25 / 0.2),
        0.5: 0.5 * np.log(5),
        0: 0,
    }
    for gold, loss in expected.items():
        found = losses.kld_printed(Prediction(None, p.log()), torch.tensor([float(gold)]), 0)
        assert found.item() == pytest.approx(loss, abs=1e-6)
