"""Attention and the heads, against the papers' equations."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from semattn.models.attention import Attention, penalty, pool
from semattn.models.batch import Batch, layout
from semattn.models.config import La
from semattn.models.heads import LaHead, Squash
from semattn.models.layers import Dropout
from semattn.study import recorded_runs

SMALL = La(memory=4, sentence_size=5, hops=3, hidden=6, second_hidden=6)


@pytest.mark.parametrize("hops", [1, 3])
def test_padded_attention_matches_one_text_at_a_time(hops):
    torch.manual_seed(0)
    lengths, attention = [3, 1, 5], Attention(4, 2, hops)
    batch, H = Batch(*layout(np.array(lengths), torch.device("cpu"))), torch.randn(9, 4)
    A = attention(H, batch)
    for row, states in enumerate(H.split(lengths)):
        own = (attention.W2.weight @ (attention.W1.weight @ states.T).tanh()).softmax(dim=1)
        torch.testing.assert_close(A[row, :, : len(states)], own)
        torch.testing.assert_close(pool(A, H, batch)[row], own @ states)
        assert not A[row, :, len(states) :].any()


def test_the_penalty_by_hand():
    A = torch.tensor([[[1.0, 0], [0, 1]], [[1, 0], [1, 0]], [[0.5, 0.5], [0.5, 0.5]]])
    assert penalty(A).tolist() == [0, 2, 1]


@pytest.mark.parametrize("matrices", ["shared", "separate"])
@pytest.mark.parametrize("relu", [False, True])
def test_the_batched_dot_and_the_squash(matrices, relu):
    torch.manual_seed(0)
    squash = Squash(replace(SMALL, hop_matrices=matrices, squash_relu=relu), hops=3)
    M, W = torch.randn(2, 3, 4), squash.W_f.expand(3, 4, 5)
    k = sum(squash.w_s[hop] * (M[:, hop] @ W[hop]).relu() for hop in range(3)) + squash.b_s
    torch.testing.assert_close(squash(M), k.relu() if relu else k)


@pytest.mark.parametrize("difference", ["absolute", "signed"])
def test_only_the_absolute_difference_is_symmetric(difference):
    torch.manual_seed(0)
    head, (a, b) = LaHead(replace(SMALL, difference=difference)).eval(), torch.randn(2, 7, 5)
    assert torch.equal(head(a, b, None).score, head(b, a, None).score) == head.symmetric
    assert head.symmetric == (difference == "absolute")


@pytest.mark.parametrize("p", [0.07, 0.5, 0.8])
def test_dropout_drops_its_share_and_keeps_the_mean(p):
    torch.manual_seed(0)
    kept = Dropout(p)(torch.ones(200_001))
    assert float((kept == 0).float().mean()) == pytest.approx(p, abs=0.005)
    assert float(kept.mean()) == pytest.approx(1, abs=0.02)
    assert Dropout(p).eval()(torch.ones(9)).sum() == 9


def after_a_few_steps(config):
    model, trainer = recorded_runs.start(config, "cpu")
    trainer.run_epoch()
    return model.similarity(["the dog runs", "a man sings"], ["a cat runs", "the man eats"])


def test_each_point_in_which_the_text_differs_changes_the_scores(small):
    code, text = vars(La.as_released()), vars(La.as_written())
    points = {name for name in code if code[name] != text[name]} - {"epochs", "schedule"}
    config = replace(small["la"], hops=7)  # With fewer, no unit may fall below the ReLU's 0.
    base = after_a_few_steps(config)
    assert len(points) == 7 and (after_a_few_steps(config) == base).all()
    for name in points:
        assert (after_a_few_steps(replace(config, **{name: text[name]})) != base).all(), name


def test_the_control_differs_in_its_attention_alone(small):
    model, control = (
        recorded_runs.start(replace(small["la"], pooling=pooling), "cpu")[0]
        for pooling in ("attention", "uniform")
    )
    weights = {n: w for n, w in model.network.learned().items() if not n.startswith("attention")}
    torch.testing.assert_close(control.network.learned(), weights, rtol=0, atol=0)
    np.testing.assert_allclose(control.attend(["the dog runs"])[0].hops, np.full((2, 3), 1 / 3))


@pytest.mark.parametrize("start", ["independent", "copied"])
def test_each_side_has_a_tower_of_its_own(small, start):
    model, trainer = recorded_runs.start(replace(small["la"], towers=start), "cpu")
    assert np.array_equal(*np.split(model.encode("the dog runs")[0], 2)) == (start == "copied")
    trainer.run_epoch()
    assert not np.array_equal(*np.split(model.encode("the dog runs")[0], 2))
