"""The public methods, mostly on the shipped model."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import semattn
from semattn import SemattnError
from semattn.extensions.study.shipping import TRANSFORMERS
from semattn.inference import model_of
from semattn.inference.storage import SHIPPED
from semattn.study import recorded_runs
from semattn.study.lab import Lab
from semattn.study.store import COMMITTED
from semattn.text import corpora
from semattn.text.parsing import parse
from semattn.training.building import assemble
from semattn.training.loop import pearson

LONG = "The old man who lives next door walks his very large dog in the park, " * 5


@pytest.fixture(params=["tree", "tai", "zhuang", "transformer"])
def model(request, tree, small):
    return tree if request.param == "tree" else recorded_runs.start(small[request.param], "cpu")[0]


@pytest.mark.corpus
def test_the_shipped_model_scores_as_published(tree):
    lefts, rights, gold, _ = zip(*corpora.sick("test"), strict=True)
    assert pearson(tree.similarity(lefts, rights), gold) >= 0.865


@pytest.mark.corpus
@pytest.mark.parametrize("name", TRANSFORMERS)
def test_a_shipped_transformer_gives_its_recorded_scores(name, minilm):
    model = semattn.load(name, "cpu")
    config = replace(TRANSFORMERS[name], seed=model.config.seed)
    assert model.config == config
    recorded = recorded_runs.predictions(Lab(COMMITTED), [config], "test")[0, :100]
    lefts, rights, *_ = zip(*corpora.stsb("test")[:100], strict=True)
    as_trained = 5 * model.ceiling * model.similarity(lefts, rights)
    np.testing.assert_allclose(as_trained, recorded.clip(0, 5), atol=2e-3)


@pytest.mark.slow
def test_the_multilingual_model_needs_no_translation(minilm):
    others = ["Un hombre toca la guitarra", "رجل يعزف على الجيتار", "Una mujer corta cebollas"]
    scores = semattn.load("multilingual", "cpu").similarity(["A man plays the guitar"] * 3, others)
    assert min(scores[:2]) > 0.8 and scores[2] < 0.2


def test_shipped_models_are_small():
    assert max(path.stat().st_size for f in SHIPPED.values() for path in f.iterdir()) < 10**7


def test_similarity_follows_meaning(tree):
    rights = ["A man plays the guitar", "A woman is playing a flute", "A dog is eating meat"]
    scores = tree.similarity(["A man is playing a guitar"] * 3, rights)
    assert scores[0] > 0.8 > scores[1] > scores[2] + 0.1


def test_a_text_does_not_depend_on_its_batch(model):
    texts = [LONG, "Dogs run", "A dog runs"]
    np.testing.assert_allclose(model.encode(texts)[1], model.encode("Dogs run")[0], atol=1e-5)
    alone = [weight for _, weight in model.weights("Dogs run")]
    np.testing.assert_allclose(model.attend(texts)[1].weights, alone, atol=1e-6)


@pytest.mark.parametrize(
    "text", [LONG, "Zzxqy blorfs the 🐕", "Hi", "?", "Two\nlines  here. And 狗"]
)
def test_any_text_is_read_whole(model, text):
    words, weights = zip(*model.weights(text), strict=True)
    assert "".join(words) == "".join(text.split())
    assert sum(weights) == pytest.approx(1, abs=1e-5)
    left, right = torch.from_numpy(model.encode([text, "A dog"])).split(1)
    unclipped = model.to_unit(model.network.score(left, right).numpy(force=True), clip=False)
    assert model.similarity(text, "A dog") == pytest.approx(unclipped.clip(0, 1), abs=1e-5)
    assert np.isfinite(unclipped).all() and not torch.equal(left, right)


def test_every_sentence_counts_and_so_does_the_end_of_a_long_text(model):
    texts = ["The man sings. The dog runs.", "The man sings. The cat runs."]
    texts += ["The woman sings. The dog runs.", f"{LONG} and a dog", f"{LONG} and a cat"]
    assert len({vector.tobytes() for vector in model.encode(texts)}) == 5


def test_each_tree_weight_belongs_to_its_word(tree):
    """A leaf's state depends on its word alone, so its attention score can be worked out alone."""
    text, network = "The brown dog chased a small cat quickly", tree.network
    (parsed,), (seen,) = parse([text]), tree.attend([text])
    leaves = [i for i in range(8) if i not in parsed.heads]
    with torch.no_grad():
        x = torch.from_numpy(tree.reader.vectors.lookup([text.split()[i] for i in leaves]))
        i, o, u = network.encoder.W_iou(x).chunk(3, dim=1)
        h = o.sigmoid() * (i.sigmoid() * u.tanh()).tanh()
        expected = network.attention.W2(network.attention.W1(h).tanh()).T.softmax(dim=1)
    found = seen.hops[:, leaves]
    assert len(leaves) == 5
    np.testing.assert_allclose(found / found.sum(1, keepdims=True), expected, rtol=1e-3)


def test_each_gru_weight_belongs_to_its_word(small):
    """With no recurrence a state depends on its word alone, so weights move with their words."""
    model = recorded_runs.start(small["zhuang"], "cpu")[0]
    with torch.no_grad():
        model.network.encoder.U.zero_()
        model.network.encoder.W.bias.view(2, 3, -1)[:, 1] = -50  # The update gate keeps nothing.
    weights = dict(model.weights("the dog eats cat"))
    assert len(set(weights.values())) == 4
    assert dict(model.weights("cat the eats dog")) == pytest.approx(weights)


def test_rows_in_postorder_change_no_score_and_no_weight(tree):
    config = replace(tree.config, rows="postorder")
    other = model_of(config, assemble(config, tree.parts.vocabulary))
    other.network.load_state_dict(tree.network.state_dict())
    assert other.similarity(LONG, "A dog") == pytest.approx(tree.similarity(LONG, "A dog"), 1e-4)
    np.testing.assert_allclose(other.attend([LONG])[0].hops, tree.attend([LONG])[0].hops, atol=1e-6)


def test_no_texts_give_no_rows(tree):
    assert tree.similarity([], []).shape == (0,)
    assert tree.encode([]).shape == (0, 1000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.similarity(["a", "b"], ["c"]), "2 left texts"),
        (lambda m: m.encode(["a", " "]), "Text 2 is blank"),
        (lambda m: m.encode([float("nan")]), "not a string"),
        (lambda m: m.summarize("a dog", k=0), "k must be"),
        (lambda m: semattn.load("tre"), "shipped model: .*tree"),
        (lambda m: semattn.load("tree", "gpu"), "auto, cpu, cuda, mps"),
    ],
)
def test_bad_input_gets_a_message(tree, call, message):
    with pytest.raises(SemattnError, match=message):
        call(tree)
