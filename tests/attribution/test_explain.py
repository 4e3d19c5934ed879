"""Explanations of a pair: each method against a slow, obvious one, and what a user is shown."""

import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import semattn
from semattn import SemattnError
from semattn.attribution import through_captum
from semattn.attribution.methods import METHODS, PerturbedPairs
from semattn.cli import main
from semattn.inference import Model, storage
from semattn.inference.folders import SHIPPED
from semattn.study.experiments import explanations
from semattn.text.vectors import unit
from semattn.text.words import replaced, split, split_sentences
from tests.conftest import WORDS
from tests.encoders.test_encoders import recipe

FIXTURES = Path(__file__).parents[1] / "fixtures"
LEFT, RIGHT = "the dog runs, a cat sleeps.", "a man eats not"
PASSAGE = (
    "The museum opens at nine on weekdays. Tickets for children cost four euros. "
    "A bus from the station stops outside every ten minutes. The cafe on the roof serves lunch."
)


@pytest.fixture
def tiny(bert_folder):
    return semattn.load(bert_folder, "cpu")


def made_up(count, seed):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, random.integers(3, 9))) for _ in range(count)]


def cosine(model, left, right):
    u, v = unit(model.encode([left, right]))
    return u @ v


@pytest.mark.parametrize(
    ("text", "word", "rest"),
    [
        ("I don't know", "know", "I don't"),
        ("I don't know", "n't", "I do know"),
        ("a well-known dog", "-", "a well known dog"),
        ("One,  two, three", "two", "One,  , three"),
        ("The dog", "The", "dog"),
    ],
)
def test_a_word_is_cut_out_and_the_rest_stays_as_typed(text, word, rest):
    assert replaced(text, [next(w for w in split(text) if w.text == word)]) == rest
    assert replaced(text, []) == text


def test_sentences_do_not_end_at_an_abbreviation_or_an_initial():
    text = "Dr. Lee met J. Smith. It cost 3.5 euros! Why? 很好。再见。"
    words = split(text)
    firsts = [text[words[i].start] for i in split_sentences(text, words)]
    assert firsts == ["D", "I", "W", "很", "再"]


def test_deletion_is_the_fall_in_the_cosine_without_each_word(tiny):
    why = tiny.explain(LEFT, RIGHT)
    rests = ["man eats not", "a eats not", "a man not", "a man eats"]
    expected = [why.cosine - cosine(tiny, LEFT, rest) for rest in rests]
    assert why.method == "deletion" and why.cosine == pytest.approx(cosine(tiny, LEFT, RIGHT), 1e-5)
    assert why.score == pytest.approx(tiny.similarity(LEFT, RIGHT)[0], abs=1e-5)
    np.testing.assert_allclose(why.right.effects, expected, atol=1e-5)
    assert list(why.table) == ["side", "text", "start", "end", "effect", "match"]
    for row in why.table.itertuples():
        assert {"left": LEFT, "right": RIGHT}[row.side][row.start : row.end] == row.text


def test_a_sentences_effect_is_that_of_deleting_it(tiny):
    why = tiny.explain(RIGHT, "The dog runs. The cat sleeps.", by="sentence")
    expected = [why.cosine - cosine(tiny, RIGHT, t) for t in ("The cat sleeps.", "The dog runs.")]
    np.testing.assert_allclose(why.right.effects, expected, atol=1e-5)
    assert why.left.effects == pytest.approx([why.cosine])  # Nothing is left without it.


def test_states_and_matches_follow_their_definitions(tiny):
    why, (left, right) = tiny.explain(LEFT, RIGHT, "states"), tiny.word_states([LEFT, RIGHT])
    v = unit(tiny.encode(RIGHT))[0]
    for i, state in enumerate(left.layers[-1]):
        rest = np.delete(left.shares, i, axis=0).sum(axis=0)
        assert why.left.effects[i] == pytest.approx(why.cosine - unit(rest) @ v, abs=1e-5)
        best = max(unit(state) @ unit(other) for other in right.layers[-1])
        assert why.left.matches[i] == pytest.approx(best, abs=1e-5)


def test_lists_give_what_each_pair_gives_alone(tiny):
    texts = [*made_up(5, 0), "dog", " ".join(made_up(20, 1))]
    for together, text in zip(tiny.explain(RIGHT, texts), texts, strict=True):
        alone = tiny.explain(RIGHT, text)
        assert together.method == alone.method
        np.testing.assert_allclose(together.table.effect, alone.table.effect, atol=1e-5)
    assert together.method == "states" and tiny.explain([], []) == []


