"""The one rule that judges a claim, at its edges."""

import json
from dataclasses import replace
from math import inf, nan

import numpy as np
import pytest

from semattn import SemattnError
from semattn.estimates import Estimate
from semattn.study.ledger import Claim
from semattn.study.recorded_runs import run


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.02, 1e-9, 0.04), "holds"),
        ((0.02, 0, 0.04), "inconclusive"),
        ((-0.02, -0.04, 1e-9), "inconclusive"),
        ((-0.02, -0.04, 0), "fails"),
        ((0, 0, 0), "fails"),
    ],
)
def test_direction(interval, verdict):
    assert Claim("", Estimate(*interval, 3)).verdict() == verdict


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((-0.002, -0.004, -0.001), "holds"),
        ((-0.003, -0.007, 0.001), "inconclusive"),
        ((-0.008, -0.01, -0.005), "fails"),
    ],
)
def test_a_claim_of_no_harm_allows_a_small_loss(interval, verdict):
    assert Claim("", Estimate(*interval, 3), bound=-0.005).verdict() == verdict


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.81, 0.80, 0.82), "matches"),  # On the interval's end, and as wide as may be.
        ((0.79, 0.78, 0.80), "matches"),
        ((0.805, 0.804, 0.806), "higher than published"),  # Near, but surely different.
        ((0.80, 0.789, 0.81), "inconclusive"),  # Inside, but too loosely known.
        ((0.8101, 0.8001, 0.82), "higher than published"),
        ((0.95, 0.94, 0.96), "higher than published"),
        ((0.7899, 0.78, 0.7999), "lower than published"),
        ((0.81, 0.81, 0.81), "matches"),  # An exact value has the margin for its interval.
        ((0.7899, 0.7899, 0.7899), "lower than published"),
    ],
)
def test_size(interval, verdict):
    claim = Claim("", Estimate(*interval, 3), published=0.8, margin=0.01, positive=False)
    assert claim.verdict() == verdict


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.003, 0.001, 0.005), "lower than published"),
        ((-0.02, -0.03, -0.01), "fails"),
        ((0.008, 0.002, 0.014), "matches"),
        ((0.004, -0.002, 0.01), "inconclusive"),  # It could be the published gain, or none.
        ((0.02, 0.001, 0.04), "holds"),
    ],
)
def test_a_claimed_difference_of_a_given_size_gets_one_verdict(interval, verdict):
    assert Claim("", Estimate(*interval, 3), published=0.008, margin=0.01).verdict() == verdict


@pytest.mark.parametrize(
    ("ours", "limited", "reason"),
    [
        (Estimate(nan, nan, nan, 5), False, "undefined"),
        (Estimate(1, 0.5, nan, 5), False, "undefined"),
        (Estimate(1, 0.5, inf, 5), False, "undefined"),
        (Estimate(1, 0.5, 2, 2), False, "too few seeds"),
        (Estimate.over_seeds([1]), False, "too few seeds"),
        (Estimate(1, 0.5, 2, 5), True, "a trial on part of the data"),
    ],
)
def test_no_verdict(ours, limited, reason):
    assert Claim("", ours).verdict(limited) == f"no verdict: {reason}"


def test_only_the_papers_unstated_choices_can_leave_a_sign_undetermined():
    above, below, few = Estimate(2, 1, 3, 3), Estimate(-2, -3, -1, 3), Estimate(-2, -3, -1, 1)
    others = {"at epoch 15": above, "when scaled": below, "at another rate": few}
    unstated, ours = (
        Claim("", above, digits=0, **{k: others}) for k in ("choices", "alternatives")
    )
    assert (unstated.verdict(), ours.verdict()) == ("not determined by the paper", "holds")
    assert unstated.sensitivity() == ours.sensitivity() == "when scaled: −2 (fails)"
    assert (
        Claim("", above, choices={"wide": Estimate(0, -1, 1, 3), "few": few}).verdict() == "holds"
    )


