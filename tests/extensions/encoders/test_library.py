"""Models that we did not train: the score and the vectors are those of sentence-transformers."""

import itertools
import json
import pickle
import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules

import semattn
from semattn import SemattnError
from semattn.extensions.encoders import pretrained
from semattn.extensions.inference.borrowing import borrowed
from semattn.models.config import MINILM
from semattn.text.vectors import unit
from tests.conftest import WORDS
from tests.extensions.encoders.test_encoders import TEXTS, library, recipe, saved_by_the_library

LONG = " ".join(WORDS * 60)
#: Past the length limit, in capitals, with emoji, and with spaces at the ends.
PAIRS = [
    ("the dog runs", LONG),
    (LONG, "a cat sleeps"),
    ("THE DOG RUNS NOT", "A MAN SINGS, THE CAT EATS"),
    ("dog👍 runs", "  the cat👎\nsleeps "),
]
PROMPTS = {"query": "a cat, ", "document": "not "}


def encoder(folder, similarity="cosine", mode="mean", **options):
    first = modules.Transformer(str(folder), max_seq_length=40)
    layers = [first, modules.Pooling(16, mode)]
    return SentenceTransformer(modules=layers, similarity_fn_name=similarity, **options)


def reranker(folder, **options):
    torch.manual_seed(0)
    return CrossEncoder(str(folder), device="cpu", max_length=40, **{"num_labels": 1} | options)


def their_score(theirs, query, document):
    if isinstance(theirs, CrossEncoder):
        return float(theirs.predict((query, document)))
    return theirs.similarity(theirs.encode_query(query), theirs.encode_document(document)).item()


def assert_same_scores(ours, theirs, pairs=PAIRS):
    expected = [their_score(theirs, *pair) for pair in pairs]
    assert ours.similarity(*zip(*pairs, strict=True)) == pytest.approx(expected, abs=1e-4)
    assert [ours.explain(*pair).score for pair in pairs] == pytest.approx(expected, abs=1e-4)
    assert [ours.compare(*pair).score for pair in pairs] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("kind", ["cosine", "dot", "euclidean", "reranker"])
def test_the_score_is_the_librarys_for_an_object_and_its_folder(bert_folder, tmp_path, kind):
    if kind == "reranker":
        theirs = reranker(bert_folder, prompts=PROMPTS, default_prompt_name="query")
    else:
        theirs = encoder(bert_folder, kind, prompts=PROMPTS, device="cpu")
    theirs.save(str(tmp_path), create_model_card=False)
    for given in theirs, tmp_path:
        assert_same_scores(semattn.load(given, "cpu"), theirs)


@pytest.mark.slow
def test_a_reranker_on_the_hub_prefers_the_true_answer(minilm):
    name, query = "cross-encoder/ms-marco-MiniLM-L6-v2", "How do I get a refund?"
    answer = "Send the item back, and we will return your money."
    ours = semattn.load(name, "cpu")
    assert ours.contrast(query, answer, "How do I get a haircut?").margin > 0
    assert_same_scores(ours, CrossEncoder(name, device="cpu"), [(query, answer), *PAIRS])


@pytest.mark.slow
@pytest.mark.parametrize("name", [MINILM, "intfloat/e5-small-v2"])
def test_an_encoder_on_the_hub_has_the_librarys_score(minilm, name):
    prompts = {"query": "query: ", "document": "passage: "}
    ours = semattn.load(name, "cpu", query_prompt="query: ", document_prompt="passage: ")
    assert_same_scores(ours, library(name, prompts=prompts), [PAIRS[0], *PAIRS[2:]])


@pytest.mark.parametrize("make", [encoder, reranker])
def test_an_object_is_left_as_it_was_found(bert_folder, make):
    theirs = make(bert_folder).train()
    theirs[0].auto_model.base_model.embeddings.eval()

    def state():
        weights = [(w.requires_grad, w.grad, w.device, w.sum().item()) for w in theirs.parameters()]
        parts = [(type(m), m.training, len(m._forward_hooks)) for m in theirs.modules()]
        return weights, parts, dict(theirs.prompts), theirs[0].config._attn_implementation

    before, model = state(), semattn.load(theirs)
    first, again = (model.explain("the dog", LONG, "lrp") for _ in range(2))
    assert first.to_dict() == again.to_dict(), "dropout is off"
    assert state() == before and model.library is theirs
    with pytest.raises(SemattnError, match="stays there"):
        semattn.load(theirs, "cuda")