@pytest.mark.parametrize("mode", ["mean_tokens", "cls_token"])
def test_a_fitted_explainer_learns_and_is_saved_and_changes_no_vector(bert_folder, tmp_path, mode):
    model = semattn.load(recipe(bert_folder, tmp_path / "encoder", [mode]), "cpu")
    vectors, lefts, rights = model.encode(LEFT), made_up(40, 1), made_up(40, 2)

    def effects(own, method):
        return np.concatenate([why.left.effects for why in own.explain(lefts, rights, method)])

    exact = effects(model, "deletion")
    assert model.fit_explainer([*made_up(600, 0), "", None, "dog"], epochs=20) is model
    untrained = effects(model, "states") if mode == "mean_tokens" else 0
    assert np.abs(effects(model, "learned") - exact).mean() < 0.9 * np.abs(untrained - exact).mean()
    np.testing.assert_array_equal(model.encode(LEFT), vectors)
    model.save(tmp_path / "saved")
    opened = semattn.load(tmp_path / "saved", "cpu")
    np.testing.assert_allclose(effects(opened, "learned"), effects(model, "learned"), atol=1e-6)
    opened.explainer = {}
    opened.save(tmp_path / "saved")
    assert {path.name for path in (tmp_path / "saved").iterdir()} == storage.FILES


def test_an_explainer_of_format_1_gives_the_effects_that_it_gave(monkeypatch):
    monkeypatch.chdir(FIXTURES / "model-1")  # Its encoder is the folder `bert`.
    expected = json.loads((FIXTURES / "explainer-1/effects.json").read_text())
    why = semattn.load(FIXTURES / "explainer-1/model").explain(*expected["pair"], "learned")
    assert why.table.effect.tolist() == pytest.approx(expected["effects"], abs=1e-5)


def test_an_explainer_of_another_encoder_is_refused(minilm, tmp_path):
    folder = shutil.copytree(SHIPPED / "minilm", tmp_path / "model")
    shutil.copy(FIXTURES / "explainer-1/model" / storage.EXPLAINER, folder)
    with pytest.raises(SemattnError, match="fit_explainer"):
        semattn.load(folder).explain(LEFT, RIGHT, "learned")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.explain(" ", RIGHT), "Text 1 is blank"),
        (lambda model: model.explain(LEFT, RIGHT, "lime"), "deletion, learned, states"),
        (lambda model: model.explain(LEFT, RIGHT, by="clause"), "sentence, word"),
        (lambda model: model.explain(LEFT, RIGHT, "learned"), r"fit_explainer\(texts\)"),
        (lambda model: model.explain([LEFT], [LEFT, RIGHT]), "cannot pair"),
        (lambda model: model.fit_explainer([LEFT, "dog"]), "at least 100 texts"),
        (lambda model: model.fit_explainer(made_up(200, 0), epochs=0), "epochs"),
    ],
)
def test_a_request_that_cannot_be_honoured_says_what_to_do(tiny, call, message):
    with pytest.raises(SemattnError, match=message):
        call(tiny)


def test_states_need_a_mean_and_explanations_a_cosine(bert_folder, tmp_path, tree):
    model = semattn.load(recipe(bert_folder, tmp_path / "encoder", ["cls_token"]), "cpu")
    with pytest.raises(SemattnError, match='Use "deletion"'):
        model.explain(LEFT, RIGHT, "states")
    assert model.explain(" ".join(made_up(9, 0)), RIGHT).method == "deletion"
    with pytest.raises(SemattnError, match="Use compare"):
        tree.explain(LEFT, RIGHT)


def test_a_users_text_stays_text(tiny, tmp_path, bert_folder, capsys):
    text, page = "the <script>dog</script> & $a^$ \033[2J cat", tmp_path / "why.html"
    assert main(["explain", text, RIGHT, "--model", str(bert_folder), "--html", str(page)]) == 0
    assert "\033" not in capsys.readouterr().out
    tags, data, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), data.append
    parser.feed(page.read_text())
    assert "script" not in tags and "the <script>dog</script> & $a^$" in "".join(data)
    why = tiny.explain(text, RIGHT)
    assert {"text/html", "image/png"} <= why._repr_mimebundle_()[0].keys()
    assert RIGHT in re.sub(r"\033\[[\d;]*m", "", coloured := why.as_text(True))
    assert "48;2;" in coloured


