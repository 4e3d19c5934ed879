"""La's model against the numbers that the author's own code gave for a tiny one.

The fixture holds that model's weights, under our names, with four trees and three pairs. The
author's `model.py` (commit e787df3 of the fork `Chunlinx/Semantic-Attention-Network`) gave its
outputs, on a current PyTorch, with a tensor's truth test and two softmax axes changed for that. The
author's two biases for each gate are summed into our one.
"""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

from semattn.models.config import La
from semattn.models.forest import Forest
from semattn.models.network import la_network
from semattn.text.parsing import postorder
from semattn.training.losses import kld

THEIRS = json.loads((Path(__file__).parents[1] / "fixtures" / "la_code_outputs.json").read_text())
PAIRS, TEXTS = THEIRS["pairs"], THEIRS["texts"]


def ours(**changes):
    """The network, its predictions for the pairs, and its attention on the texts."""
    sizes = dict(THEIRS["sizes"])
    inputs = sizes.pop("inputs")
    network = la_network(La.as_released(**sizes, **changes), inputs).eval()
    weights = {name: torch.tensor(value) for name, value in THEIRS["weights"].items()}
    assert weights.keys() == dict(network.named_parameters()).keys()
    network.load_state_dict(weights, strict=False)
    words, heads = ([text[part] for text in TEXTS] for part in ("words", "heads"))
    forest = Forest(words, heads, np.array(THEIRS["vectors"], np.float32))
    vectors, A = network(forest.batch(np.arange(len(TEXTS)), torch.device("cpu")))
    left, right = (vectors[[pair[side] for pair in PAIRS]] for side in ("left", "right"))
    return network, network.head(left, right, None), A


def agrees(found, expected):
    return np.allclose(found.detach(), expected, rtol=0, atol=2e-6)


def test_the_log_probabilities_agree():
    assert agrees(ours()[1].log_p, [pair["log_p"] for pair in PAIRS])


def test_the_attention_agrees_in_postorder():
    A = ours()[2]
    for pair in PAIRS:
        order = postorder(TEXTS[pair["left"]]["heads"])
        assert agrees(A[pair["left"]][:, order], pair["left_attention"])


def test_the_loss_and_every_gradient_agree():
    network, prediction, _ = ours()
    # The author sums over the pairs and averages over the five classes.
    loss = kld(prediction, torch.tensor([pair["gold"] for pair in PAIRS]), 1) * len(PAIRS) / 5
    loss.backward()
    assert agrees(loss, THEIRS["loss"])
    for name, weight in network.named_parameters():
        assert agrees(weight.grad, THEIRS["gradients"][name]), name


@pytest.mark.parametrize("change", [{"difference": "signed"}, {"squash_relu": True}])
def test_the_papers_text_gives_other_numbers(change):
    assert not agrees(ours(**change)[1].log_p, [pair["log_p"] for pair in PAIRS])