def test_each_side_has_its_prompt_and_a_saved_model_keeps_them(bert_folder, tmp_path):
    encoder(bert_folder).save(folder := str(tmp_path / "plain"), create_model_card=False)
    theirs = library(folder, prompts=PROMPTS)
    ours = semattn.load(folder, "cpu", query_prompt="a cat, ", document_prompt="not ")
    ours.save(tmp_path / "saved")
    ours.export(tmp_path / "export")
    for model in ours, semattn.load(tmp_path / "saved"), semattn.load(tmp_path / "export"):
        assert_same_scores(model, theirs, PAIRS[2:])
        for name in "encode", "encode_query", "encode_document":
            expected = getattr(theirs, name)(TEXTS)
            np.testing.assert_allclose(getattr(model, name)(TEXTS), expected, atol=1e-5)
    assert not np.allclose(ours.encode_query(TEXTS), ours.encode_document(TEXTS), atol=1e-3)


@pytest.mark.parametrize("prompt", ["query", "passage"])
def test_a_prompts_name_that_the_model_lacks_is_refused(bert_folder, prompt):
    with pytest.raises(SemattnError, match=f'no prompt named .* "{prompt}: "'):
        semattn.load(bert_folder, prompt=prompt)


@pytest.mark.parametrize("make", [encoder, reranker])
def test_words_past_the_limit_are_unread_and_have_no_effect(bert_folder, make):
    model = semattn.load(make(bert_folder))
    count = 38 if make is encoder else 35  # Of 40 tokens, less the special ones and the query's.
    for method in None, "deletion":
        why = model.explain("the dog", LONG, method)
        table = why.table.query("side == 'right'")
        assert table.read.tolist() == [True] * count + [False] * (660 - count)
        assert not table[~table.read][["contribution", "effect"]].to_numpy().any()
        assert table[table.read].contribution.all()
    assert f"unread: {660 - count} of 660 words" in why.as_text()
    assert 'title="unread"' in why.as_html()


@pytest.mark.parametrize("make", [encoder, reranker])
def test_any_text_gets_finite_values_and_keeps_its_characters(bert_folder, make):
    model, random = semattn.load(make(bert_folder)), np.random.default_rng(0)
    pieces = [*WORDS, ".", "\n", "\n\n", "1.", "👍", "\u200b", "İ", "狗", "n't", "[SEP]"]
    texts = [
        "\u200b",
        "\u200b \u200b",
        "dog",
        *(" ".join(random.choice(pieces, n)) for n in (9, 70)),
    ]
    for left, right, by in itertools.product(texts, texts, ["word", "sentence"]):
        table = model.explain(left, right, by=by).table
        assert np.isfinite(table[["contribution", "effect"]].to_numpy()).all()
        assert "".join("".join(table.text).split()) == "".join((left + right).split())


@pytest.mark.parametrize("name", ["folder", "trained"])
def test_inference_mode_changes_nothing(bert_folder, fit, small, tmp_path, name):
    if name == "trained":
        fit(small["transformer"])[0].save(tmp_path / "model")

    def numbers():
        model = semattn.load(bert_folder if name == "folder" else tmp_path / "model", "cpu")
        why = model.explain(TEXTS[0], " ".join(WORDS * 4))
        assert why.method == "lrp"
        weights = [weight for _, weight in model.weights(TEXTS[0])]
        return [*model.similarity(TEXTS, TEXTS[::-1]), *why.table.contribution, *weights]

    with torch.inference_mode():
        inside = numbers()
    assert inside == pytest.approx(numbers(), abs=1e-6) and inside[0]


def test_an_object_made_in_inference_mode_is_explained_by_deletion(bert_folder):
    with torch.inference_mode():
        theirs = encoder(bert_folder)
    assert semattn.load(theirs).explain("a dog", LONG).method == "deletion"


def with_a_slow_tokenizer(bert_folder, folder):
    import transformers

    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    transformers.T5Model(transformers.T5Config(vocab_size=400, **sizes)).save_pretrained(folder)
    transformers.ByT5Tokenizer(model_max_length=60).save_pretrained(folder)
    return folder