@pytest.mark.parametrize("name", ["minilm", "faithful"])
def test_a_shipped_explainer_is_small_and_the_same_on_both_engines(minilm, name):
    assert (SHIPPED / name / storage.EXPLAINER).stat().st_size < 5e6
    quick = semattn.load(name, "cpu")
    slow = Model(quick.config, quick.parts)
    slow.explainer, pair = quick.explainer, ("When does it open?", " ".join([PASSAGE] * 4))
    ours, theirs = quick.explain(*pair), slow.explain(*pair)
    assert ours.method == "learned"
    columns = ["effect", "match"]
    np.testing.assert_allclose(ours.table[columns], theirs.table[columns], atol=1e-4)


@pytest.mark.parametrize("name", ["minilm", "faithful", "sentence-transformers/all-MiniLM-L6-v2"])
def test_marks_and_effects_depend_on_the_question(minilm, name):
    model = semattn.load(name, "cpu")
    questions = {1: "How much is a child's ticket?", 2: "How do I get there by bus?"}
    for sentence, question in questions.items():
        why = model.explain(question, PASSAGE, by="sentence")
        assert why.right.effects.argmax() == sentence and why.right.effects.min() < 0
        marked = model.compare(question, PASSAGE).right
        assert marked.words[marked.weights.argmax()].text in why.right.parts[sentence].text


def test_compare_encodes_each_text_once(tiny):
    read = []
    tiny.network.encoder.model.register_forward_hook(lambda _, __, out: read.append(len(out[0])))
    tiny.compare(LEFT, RIGHT)
    assert sum(read) == 2


def test_an_audit_takes_pairs_and_a_users_method(tiny):
    def exact(model, words, other):
        return np.abs(model.explain(" ".join(words), other).left.effects)

    pairs = list(zip(made_up(30, 0), made_up(30, 1), strict=True))
    table = semattn.audit(tiny, [*pairs, ("", "dog")], methods={"mine": exact})
    assert table.faithfulness["mine"] == pytest.approx(1, abs=0.02) and "states" in table.index
    with pytest.raises(SemattnError, match="a finite number for each word"):
        semattn.audit(tiny, pairs, methods={"mine": lambda model, words, other: [1.0]})
    with pytest.raises(SemattnError, match="built-in"):
        semattn.audit(tiny, pairs, methods={"IDF": exact})


def test_captums_methods_add_up_as_they_must(tiny, monkeypatch):
    """Two sum to the rise from their baselines, and the third to a slope as the inputs grow."""
    import torch

    pairs = PerturbedPairs(tiny, [LEFT], [RIGHT])
    batch = tiny.reader.read([LEFT]).texts.batch(np.array([0]), tiny.network.device)

    @torch.no_grad()
    def scaled(factor):
        vector = tiny.network(batch, factor * tiny.network.encoder.embed(batch))[0]
        return (unit(vector.numpy()) @ unit(pairs.rights).T).item()

    monkeypatch.setattr(through_captum, "STEPS", 200)
    sums = {
        "KernelSHAP": scaled(1) - cosine(tiny, ".", RIGHT),
        "integrated gradients": scaled(1) - scaled(0),
        "gradient × input": (scaled(1.01) - scaled(0.99)) / 0.02,
    }
    for name, expected in sums.items():
        assert METHODS[name].attribute(pairs)[0].sum() == pytest.approx(expected, abs=2e-3), name


def test_the_curves_delete_keep_and_replace_the_top_words(tiny):
    pairs = PerturbedPairs(tiny, [left := "the dog eats a cat"], [RIGHT], corpus=["sings"])
    found = explanations.falls(pairs, [np.array([-9, 5, 1, 0, 3])])
    altered = {
        "comprehensiveness": ["the eats a cat", "the eats a"],
        "sufficiency": ["dog", "dog cat"],
        "replacement": ["the sings eats a cat", "the sings eats a sings"],
    }
    for test, texts in altered.items():
        one, two = (cosine(tiny, left, RIGHT) - cosine(tiny, text, RIGHT) for text in texts)
        np.testing.assert_allclose(found[test], [[one, one, two, two]], atol=1e-5)


@pytest.mark.corpus
def test_no_explainer_learns_from_a_text_that_it_is_tested_on():
    from semattn.study.datasets import explanation_corpora, letters

    splits = "dev", "test"
    aligned = [pair for split in splits for pair in explanation_corpora.ists(split)]
    dev, test = ({each.passage for each in explanation_corpora.xquad(s)} for s in splits)
    assert len(dev) == len(test) == 120 and not dev & test
    held_out = {letters(text) for pair in aligned for text in pair[:2]} | {
        *map(letters, dev | test)
    }
    texts = explanation_corpora.unlabelled(14_400) + explanation_corpora.informal(9600)
    assert not held_out & {letters(text) for text in texts}
