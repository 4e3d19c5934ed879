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
from semattn.cli import main
from semattn.extensions.explaining import shading
from semattn.extensions.explaining.contrast import Contrast
from semattn.extensions.explaining.explanation import Explanation, Side
from semattn.inference import model_of, storage
from semattn.inference.storage import SHIPPED
from semattn.text.vectors import unit
from semattn.text.words import replaced, split, split_sentences
from tests.conftest import WORDS
from tests.extensions.encoders.test_encoders import recipe
from tests.extensions.encoders.test_library import reranker

FIXTURES = Path(__file__).parents[2] / "fixtures"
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


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_lists_number_goes_with_its_item_and_the_layout_stays(tiny, newline):
    lines = ["To send an item back:", "1. Open your orders.", "2. Choose Return."]
    lines += ["We pay the money into the account that you", "used, within five working days."]
    why = tiny.explain(RIGHT, newline.join(lines), by="sentence")
    assert [part.text for part in why.right.parts] == [*lines[:3], newline.join(lines[3:])]
    for shown in why.as_text(), why.as_text(colour=True), why.as_html():
        assert "\n".join(lines) in re.sub(r"\033\[[\d;]*m|<[^>]*>", "", shown)
    assert "white-space: pre-wrap" in why.as_html()


def test_a_blank_line_or_a_bullet_begins_a_sentence():
    text = "Returns\n\nYou need\n- a box\n- the label from\nDHL"
    words = split(text)
    assert [words[i].text for i in split_sentences(text, words)] == ["Returns", "You", "-", "-"]


def test_a_short_query_is_exact_against_a_long_passage(tiny):
    passage = " ".join(made_up(20, 0))
    why, exact = tiny.explain(RIGHT, passage), tiny.explain(RIGHT, passage, "deletion")
    assert (why.method, why.left.method, why.right.method) == ("lrp", "deletion", "knockout")
    np.testing.assert_allclose(why.left.effects, exact.left.effects, atol=1e-5)
    assert tiny.explain(passage, RIGHT).right.method == "deletion"


def test_las_model_is_explained_by_deletion_beside_its_attention(tree):
    left, right = "A man is singing", "A dog runs"
    why = tree.explain(left, right)
    whole, *rests = tree.similarity([left] * 4, [right, "dog runs", "A runs", "A dog"])
    assert why.score == pytest.approx(whole, abs=1e-6) and why.cosine is None
    np.testing.assert_allclose(why.right.effects, whole - np.array(rests), atol=1e-5)
    assert why.table.attention[4:].tolist() == pytest.approx([a for _, a in tree.weights(right)])
    assert "most attention" in why.as_text()
    assert tree.explain("Dogs", right).left.effects == pytest.approx(tree.similarity("Dogs", right))


def test_too_long_a_text_is_refused_before_any_work(tiny, tree, monkeypatch):
    monkeypatch.setattr(tiny, "tokenize", None)
    with pytest.raises(SemattnError, match="32,000 characters"):
        tiny.explain(RIGHT, "the dog " * 125_000)
    monkeypatch.setattr(type(tree), "similarity", None)
    with pytest.raises(SemattnError, match='by="sentence"'):
        tree.explain("the dog " * 600, RIGHT)


def test_a_contrast_has_both_passages_on_one_scale(tiny):
    passages = LEFT, " ".join(made_up(10, 0))  # Alone, each would get another method.
    found, (one, other) = tiny.contrast(RIGHT, *passages), tiny.explain(RIGHT, passages, "lrp")
    assert found.margin == pytest.approx(one.score - other.score, abs=1e-5)
    favours = one.left.contributions - other.left.contributions
    slope = found.margin / (one.cosine - other.cosine)
    np.testing.assert_allclose(found.query.contributions, slope * favours, atol=1e-4)
    assert found.table.side.unique().tolist() == ["query", "first", "second"]
    assert ("first" if found.margin > 0 else "second") in found.heading
    for shown in found, one:
        darkest = re.findall(r'background: #(?:56b4e9|e69f00)" title="(.*?)"', shown.as_html())
        assert len(darkest) == 1
        assert abs(float(darkest[0])) == pytest.approx(shown.table.contribution.abs().max(), 0.01)
    assert {"text/html", "image/png"} <= found._repr_mimebundle_()[0].keys()


def explained(score, raw_score, text, values):
    values, parts = np.array(values, float), split(text)
    side = Side(text, parts, np.ones(len(parts), bool), values, values, "lrp", values)
    query = Side("q", split("q"), np.ones(1, bool), np.zeros(1), np.zeros(1), "lrp", np.zeros(1))
    return Explanation(score, None, "lrp", "word", query, side, raw_score)


def test_a_contrasts_values_by_hand():
    """In the score's units they are 3, −1 and 2, which miss the margin of 3 by half their size."""
    found = Contrast.of(explained(4, 8, "a b", [6, -2]), explained(1, 2, "c", [4]))
    assert found.first.right.contributions == pytest.approx([4.5, -0.5])
    assert found.second.right.contributions == pytest.approx([1])


def test_a_contrast_names_its_winner_and_the_deciding_words():
    first, second = (
        explained(1, 1, "I can't .", [0, 1, 1, 2]),
        explained(4, 4, "we do it", [0, 7, 0]),
    )
    found = Contrast.of(first, second)
    assert found.summary == "It wins most through “do” in the second passage."
    assert "  favours the first passage: can't +2.00\n" in found.as_text()
    assert "Second passage, score 4.000 (wins)\nwe do it\n  favours the second: do -7" in repr(
        found
    )
    page = found.as_html()
    assert page.index("favours the first passage") < page.index("wins by 3.000")
    assert f'{shading.colour(-1)}" title="-7.00">do<' in page


