"""More scored pairs, made by putting a WordNet synonym in place of a word."""

from collections.abc import Sequence

import numpy as np

from semattn.text.corpora import Pair, sentences
from semattn.text.parsing import Parse, parse
from semattn.text.summaries import is_content
from semattn.text.vectors import load_vectors
from semattn.text.wordnet import wordnet

_PARTS = {"NOUN": "n", "VERB": "v", "ADJ": "a", "ADV": "r"}


def _inflected(base: str, ending: str, part: str) -> list[str]:
    """The spellings that WordNet takes back to `base`, and that GloVe has a vector for."""
    stems = [base + base[-1], base.removesuffix("e"), base] if ending == "ing" else [base]
    forms = [stem + ending for stem in stems]
    known = [form for form in forms if load_vectors("glove").find(form) is not None]
    return [form for form in known if base in wordnet()._morphy(form, part)][:1]


def synonyms(word: str, lemma: str, tag: str) -> list[str]:
    """The words whose commonest sense is this word's too, in its own inflection."""
    ending = "" if word == lemma else next((e for e in ("ing", "s") if word.endswith(e)), None)
    if tag not in _PARTS or ending is None or not is_content(word):
        return []
    part = _PARTS[tag]
    sense = wordnet().synsets(lemma, part)[:1]
    names = [name for each in sense for name in each.lemma_names()]
    return [
        form
        for name in (names if lemma in names else [])
        if name != lemma and name.isalpha() and name.islower()
        if wordnet().synsets(name, part)[:1] == sense
        for form in _inflected(name, ending, part)
    ]


def rewordings(text: str, tree: Parse) -> list[str]:
    """Every text that differs from this one by a synonym."""
    return [
        text[: word.start] + synonym + text[word.end :]
        for word, lemma, tag in zip(tree.words, tree.lemmas, tree.tags, strict=True)
        for synonym in synonyms(word.text, lemma, tag)
    ]


def reworded(pairs: Sequence[Pair], copies: int) -> list[Pair]:
    """Up to `copies` new pairs for each, with its score, and one synonym in each sentence that
    has any. The draws are the same every time."""
    texts, random = sentences(pairs), np.random.RandomState(2016)
    options = {t: rewordings(t, tree) or [t] for t, tree in zip(texts, parse(texts), strict=True)}

    def draw(text: str) -> str:
        return options[text][random.randint(len(options[text]))]

    made = [p._replace(left=draw(p.left), right=draw(p.right)) for p in list(pairs) * copies]
    old = set(pairs)
    return [pair for pair in dict.fromkeys(made) if pair not in old]
