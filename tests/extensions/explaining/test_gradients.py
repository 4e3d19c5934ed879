"""LRP and knockout, each against a slow and obvious way to the same numbers."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import CrossEncoder

import semattn
from semattn.extensions.explaining import gradients
from semattn.extensions.explaining.methods import METHODS
from semattn.extensions.explaining.scorer import RIGHT
from tests.conftest import WORDS
from tests.extensions.encoders.test_library import encoder, reranker, their_score
from tests.extensions.explaining.test_explain import made_up

QUERY, DOCUMENT = "a man eats", "the dog runs , a cat sleeps not"


def architecture(kind, bert_folder, folder):
    """A tiny model with random weights, and biases of 0."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert_folder)
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 2}
    sizes |= {"hidden_dim" if kind == "distilbert" else "intermediate_size": 32}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), initializer_range=0.15, **sizes
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", sorted(gradients.ARCHITECTURES))
def test_with_no_biases_the_relevance_of_a_texts_tokens_sums_to_the_score(
    bert_folder, tmp_path, kind
):
    """The rules make the model linear in its embeddings. A layer with no rule would break that."""
    theirs = encoder(architecture(kind, bert_folder, tmp_path))
    (trace,) = semattn.load(theirs).traces(QUERY, DOCUMENT)
    expected = their_score(theirs, QUERY, DOCUMENT)
    assert trace.score.item() == pytest.approx(expected, abs=1e-5)
    for each in trace.inputs:
        (gradient,) = trace.gradients([each.states[0]], lrp=True)
        assert (each.states[0] * gradient).sum().item() == pytest.approx(expected, abs=1e-4)
        assert len(each.attention) == 2


@pytest.mark.parametrize("attention", ["eager", "sdpa"])
def test_the_true_gradient_of_a_trace_is_the_models_own(bert_folder, attention):
    theirs = reranker(bert_folder, model_kwargs={"attn_implementation": attention}).eval()
    seen = []
    hook = theirs[0].model.bert.embeddings.register_forward_hook(lambda *call: seen.append(call[2]))
    logit = theirs(theirs.preprocess([(QUERY, DOCUMENT)]))["scores"].sum()
    hook.remove()
    expected = (seen[0] * torch.autograd.grad(logit, seen[0])[0])[0].sum(dim=1).detach()
    why = semattn.load(theirs).explain(QUERY, DOCUMENT, "gradient × input")
    np.testing.assert_allclose(why.left.contributions, expected[1:4], atol=1e-6)
    np.testing.assert_allclose(why.right.contributions, expected[5:-1], atol=1e-6)


def hidden(theirs, features, place, share):
    """The output when other tokens attend to one token a `share` of the way to not at all."""
    transformer = theirs[0].auto_model

    def attention(module, q, k, v, mask, scaling, **_):
        a = (q @ k.mT * scaling).softmax(dim=-1)
        without = a.clone()
        without[..., place] = 0
        without /= without.sum(dim=-1, keepdim=True)
        without[..., place, :] = a[..., place, :]
        return (a.lerp(without, share) @ v).transpose(1, 2), None

    transformers.AttentionInterface.register("hiding", attention)
    transformer.set_attn_implementation("hiding")
    return theirs(dict(features))


@pytest.mark.parametrize("kind", ["cosine", "dot", "cls", "reranker"])
def test_knockout_is_the_slope_towards_hiding_a_word(bert_folder, kind):
    if kind == "reranker":
        theirs = reranker(bert_folder, activation_fn=torch.nn.Identity())
    else:
        theirs = encoder(bert_folder, "dot", "cls") if kind == "cls" else encoder(bert_folder, kind)
    found = semattn.load(theirs).explain(QUERY, DOCUMENT, "knockout").right.effects
    is_reranker = isinstance(theirs, CrossEncoder)
    query = None if is_reranker else torch.tensor(theirs.encode(QUERY)).double()
    features = theirs.eval().double().preprocess([(QUERY, DOCUMENT) if is_reranker else DOCUMENT])

    @torch.no_grad()
    def score(place, share):
        output = hidden(theirs, features, place, share)
        if is_reranker:
            return output["scores"].item()
        H, vector = output["token_embeddings"][0], output["sentence_embedding"][0]
        if kind != "cls":
            vector = vector.lerp((H.sum(dim=0) - H[place]) / (len(H) - 1), share)
        return theirs.similarity(query, vector).item()

    places = np.arange(8) + (5 if is_reranker else 1)
    slopes = [(score(place, -0.02) - score(place, 0.02)) / 0.04 for place in places]
    np.testing.assert_allclose(found, slopes, atol=0.02 * np.abs(slopes).max())