def bart(bert_folder, folder):
    import transformers

    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    sizes = {f"{half}_{name}": n for half in ("encoder", "decoder") for name, n in sizes.items()}
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert_folder, model_max_length=40)
    config = transformers.BartConfig(vocab_size=len(tokenizer), d_model=16, **sizes)
    transformers.BartModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize("kind", ["T5", "static", "CNN", "chat", with_a_slow_tokenizer, bart])
def test_an_encoder_that_the_rules_do_not_cover_is_explained_by_deletion(
    bert_folder, tmp_path, kind
):
    torch.manual_seed(0)
    is_named = isinstance(kind, str)
    folder = (saved_by_the_library if is_named else kind)(*[kind] * is_named, bert_folder, tmp_path)
    ours, theirs, words = semattn.load(folder, "cpu"), library(folder), WORDS * 4
    why = ours.explain("a dog", " ".join(words))
    whole, rest = (their_score(theirs, "a dog", " ".join(w)) for w in (words, words[1:]))
    assert why.method == "deletion" and why.score == pytest.approx(whole, abs=1e-4)
    assert why.right.effects[0] == pytest.approx(whole - rest, abs=1e-4)
    assert why.right.read.all() == (kind not in (with_a_slow_tokenizer, bart))
    json.dumps(why.to_dict(), allow_nan=False)
    with pytest.raises(SemattnError, match="Leave the method out"):
        ours.explain("a dog", "a cat", "lrp")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda folder: semattn.load(reranker(folder), prompt="a "), "takes no other"),
        (lambda folder: semattn.load(reranker(folder, num_labels=3)), "3 class scores"),
        (lambda folder: semattn.load(encoder(folder)).save("unused"), "came as an object"),
        (lambda folder: semattn.load(torch.nn.Linear(1, 1)), "and not Linear"),
        (lambda folder: semattn.load(encoder(folder, "dot")).fit_explainer(TEXTS), "cosine"),
        (lambda folder: semattn.load(folder, int8=True), "int8"),
    ],
)
def test_a_request_that_the_model_cannot_honour_is_refused(bert_folder, call, message):
    with pytest.raises(SemattnError, match=message):
        call(bert_folder)


def test_a_plain_classifier_is_a_reranker(bert_folder, tmp_path):
    """As the rerankers on the hub are: with no file of sentence-transformers."""
    theirs = reranker(bert_folder)
    theirs[0].auto_model.save_pretrained(tmp_path)
    theirs.tokenizer.save_pretrained(tmp_path)
    assert_same_scores(semattn.load(tmp_path, "cpu"), theirs, PAIRS[2:])


@pytest.mark.parametrize(
    ("modes", "options"),
    [
        (["cls_token"], {"dense": True}),
        (["max_tokens", "mean_tokens"], {}),
        (["mean_tokens"], {"include_prompt": False}),
        (["mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken"], {}),
    ],
)
def test_a_folders_own_pooling_and_prompts_are_used(bert_folder, tmp_path, modes, options):
    theirs = library(folder := recipe(bert_folder, tmp_path / "old", modes, **options))
    np.testing.assert_allclose(semattn.load(folder).encode(TEXTS), theirs.encode(TEXTS), atol=1e-5)
    ours = semattn.load(folder, prompt="passage")
    expected = theirs.encode(TEXTS, prompt_name="passage")
    np.testing.assert_allclose(ours.encode(TEXTS), expected, atol=1e-5)
    assert [word for word, _ in ours.weights(TEXTS[0])] == TEXTS[0].split()
    cosine = unit(expected[0]) @ unit(expected[3])
    assert ours.compare(TEXTS[0], TEXTS[3]).alignment.sum() == pytest.approx(cosine, abs=1e-4)
    ours.export(tmp_path / "export")
    np.testing.assert_allclose(library(tmp_path / "export").encode(TEXTS), expected, atol=1e-5)


@pytest.mark.parametrize(
    "kind", ["residual", "layer norm", "truncated", "last token", "T5", "static"]
)
def test_each_kind_of_encoder_gives_the_librarys_vectors(bert_folder, tmp_path, kind):
    folder = saved_by_the_library(kind, bert_folder, tmp_path)
    ours, expected = semattn.load(folder, "cpu"), library(folder).encode(TEXTS)
    assert expected.shape[1] == {"truncated": 6, "static": 8}.get(kind, 16)
    np.testing.assert_allclose(ours.encode(TEXTS), expected, atol=1e-5)
    assert sum(weight for _, weight in ours.weights(TEXTS[2])) == pytest.approx(1)
    cosine = unit(expected[0]) @ unit(expected[3])
    assert ours.compare(TEXTS[0], TEXTS[3]).alignment.sum() == pytest.approx(cosine, abs=1e-4)
    assert ours.explain(TEXTS[0], " ".join(WORDS * 3)).score == pytest.approx(
        ours.similarity(TEXTS[0], " ".join(WORDS * 3))[0], abs=1e-4
    )


