"""The one rule that judges a claim, at its edges."""

from math import inf, nan

import numpy as np
import pandas as pd
import pytest

from semattn import SemattnError
from semattn.estimates import Estimate
from semattn.study.ledger import Claim, tally


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.02, 1e-9, 0.04), "holds"),
        ((0.02, 0, 0.04), "unclear"),
        ((-0.02, -0.04, 1e-9), "unclear"),
        ((-0.02, -0.04, 0), "fails"),
        ((0, 0, 0), "fails"),
    ],
)
def test_direction(interval, verdict):
    assert Claim("", Estimate(*interval, 3)).verdict() == verdict


@pytest.mark.parametrize(
    ("interval", "verdict"),
    [
        ((0.81, 0.80, 0.82), "matches"),  # On the margin, and on twice the margin.
        ((0.79, 0.78, 0.80), "matches"),
        ((0.805, 0.804, 0.806), "matches"),  # Surely different, but by less than the margin.
        ((0.80, 0.779, 0.81), "unclear"),  # Near, but too loosely known.
        ((0.8101, 0.8001, 0.82), "exceeds"),
        ((0.8101, 0.80, 0.82), "unclear"),
        ((0.95, 0.94, 0.96), "exceeds"),
        ((0.7899, 0.78, 0.7999), "falls short"),
        ((0.7899, 0.78, 0.80), "unclear"),
    ],
)
def test_size(interval, verdict):
    claim = Claim("", Estimate(*interval, 3), published=0.8, margin=0.01, positive=False)
    assert claim.verdict() == verdict


def test_direction_and_size_are_judged_apart():
    def verdict(*interval):
        return Claim("", Estimate(*interval, 3), published=0.13, margin=0.01).verdict()

    assert verdict(0.02, 0.01, 0.03) == "direction holds; size falls short"
    assert verdict(0.0, -0.01, 0.01) == "direction unclear; size falls short"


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


def test_a_verdict_names_the_open_choices_that_would_change_it():
    above, below, few = Estimate(2, 1, 3, 3), Estimate(-2, -3, -1, 3), Estimate(-2, -3, -1, 1)
    choices = {"the epoch": above, "feature scaling": below, "the rate": few}
    assert Claim("", above, choices=choices).verdict() == "holds; hinges on feature scaling"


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
        return ["dog" in pair.left for pair in pairs]

    whole, part = (lab.scores({"": small["tai"]}, where=keep).item() for keep in (None, about_dogs))
    assert 2 < part.pairs < whole.pairs == 20 and part.value != whole.value


def test_the_tally_keeps_unclear_apart_from_no_verdict_and_leaves_out_our_own():
    verdicts = ["holds", "unclear", "unclear", "no verdict: undefined", "fails"]
    said = tally(pd.DataFrame({"paper": ["La"] * 4 + [""], "verdict": verdicts}))
    assert "We test 4 claims" in said and "1 hold and 0 fail" in said
    assert "2 are unclear in every respect, and 1 get no verdict" in said
