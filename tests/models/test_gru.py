"""The unpadded bidirectional GRU and LSTM against torch's own."""

import numpy as np
import pytest
import torch
from torch.func import functional_call

from semattn.models.gru import BiGRU, BiLSTM, Chains, packed
from semattn.models.layers import mixed_precision

CPU = torch.device("cpu")


def reference(gru, texts):
    m, weights = gru.U.shape[2], {}
    for d, suffix in enumerate(["_l0", "_l0_reverse"]):
        weights["weight_ih" + suffix] = gru.W.weight.chunk(2)[d]
        weights["bias_ih" + suffix] = gru.W.bias.chunk(2)[d]
        weights["weight_hh" + suffix] = gru.U[d].roll(-m, dims=0)
        weights["bias_hh" + suffix] = torch.cat([gru.b_n.new_zeros(2 * m), gru.b_n[d]])
    plain = torch.nn.GRU(gru.table.shape[1], m, bidirectional=True, dtype=gru.U.dtype)
    return torch.cat([functional_call(plain, weights, gru.table[ids])[0] for ids in texts])


def both(gru, texts, share=True, mixed=False):
    """The states and every gradient: ours, and torch's."""
    batch = Chains(texts, share).batch(np.arange(len(texts)), CPU)
    with mixed_precision(mixed):
        fast = gru(gru.embed(batch), batch)
    slow = reference(gru, texts)
    probe, leaves = torch.randn_like(slow), list(gru.parameters())
    return [[s, *torch.autograd.grad((s * probe).sum(), leaves)] for s in (fast, slow)]


def random_texts(seed, count, longest):
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    return [random.integers(6, size=n).tolist() for n in random.integers(1, longest + 1, count)]


@pytest.mark.parametrize("share", [True, False])
@pytest.mark.parametrize(
    ("seed", "count", "longest"), [(0, 3, 1), (1, 1, 5), (2, 20, 9), (3, 4, 60)]
)
def test_states_and_gradients_match_torch(seed, count, longest, share):
    texts = random_texts(seed, count, longest)
    torch.testing.assert_close(*both(BiGRU(torch.randn(6, 4), 3).double(), texts, share))


def test_bfloat16_products_stay_near_float32():
    texts = random_texts(0, 30, 6)
    low, exact = both(BiGRU(torch.randn(6, 50), 200), texts, mixed=True)
    for a, b in zip(low, exact, strict=True):
        assert (a - b).norm() < 0.02 * b.norm()
    assert (low[0] - exact[0]).abs().max() > 1e-5, "bfloat16 was never used"


@pytest.mark.parametrize("kind", [BiGRU, BiLSTM])
@pytest.mark.parametrize(("seed", "count", "longest"), [(0, 3, 1), (1, 1, 5), (2, 20, 9)])
def test_the_path_that_cuda_takes_gives_the_same_states_and_gradients(kind, seed, count, longest):
    batch = Chains(random_texts(seed, count, longest)).batch(np.arange(count), CPU)
    encoder = kind(torch.randn(6, 4), 3).double()
    torchs = encoder.lstm if kind is BiLSTM else encoder.through_torch
    ours, theirs = encoder(encoder.embed(batch), batch), packed(torchs, encoder.embed(batch), batch)
    probe, leaves = torch.randn_like(ours), list(encoder.parameters())
    found = [[s, *torch.autograd.grad((s * probe).sum(), leaves)] for s in (ours, theirs)]
    torch.testing.assert_close(*found)
