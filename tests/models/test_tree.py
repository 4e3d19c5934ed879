"""The batched Tree-LSTM against a naive recursion."""

import numpy as np
import pytest
import torch

from semattn.models.forest import Forest
from semattn.models.layers import mixed_precision
from semattn.models.tree import TreeLSTM
from semattn.text.parsing import depths, postorder

CPU = torch.device("cpu")


def recurse(lstm, vectors, heads, word, states):
    """Equations 2 to 8 of Tai et al., one node at a time."""
    below = [recurse(lstm, vectors, heads, k, states) for k, up in enumerate(heads) if up == word]
    x, zero = vectors[word], vectors.new_zeros(lstm.U_f.in_features)
    i, o, u = (lstm.W_iou(x) + lstm.U_iou(sum((h for h, _ in below), zero))).chunk(3)
    kept = sum((torch.sigmoid(lstm.W_f(x) + lstm.U_f(h)) * c for h, c in below), zero)
    c = i.sigmoid() * u.tanh() + kept
    states[word] = o.sigmoid() * c.tanh(), c
    return states[word]


def naive(lstm, table, words, heads):
    rows = []
    for tree_words, tree_heads in zip(words, heads, strict=True):
        states = {}
        for root in (word for word, head in enumerate(tree_heads) if head < 0):
            recurse(lstm, table[tree_words], tree_heads, root, states)
        rows += [states[word][int(lstm.cells)] for word in range(len(tree_words))]
    return torch.stack(rows)


def random_trees(random, count, longest):
    """Four words, so that subtrees repeat. Some texts have several roots."""
    words, heads = [], []
    for size in random.integers(1, longest + 1, count):
        order, tree = random.permutation(size), [-1] * size
        for placed in range(1, size):
            if random.random() > 0.1:
                tree[order[placed]] = int(order[random.integers(placed)])
        words.append(random.integers(4, size=size).tolist())
        heads.append(tree)
    return words, heads


def gradients(states, probe, leaves):
    return torch.autograd.grad((states * probe).sum(), leaves, materialize_grads=True)


@pytest.mark.parametrize("cells", [False, True])
@pytest.mark.parametrize(("seed", "longest"), [(0, 1), (1, 2), (2, 6), (3, 12), (4, 55)])
def test_states_and_gradients_match_the_recursion(seed, longest, cells):
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    words, heads = random_trees(random, 9, longest)
    table = torch.randn(4, 5, dtype=torch.float64, requires_grad=True)
    lstm = TreeLSTM(5, 3, cells).double()
    rows = random.integers(9, size=7)  # Out of order, and with repeats.
    batch = Forest(words, heads, np.arange(4)).batch(rows, CPU)

    fast = lstm(table[batch.vectors], batch)
    slow = naive(lstm, table, [words[r] for r in rows], [heads[r] for r in rows])

    probe, leaves = torch.randn_like(slow), [table, *lstm.parameters()]
    torch.testing.assert_close(fast, slow)
    torch.testing.assert_close(gradients(fast, probe, leaves), gradients(slow, probe, leaves))


def test_bfloat16_products_stay_near_float32():
    torch.manual_seed(0)
    words, heads = random_trees(np.random.default_rng(0), 6, 10)
    lstm, table = TreeLSTM(300, 350), torch.randn(4, 300, requires_grad=True)
    batch = Forest(words, heads, np.arange(4)).batch(np.arange(6), CPU)
    with mixed_precision(True):
        low = lstm(table[batch.vectors], batch)
    exact = naive(lstm, table, words, heads)

    probe, leaves = torch.randn_like(exact), [table, *lstm.parameters()]
    ours, theirs = [low, *gradients(low, probe, leaves)], [exact, *gradients(exact, probe, leaves)]
    for a, b in zip(ours, theirs, strict=True):
        assert (a - b).norm() < 0.02 * b.norm()
    assert (low - exact).abs().max() > 1e-5, "bfloat16 was never used"


def test_equal_subtrees_are_computed_once():
    # "a dog runs" and "a dog sleeps" share "a" and "a dog".
    forest = Forest([[0, 1, 2], [0, 1, 3]], [[1, 2, -1]] * 2, np.eye(4))
    assert forest.batch(np.arange(2), CPU).level_nodes == [1, 1, 2]


def test_postorder_and_depths_of_two_sentences():
    heads = [1, 2, -1, 2, -1, 4]
    assert postorder(heads) == [0, 1, 3, 2, 5, 4]
    assert depths(heads) == [2, 1, 0, 1, 0, 1]


def test_a_chain_deeper_than_the_recursion_limit():
    assert depths(list(range(-1, 2999)))[-1] == 2999