@pytest.mark.parametrize("options", [{"published": 1}, {"margin": 1}, {"positive": False}])
def test_a_size_needs_a_declared_margin(options):
    with pytest.raises(SemattnError, match="published value and a margin"):
        Claim("", Estimate.exact(1), **options)


def test_seeds_give_students_interval_and_are_paired_in_a_difference():
    first, second = Estimate.over_seeds([1, 2, 3]), Estimate.over_seeds([0.5, 1.5, 2.5])
    assert (first.value, first.high) == (2, pytest.approx(2 + 4.303 / 3**0.5, abs=1e-3))
    assert ((first - second).low, (second - first).high, (-first).value) == (0.5, -0.5, -2)


def test_a_difference_of_scores_is_a_paired_bootstrap(lab, small):
    scores = lab.scores({"one": small["tai"], "the same": small["tai"]}, 3, "test")
    runs = lab.train({"one": small["tai"]}, 3).query("split == 'test'").pearson
    np.testing.assert_allclose(scores["one"].runs, runs, atol=0.01)
    gap = scores["one"] - scores["the same"]
    assert scores["one"].low < runs.mean() < scores["one"].high and gap.low == gap.high == 0


def test_a_subset_is_scored_on_its_own_pairs(lab, small):
    def about_dogs(pairs, train):
        return ["dog" in pair.left + pair.right for pair in pairs]

    whole, part = (lab.scores({"": small["tai"]}, where=keep).item() for keep in (None, about_dogs))
    assert 2 < part.pairs < whole.pairs == 20 and part.value != whole.value


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ((0.68, 0.67, 0.69), "not determined by the paper"),
        ((0.60, 0.59, 0.61), "not determined by the paper"),
        ((0.75, 0.74, 0.76), "higher than published"),
    ],
)
def test_a_published_value_within_reach_of_an_unstated_choice_is_not_ruled_out(other, verdict):
    given = {"published": 0.68, "margin": 0.02, "positive": False, "searched": "20 to 50 units"}
    ours, others = Estimate(0.81, 0.80, 0.82, 3), {"20 units": Estimate(*other, 3)}
    assert (claim := Claim("", ours, choices=others, **given)).verdict() == verdict
    assert claim.sensitivity().endswith("searched: 20 to 50 units")
    assert Claim("", ours, alternatives=others, **given).verdict() == "higher than published"


def test_a_collapsed_run_is_flagged_and_can_be_left_out(lab, small):
    grid = {"": small["tai"]}
    whole = lab.scores(grid, 3).item()
    path = lab.folder / f"{run.key({'config': replace(small['tai'], seed=1)})}.json"
    record = json.loads(path.read_text())
    record["result"]["predictions"]["dev"] = [3.001, 3.0] * 10
    path.write_text(json.dumps(record))
    assert lab.train(grid, 3).query("split == 'dev'").collapsed.tolist() == [False, True, False]
    assert lab.scores(grid, 3, skip_collapsed=True).item().runs == whole.runs[::2]


def test_predictions_are_the_pairs_behind_the_scores(lab, small):
    grid = {"Tree": small["tai"], "GRU": small["zhuang"]}
    found = lab.predictions(grid, 2, "test")
    assert list(found) == ["name", "seed", "left", "right", "gold", "prediction"]
    runs = found.groupby(["name", "seed"], sort=False)
    errors = [((run.prediction - run.gold) ** 2).mean() for _, run in runs]
    np.testing.assert_allclose(errors, lab.train(grid, 2).query("split == 'test'").mse, atol=2e-3)
    first = found.query("name == 'Tree' and seed == 0")
    scores = 5 * lab.model(small["tai"]).similarity(first.left, first.right)
    np.testing.assert_allclose(first.prediction, scores, atol=1e-3)
    with pytest.raises(SemattnError, match="no tset scores"):
        lab.predictions(grid, 2, "tset")
