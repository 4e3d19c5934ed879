"""The word scorers, and the measures of where attention falls."""

import numpy as np
import pytest
import torch

from semattn.inference import attribution
from semattn.study import recorded_runs
from semattn.study.experiments import attention_facts, erasure
from semattn.text.parsing import parse
from semattn.text.summaries import Attended

LEFTS, RIGHTS = ["the dog eats the cat", "a man sings a song ."], ["a cat sleeps", "the man sings"]


@pytest.fixture(params=["tree", "zhuang"])
def perturbed(request, tree, small):
    model = tree if request.param == "tree" else recorded_runs.start(small["zhuang"], "cpu")[0]
    return attribution.PerturbedPairs(model, LEFTS, RIGHTS)


def moved(perturbed, row, text):
    before, after = perturbed.model.similarity([LEFTS[row], text], [RIGHTS[row]] * 2)
    return pytest.approx(abs(after - before), abs=1e-5)


def test_leave_one_out_matches_deleting_each_word(perturbed):
    for row, found in enumerate(attribution.leave_one_out(perturbed)):
        words = LEFTS[row].split()
        for i, value in enumerate(found):
            assert value == moved(perturbed, row, " ".join(words[:i] + words[i + 1 :]))


def test_deleting_and_keeping_take_the_top_three(perturbed):
    found = erasure.movements(perturbed, [np.array([0, 5, 4, 1, 3]), np.arange(6)])
    assert found["deleted"][0] == moved(perturbed, 0, "the the")
    assert found["kept"][0] == moved(perturbed, 0, "dog eats cat")


def test_a_gradient_matches_finite_differences(perturbed, monkeypatch):
    """Nudge the input of "cat" alone, along each axis in turn."""
    network, expected = perturbed.model.network, attribution.gradient(perturbed)[0][4]
    texts = perturbed.model.reader.read(LEFTS[:1], share=False).texts
    batch = texts.batch(np.array([0]), network.device)
    inputs = network.double().encoder.embed(batch).detach().double()

    def score(axis, step):
        nudged = inputs.clone()
        nudged[4, axis] += step
        return network.score(
            network(batch, nudged)[0], torch.tensor(perturbed.rights[:1]).double()
        ).item()

    try:
        slopes = [(score(axis, 1e-6) - score(0, 0)) / 1e-6 for axis in range(inputs.shape[1])]
    finally:
        network.float()
    assert np.linalg.norm(slopes) == pytest.approx(expected, rel=0.01)


def test_the_scorers_that_never_look_at_the_model(tree):
    perturbed = attribution.PerturbedPairs(tree, LEFTS[1:], RIGHTS[1:])
    assert attribution.last_words(perturbed)[0].argmax() == 4
    assert attribution.nearest_the_root(perturbed)[0].argmax() == 2
    assert attribution.idf(perturbed, ["a song .", "a dog sings ."])[0].argmax() == 1


def test_weight_on_the_root_looks_like_weight_on_the_last_word_in_postorder():
    (tree,) = parse(["The dog chased a small cat"])
    seen = Attended("The dog chased a small cat", tree.words, np.eye(6)[[2]])
    found = attention_facts.profile([seen], [tree])
    assert (found["root"], found["last word"], found["last in postorder"]) == (1, 0, 1)
    assert found["position"][2] == found["postorder"][5] == found["depth"][0] == 6
    assert attention_facts.in_postorder([seen])[0].weights.argmax() == 5


def test_agreement_and_hops_by_hand():
    a = Attended("", [None] * 5, np.array([[5, 4, 3, 0, 0]]))
    b = Attended("", [None] * 5, np.array([[0, 4, 3, 5, 0]]))
    assert list(attention_facts.agreement([a], [b]).values()) == pytest.approx([0, 2 / 3, 3 / 5])
    apart = attention_facts.hop_measures([Attended("", [], np.eye(2))])
    assert apart == {"penalty": 0, "cosine": 0, "distinct": 2}