def test_a_checkpoint_with_a_prefix_and_no_pooler_is_complete(bert_folder, tmp_path):
    folder = shutil.copytree(bert_folder, tmp_path / "bert")
    weights = load_file(folder / "model.safetensors")
    weights = {f"bert.{name}": w for name, w in weights.items() if "pooler" not in name}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    np.testing.assert_array_equal(*(semattn.load(f).encode(TEXTS) for f in (folder, bert_folder)))


def test_a_reranker_has_no_vectors_to_explore_by(bert_folder, tmp_path):
    reranker(bert_folder).save(str(tmp_path / "model"), create_model_card=False)
    assert not hasattr(semattn.load(tmp_path / "model"), "encode")
    with pytest.raises(SemattnError, match="is a reranker"):
        semattn.explore(["a dog", "a cat"], model=tmp_path / "model")


def test_asking_whether_a_shipped_model_can_be_traced_builds_no_second_copy(minilm):
    assert (model := semattn.load("minilm", "cpu")).can_trace and "parts" not in vars(model)


def test_an_explanation_leaves_no_hook_on_the_users_model(bert_folder):
    ours = semattn.load(theirs := encoder(bert_folder))
    first, again = (ours.explain("a dog runs", "the cat sleeps").right.matches for _ in range(2))
    np.testing.assert_array_equal(first, again)
    assert not any(module._forward_hooks for module in theirs.modules())
    pickle.dumps(theirs)


def test_a_thread_that_finishes_leaves_dropout_off_for_the_others(bert_folder):
    theirs = encoder(bert_folder).train()
    first, second = borrowed(theirs), borrowed(theirs)
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert not any(module.training for module in theirs.modules())
    second.__exit__(None, None, None)
    assert all(module.training for module in theirs.modules())


@pytest.mark.parametrize("make", [encoder, reranker])
@pytest.mark.parametrize("how", ["bfloat16 weights", "autocast"])
def test_a_model_in_bfloat16_is_explained_as_in_float32(bert_folder, make, how):
    def values(model):
        found = model.explain("the dog runs", " ".join((WORDS * 3)[:34]))
        assert found.method == "lrp"
        arrays = [found.right.contributions, found.right.effects]
        if make is encoder:
            assert model.compare("the dog runs", "a cat sleeps").alignment.shape == (3, 3)
            assert np.isfinite(semattn.audit(model, TEXTS).select_dtypes("number")).any(axis=None)
            arrays.append([weight for _, weight in model.weights("the man sings a song")])
        return arrays

    exact, theirs = values(semattn.load(make(bert_folder))), make(bert_folder)
    with torch.autocast("cpu", torch.bfloat16, enabled=how == "autocast"):
        rounded = values(semattn.load(theirs if how == "autocast" else theirs.bfloat16()))
    for one, other in zip(exact, rounded, strict=True):
        np.testing.assert_allclose(other, one, atol=0.2 * np.abs(one).max())


@pytest.mark.parametrize("make", [encoder, reranker])
@pytest.mark.parametrize("second", ["a cat sleeps", " ".join((WORDS * 3)[:34])])
def test_a_contrasts_contributions_add_up_to_its_margin(bert_folder, make, second):
    found = semattn.load(make(bert_folder)).contrast("the dog runs", "a man eats not", second)
    sums = found.table.groupby("side").contribution.sum()
    assert found.margin and sums["first"] - sums["second"] == pytest.approx(found.margin, 1e-3)


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_file_that_is_cut_short_is_named(bert_folder, tmp_path, file):
    """The hub's cache holds links, and deleting a link would leave the damaged file."""
    folder, blob = shutil.copytree(bert_folder, tmp_path / "model"), tmp_path / "blob"
    blob.write_bytes((folder / file).read_bytes()[:-20])
    (folder / file).unlink()
    (folder / file).symlink_to(blob)
    for open_model in semattn.load, pretrained.load:
        with pytest.raises(SemattnError, match=f"{file} is damaged.* delete {blob} "):
            open_model(str(folder))