def test_a_rerankers_effects_are_in_the_units_of_its_score(bert_folder):
    plain, squashed = (
        semattn.load(reranker(bert_folder, activation_fn=f)).explain(QUERY, DOCUMENT, "knockout")
        for f in (torch.nn.Identity(), torch.nn.Sigmoid())
    )
    expected = squashed.score - 1 / (1 + np.exp(plain.right.effects - plain.score))
    np.testing.assert_allclose(squashed.right.effects, expected, atol=1e-6)


@pytest.mark.parametrize("pooling", ["attention", "mean", "length"])
def test_a_model_of_ours_is_traced_over_all_its_windows(fit, small, pooling):
    model = fit(replace(small["transformer"], pooling=pooling, epochs=1))[0]
    for text in " ".join(made_up(8, 0)), " ".join(made_up(30, 0)):
        why, exact = model.explain(QUERY, text), model.explain(QUERY, text, "deletion")
        assert (why.method, why.left.method, why.right.method) == ("lrp", "deletion", "knockout")
        assert why.score == pytest.approx(model.similarity(QUERY, text)[0], abs=1e-5)
        assert why.right.contributions.all() and why.right.read.all()
        np.testing.assert_allclose(why.table.match, exact.table.match, atol=1e-4)
        total = model.explain(QUERY, text, "uncentred lrp").right.contributions.sum()
        assert total == pytest.approx(why.cosine, abs=0.1), "the special tokens have the rest"


def test_centring_leaves_out_the_score_along_an_empty_texts_vector(bert_folder):
    """LRP is linear in the query's vector, so that part is the explanation for an empty query."""
    model = semattn.load(encoder(bert_folder))
    weight = their_score(model.library, QUERY, "")
    centred, whole, empty = (
        METHODS[name].attribute(model.perturbed([DOCUMENT], [query], side=RIGHT))[0]
        for name, query in [("lrp", QUERY), ("uncentred lrp", QUERY), ("uncentred lrp", "\u200b")]
    )
    np.testing.assert_allclose(centred, whole - weight * empty, atol=1e-5)
    assert np.abs(centred - whole).max() > 0.01


def test_a_sentences_contribution_is_the_sum_of_its_words(bert_folder):
    model, text = semattn.load(bert_folder, "cpu"), "The dog runs. A cat sleeps."
    words, sentences = (model.explain(QUERY, text, "lrp", by) for by in ("word", "sentence"))
    expected = words.right.contributions.reshape(2, 4).sum(axis=1)
    np.testing.assert_allclose(sentences.right.contributions, expected, atol=1e-6)


@pytest.mark.parametrize("make", [encoder, reranker])
def test_captums_methods_sum_to_the_rise_from_their_baselines(bert_folder, make):
    theirs = make(bert_folder)
    theirs.activation_fn = torch.nn.Identity()
    pairs = semattn.load(theirs).perturbed([" ".join(WORDS[:6])], [QUERY], side=RIGHT)
    whole = their_score(theirs, QUERY, pairs.lefts[0])
    for name, baseline in {"KernelSHAP": ".", "integrated gradients": "[PAD] " * 6}.items():
        expected = whole - their_score(theirs, QUERY, baseline)
        assert METHODS[name].attribute(pairs)[0].sum() == pytest.approx(expected, abs=1e-3), name
