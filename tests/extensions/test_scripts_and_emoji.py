"""Emoji, invisible characters and right-to-left scripts, in tokens, words and pictures."""

import numpy as np
import pytest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

import semattn
from semattn.extensions.encoders import emoji, subwords
from semattn.extensions.encoders.subwords import WordPieces
from semattn.extensions.explaining import alignment
from semattn.inference import model_of
from semattn.models.config import MULTILINGUAL
from semattn.show import highlights, weights
from semattn.text import summaries, words

SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.fixture
def tokens():
    vocabulary = ["[UNK]", "a", "good", "food", "25", "°", "##°", "##c", "!", "太"]
    tokenizer = Tokenizer(models.WordPiece({token: i for i, token in enumerate(vocabulary)}))
    tokenizer.normalizer = normalizers.BertNormalizer(strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    pieces = WordPieces(tokenizer, 0)
    return lambda text: [vocabulary[i] for i in pieces.ids([text])[0]]


@pytest.mark.parametrize("symbol", ["😋", "😋😋", "❤️", "👍🏽", "🇫🇷", "👩‍🔧", "✓", "🫩", SCOTLAND])
def test_an_unknown_symbol_leaves_the_words_that_it_touches(tokens, symbol):
    assert tokens(f"good{symbol}food") == tokens(f"good {symbol} food") == ["good", "[UNK]", "food"]


def test_a_known_symbol_keeps_its_usual_tokens(tokens):
    assert tokens("25°C") == ["25", "##°", "##c"]


def test_a_soft_hyphen_changes_no_token_of_any_tokenizer():
    tokenizer = Tokenizer(models.Unigram([("<unk>", 0), ("a", -1), ("late", -1), ("la", -2)], 0))
    pieces = WordPieces(tokenizer, 0)
    assert pieces.ids(["la\u00adte", "\u00adlate", "\u00ad"]) == [[2], [2], [0]]


def test_an_emoji_scores_the_same_with_a_space_before_it(minilm):
    touching, apart = (
        minilm.similarity(f"The food was delicious{gap}😋", f"The food was awful{gap}🤮")[0]
        for gap in ("", " ")
    )
    assert touching == pytest.approx(apart) and touching < 0.6
    assert minilm.weights("so good😋") == minilm.weights("so good 😋")


def test_only_texts_with_no_readable_word_are_unknown(minilm):
    assert (
        minilm.similarity(["Thanks 😊", "ok 🫩 🫩 🫩", "👍"], ["Thanks 🙂", "ok 🫆", "👍🏽!"]).min()
        > 0.7
    )
    lefts, rights = ["快递太慢了", "快递太慢了👍"], ["价格太贵", "价格太贵👍"]
    assert minilm.similarity(lefts, rights).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("ok👍", "ok good"),
        ("👍🏽👍🏽 🎉 ok 😡", "good ok bad"),
        ("in 🇫🇷 🌸", "in 🇫🇷 🌸"),
        ("❤️🐶", "heavy black heart dog face"),
        ("👩‍🔧", "woman \u200d wrench"),
        ("🇫🇷", "flag fr"),
        ("25°C, €5 ★", "25°C, €5 ★"),
    ],
    ids=ascii,
)
def test_an_unknown_emoji_is_written_as_its_feeling_or_alone_as_its_name(text, read):
    written, places = emoji.named(text, is_known="★".__eq__)
    assert written.split() == read.split()
    assert len(places) == len(written) and places == sorted(places)


def test_an_english_model_reads_an_emoji_as_a_word_on_either_engine(minilm):
    typed, spelt = "Service👍 but 😡 post", "Service good but bad post"
    for model in (minilm, model_of(minilm.config, minilm.parts)):
        np.testing.assert_allclose(model.encode(typed), model.encode(spelt), atol=1e-5)
        ((found, owners),) = model.subwords.aligned([typed])
        assert [found[i].text for i in owners] == ["Service", "👍", "but", "😡", "post"]


@pytest.mark.parametrize(
    "word", ["cannot", "🇫🇷", SCOTLAND, "1️⃣", "deliv\u00adery", "می\u200cخواهم"], ids=ascii
)
def test_one_word_is_not_split(word):
    assert [w.text for w in words.split(f"I {word} 🇩🇪🇮🇹")] == ["I", word, "🇩🇪", "🇮🇹"]