def test_the_html_lists_what_the_terminal_lists(tiny):
    why = tiny.explain(LEFT, RIGHT)
    listed = [line.strip() for line in why.as_text().splitlines() if line.startswith("  ")]
    assert listed and listed == re.findall("<li>(.*?)</li>", why.as_html())


@pytest.mark.parametrize("others", [[], ["a woman sings"]])
def test_the_command_prints_json(tiny, bert_folder, capsys, others):
    assert main(["explain", LEFT, RIGHT, *others, "--model", str(bert_folder), "--json"]) == 0
    expected = tiny.contrast(LEFT, RIGHT, *others) if others else tiny.explain(LEFT, RIGHT)
    assert json.loads(capsys.readouterr().out) == expected.to_dict()


def test_deletion_is_the_fall_in_the_cosine_without_each_word(tiny):
    why = tiny.explain(LEFT, RIGHT)
    rests = ["man eats not", "a eats not", "a man not", "a man eats"]
    expected = [why.cosine - cosine(tiny, LEFT, rest) for rest in rests]
    assert why.method == "deletion" and why.cosine == pytest.approx(cosine(tiny, LEFT, RIGHT), 1e-5)
    assert why.score == pytest.approx(tiny.similarity(LEFT, RIGHT)[0], abs=1e-5)
    np.testing.assert_allclose(why.right.effects, expected, atol=1e-5)
    assert " ".join(why.table) == "side text start end contribution effect match read"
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
    assert together.method == "lrp" and tiny.explain([], []) == []


@pytest.mark.parametrize("mode", ["mean_tokens", "cls_token"])
def test_a_fitted_explainer_learns_and_is_saved_and_changes_no_vector(bert_folder, tmp_path, mode):
    model = semattn.load(recipe(bert_folder, tmp_path / "encoder", [mode]), "cpu")
    vectors, lefts, rights = model.encode(LEFT), made_up(40, 1), made_up(40, 2)

    def effects(own, method):
        return np.concatenate([why.right.effects for why in own.explain(lefts, rights, method)])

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


def test_a_worse_explainer_does_not_replace_a_better_one(tiny, said):
    good = tiny.fit_explainer(made_up(600, 0), epochs=20).explainer
    assert good and "is kept" in said()[-1]
    assert tiny.fit_explainer(made_up(120, 1), epochs=1).explainer is good
    assert "is not kept" in said()[-1]


def test_an_explainer_of_format_1_gives_the_effects_that_it_gave(monkeypatch):
    monkeypatch.chdir(FIXTURES / "model-1")  # Its encoder is the folder `bert`.
    expected = json.loads((FIXTURES / "explainer-1/effects.json").read_text())
    why = semattn.load(FIXTURES / "explainer-1/model").explain(*expected["pair"], "learned")
    assert why.table.effect.tolist() == pytest.approx(expected["effects"], abs=1e-5)


def test_an_explainer_of_another_encoder_is_refused(minilm, tmp_path):
    folder = shutil.copytree(SHIPPED["minilm"], tmp_path / "model")
    shutil.copy(FIXTURES / "explainer-1/model" / storage.EXPLAINER, folder)
    with pytest.raises(SemattnError, match="fit_explainer"):
        semattn.load(folder).explain(LEFT, RIGHT, "learned")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.explain(" ", RIGHT), "Text 1 is blank"),
        (lambda model: model.explain(LEFT, RIGHT, "lime"), "knockout, learned, lrp, states"),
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


def test_states_need_a_mean_and_a_cosine(bert_folder, tmp_path, tree):
    model = semattn.load(recipe(bert_folder, tmp_path / "encoder", ["cls_token"]), "cpu")
    with pytest.raises(SemattnError, match="mean of the states"):
        model.explain(LEFT, RIGHT, "states")
    with pytest.raises(SemattnError, match="cosine"):
        tree.explain(LEFT, RIGHT, "states")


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
    assert (SHIPPED[name] / storage.EXPLAINER).stat().st_size < 5e6
    quick = semattn.load(name, "cpu")
    slow = model_of(quick.config, quick.parts)
    slow.explainer, pair = quick.explainer, ("When does it open?", " ".join([PASSAGE] * 4))
    ours, theirs = quick.explain(*pair, "learned"), slow.explain(*pair, "learned")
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
    tiny.library[0].auto_model.register_forward_hook(lambda _, __, out: read.append(len(out[0])))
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
    assert table.index.name == "method" and {"random", "lrp", "knockout"} < {*table.index}
    with pytest.raises(SemattnError, match="built-in"):
        semattn.audit(tiny, pairs, methods={"IDF": exact})


def test_an_audit_takes_a_reranker(bert_folder):
    pairs = list(zip(made_up(12, 0), made_up(12, 1), strict=True))
    table = semattn.audit(reranker(bert_folder), pairs)
    assert {"lrp", "knockout"} < {*table.index} and table.faithfulness["leave-one-out"] == 1


@pytest.mark.parametrize("name", ["my answers.txt", Path("answers.txt")])
def test_an_audit_refuses_a_files_name(tiny, name):
    with pytest.raises(SemattnError, match=r"open\(path"):
        semattn.audit(tiny, name)