def test_a_summary_keeps_cannot_and_ignores_soft_hyphens():
    found = ["I", "cannot", "track", "an\u00ady", "deliv\u00adery"]
    assert summaries.summary(found, np.ones(5), k=4) == ["cannot", "track", "delivery"]


def drawn(text):
    """The words of a text's picture, line by line and from left to right."""
    found = words.split(text)
    seen = summaries.Attended(text, found, np.ones((1, len(found))))
    texts = highlights.versions({"": [seen]}).axes[0].texts[: len(found)]
    return [
        t.get_text().strip("\u200f") for t in sorted(texts, key=lambda t: t.get_position()[::-1])
    ]


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("החבילה הגיעה באיחור!", [3, 2, 1, 0]),
        ("وصل بعد 3 أيام", [3, 2, 1, 0]),
        ("קניתי Apple Watch 9 אתמול", [4, 1, 2, 3, 0]),
        ("He said תודה רבה, twice", [0, 1, 3, 2, 4, 5]),
    ],
    ids=["Hebrew", "Arabic", "English in Hebrew", "Hebrew in English"],
)
def test_words_are_drawn_in_their_scripts_direction(text, order):
    assert drawn(text) == [words.split(text)[i].text for i in order]


def test_a_long_hebrew_text_starts_at_the_right_of_its_first_line():
    found = drawn("ראשון " + "מילה " * 40 + "אחרון")
    assert 5 < found.index("ראשון") < found.index("אחרון") < 41


def test_an_axis_of_hebrew_words_runs_from_the_right():
    for text, inverted in ("תודה רבה", True), ("many thanks", False):
        seen = summaries.Attended(text, words.split(text), np.eye(2))
        figures = weights.hop_map([seen]), alignment.grid(np.eye(2), ["a", "b"], text.split(), 1)
        assert [figure.axes[0].xaxis_inverted() for figure in figures] == [inverted] * 2


def test_a_long_texts_grid_shows_the_cells_of_the_whole_matrix():
    count, kept = 100, alignment.MOST - 1
    parts = (1 + np.eye(count)) / count**2
    parts[range(kept), range(kept)] *= 1.01  # These words are the ones that are drawn.
    figure = alignment.grid(parts, ["word"] * count, ["word"] * count, 1.0)
    cells = np.asarray(figure.axes[0].images[0].get_array())
    assert np.array_equal(np.sign(cells), 2 * np.eye(kept) - 1)


@pytest.mark.parametrize("name", ["english", "minilm"])
def test_an_emoji_does_not_outweigh_the_words_beside_it(minilm, name):
    model = semattn.load(name, "cpu")
    lefts, rights = (
        ["Great 👍", "Too slow 😡", "Thanks 🌸"],
        ["Great 🎉", "Too slow 👎", "Thanks 🌈"],
    )
    assert model.similarity(lefts, rights).min() > 0.9
    same_word, same_emoji = model.similarity(["Great 👍"] * 2, ["Great", "Terrible 👍"])
    assert same_word > 0.75 > same_emoji


def test_words_that_one_token_covers_are_one_word():
    text = "买自行车吗 cant"
    cuts = [(0, 1), (1, 3), (3, 4), (4, 5), (6, 8), (8, 10)]
    found = [words.Word(text[start:end], start, end) for start, end in cuts]
    tokens = [(0, 1), (1, 4), (4, 5), (6, 10)]
    assert [w.text for w in subwords.joined(text, found, tokens)] == [
        "买",
        "自行车",
        "吗",
        "ca",
        "nt",
    ]
    assert subwords.joined(text, found, [(n, n + 1) for n in range(10)]) == found


@pytest.mark.slow
@pytest.mark.parametrize("name", ["multilingual", MULTILINGUAL])
@pytest.mark.parametrize("method", ["lrp", "knockout", "states"])
def test_no_chinese_or_japanese_word_gets_nothing(minilm, name, method):
    model, pair = semattn.load(name, "cpu"), ("我想买自行车", "この自転車はとても安いです")
    table = model.explain(*pair, method=method).table
    assert table.contribution.abs().min() > 0 and "".join(table.text) == "".join(pair)
    assert table.text[table[table.side == "left"].contribution.idxmax()] == "自行车"
    assert min(weight for _, weight in model.weights(pair[0])) > 0
